// Reads files of settings into dotted keys, so that comments, order and layout make no difference.
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { quietly } from '../../core/files.ts';
import { isRecord, sortedJson } from '../../core/json.ts';
import { parseJsonc } from '../../core/jsonc.ts';
import type { Config } from '../runners/runner.ts';

export type Entries = Map<string, string[]>;

const MAX_REMEMBERED = 64;
const remembered = new Map<string, Entries>();

export const unquoted = (text: string) => text.trim().replace(/^(["'])(.*)\1$/, '$2');

export const isDataFile = (path: string, format: Config['format']) =>
  format ? format !== 'words' : /\.(jsonc?|toml|ya?ml|ini|cfg|properties)$|(rc|\.flake8|\.cargo\/config)$/.test(path);

/** A check is followed several times over, mostly through the same files. */
export function entriesOf(path: string, text: string, format?: Config['format']): Entries {
  const key = `${format} ${path} ${text}`;
  const entries = remembered.get(key) ?? read(path, text.replaceAll('\r\n', '\n'), format);
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(key, entries);
  return entries;
}

function read(path: string, text: string, format: Config['format']): Entries {
  if (format === 'ini') return readIni(text);
  if (/\.jsonc?$/.test(path) || /^\s*\{/.test(text)) return flatten(parseJsonc(Buffer.from(text)).root);
  // A file that doesn't parse stops its runner too, so that the check fails.
  if (/\.toml$|\.cargo\/config$/.test(path)) return flatten(quietly(() => getStaticTOMLValue(parseTOML(text))));
  return /\.ya?ml$/.test(path) || (path.endsWith('rc') && !/^\[/m.test(text)) ? readYaml(text) : readIni(text);
}

function flatten(value: unknown, key = '', into: Entries = new Map()): Entries {
  const inside = (name: unknown) => (key ? `${key}.${name}` : String(name));
  const textOf = (item: unknown) => (typeof item === 'string' ? item : sortedJson(item));
  if (isRecord(value)) for (const [name, part] of Object.entries(value)) flatten(part, inside(name), into);
  else if (!Array.isArray(value)) into.set(key, [textOf(value)]);
  else if (value.length > 0 && value.every((item) => isRecord(item) && typeof item.name === 'string'))
    for (const item of value) flatten(item, inside(item.name), into);
  else into.set(key, value.map(textOf));
  return into;
}

const meaningfulLines = (text: string) => text.split('\n').filter((line) => !/^\s*([#;]|$)/.test(line));

function readIni(text: string): Entries {
  const entries: Entries = new Map();
  let section = '';
  let values: string[] | undefined;
  let indent = 0;
  for (const line of meaningfulLines(text)) {
    const heading = /^\s*\[(.*)\]\s*$/.exec(line)?.[1];
    if (heading !== undefined) [section, values] = [`${heading.trim()}.`, undefined];
    else if (values && section && line.search(/\S/) > indent) values.push(line.trim());
    else {
      const [, name = '', value = ''] = /^\s*([^=:\s]*)\s*[=:]?(.*)$/.exec(line) ?? [];
      [values, indent] = [[unquoted(value)].filter(Boolean), line.search(/\S/)];
      entries.set(section + unquoted(name), values);
    }
  }
  return entries;
}

/** Maps and lists, which is all that these files use. Anything else is kept as the text of its key. */
function readYaml(text: string): Entries {
  const entries: Entries = new Map();
  const parents: { indent: number; name: string }[] = [];
  for (const line of meaningfulLines(text)) {
    const content = line.replace(/\s#.*/, '').trim();
    const indent = line.search(/\S/) + (content.startsWith('- ') ? 1 : 0);
    while ((parents.at(-1)?.indent ?? -1) >= indent) parents.pop();
    const [, name, rest = content.replace(/^- /, '')] = /^(?!- )(.+?):(?:\s+|$)(.*)$/.exec(content) ?? [];
    if (name !== undefined) parents.push({ indent, name: unquoted(name) });
    const key = parents.map((parent) => parent.name).join('.');
    const values = (/^\[(.*)\]$/.exec(rest)?.[1]?.split(/,(?![^{]*\})/) ?? [rest]).map(unquoted).filter(Boolean);
    if (values.length > 0 && content !== '---') entries.set(key, [...(entries.get(key) ?? []), ...values]);
  }
  return entries;
}
