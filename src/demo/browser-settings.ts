import { existsSync, readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { getNodeValue, parseTree } from 'jsonc-parser';

/** The person's choice of browser. Their other settings stay out, so that the demo is the same for everyone. */
export function browserSettingsIn(file: string): { path?: unknown; args?: unknown } {
  if (!existsSync(file)) return {};
  const groups = (parseTree(legacyHookDecode(readFileSync(file)))?.children ?? []).flatMap(
    ({ children: [key, value] = [] }) => (key?.value === 'browser' && value ? [getNodeValue(value)] : []),
  );
  const { path, args } = Object.assign({}, ...groups);
  return { path, args };
}
