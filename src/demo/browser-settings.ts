import { existsSync, readFileSync } from 'node:fs';
import { getNodeValue, parseTree } from 'jsonc-parser';

/** The person's choice of browser. Their other settings stay out, so that the demo is the same for everyone. */
export function browserSettingsIn(file: string): { path?: unknown; args?: unknown } {
  if (!existsSync(file)) return {};
  const bytes = readFileSync(file);
  const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
  const groups = (parseTree(new TextDecoder(encoding).decode(bytes))?.children ?? []).flatMap(
    ({ children: [key, value] = [] }) => (key?.value === 'browser' && value ? [getNodeValue(value)] : []),
  );
  const { path, args } = Object.assign({}, ...groups);
  return { path, args };
}
