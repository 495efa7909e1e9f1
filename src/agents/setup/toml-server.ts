import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import { isRecord } from '../../core/json.ts';
import { newlineOf, splice } from '../../core/jsonc-edit.ts';
import { type ConfigEntry, serverState, UneditableFile } from './entry.ts';

const TABLE = 'mcp_servers';

/** Codex gives a server only a few basic variables, unless it names more. */
export const PASSED_VARIABLES = [
  'TILLER_CONFIG',
  'TILLER_BLOCK',
  'TILLER_RUN',
  'TILLER_SESSION',
  'TILLER_ORIGIN',
  'DISPLAY',
  'WAYLAND_DISPLAY',
  'XAUTHORITY',
  'XDG_CONFIG_HOME',
];

/** The MCP server in Codex's config.toml. The parser says where things are, and no other byte is written anew. */
export function tomlServer(launcher: string): ConfigEntry {
  const fields = [
    `command = ${JSON.stringify(launcher)}`,
    'args = ["mcp"]',
    `env_vars = [${PASSED_VARIABLES.map((name) => `"${name}"`).join(', ')}]`,
  ];
  return {
    at: `${TABLE}.tiller`,
    launcher,
    words: 'mcp',
    findIn: (text) => serverState(serversIn(text).tiller, launcher),
    update(text) {
      const [value] = valuesAt(parse(text).body[0].body, [TABLE, 'tiller', 'command']);
      return value ? splice(text, ...value.range, JSON.stringify(launcher)) : text;
    },
    add(text) {
      // An inline table can't be added to from outside its braces.
      const inline = inlineServersIn(parse(text));
      if (inline) {
        const at = inline.range[0] + 1;
        return splice(text, at, at, ` tiller = { ${fields.join(', ')} }${inline.body.length > 0 ? ',' : ''}`);
      }
      const newline = newlineOf(text);
      const table = [`[${TABLE}.tiller]`, ...fields].join(newline);
      if (text === '') return table + newline;
      const at = text.replace(/\r?\n$/, '').length;
      return splice(text, at, at, newline + newline + table);
    },
    remove(text) {
      const program = parse(text);
      const inline = inlineServersIn(program);
      if (!inline) return serverLines(program).reduceRight(cutLine, text);
      const pair = inline.body.findLast(({ key }) => namesOf(key)[0] === 'tiller');
      return pair ? cutInlinePair(text, pair, program) : text;
    },
  };
}

function parse(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: '1.1' });
  } catch (error) {
    throw error instanceof ParseError
      ? new UneditableFile(`line ${error.lineNumber}: ${error.message.toLowerCase()}`)
      : error;
  }
}

function namesOf(key: AST.TOMLKey): string[] {
  return key.keys.map((part) => (part.type === 'TOMLBare' ? part.name : part.value));
}

/** The value at a path, whether tables, dotted keys or inline tables lead to it. */
function valuesAt(nodes: readonly (AST.TOMLKeyValue | AST.TOMLTable)[], path: string[]): AST.TOMLContentNode[] {
  return nodes.flatMap((node) => {
    const names = namesOf(node.key);
    if (names.some((name, at) => name !== path[at])) return [];
    const rest = path.slice(names.length);
    if (node.type === 'TOMLTable') return valuesAt(node.body, rest);
    if (rest.length === 0) return [node.value];
    return node.value.type === 'TOMLInlineTable' ? valuesAt(node.value.body, rest) : [];
  });
}

function serversNode(program: AST.TOMLProgram): AST.TOMLKeyValue | AST.TOMLTable | undefined {
  return program.body[0].body.find(({ key }) => key.keys.length === 1 && namesOf(key)[0] === TABLE);
}

function serversIn(text: string): Record<string, unknown> {
  const program = parse(text);
  const root: unknown = getStaticTOMLValue(program);
  const servers = (isRecord(root) ? root[TABLE] : undefined) ?? {};
  if (isRecord(servers)) return servers;
  throw UneditableFile.at(text, serversNode(program)?.range[0] ?? 0, `${TABLE} must be a table`);
}

function inlineServersIn(program: AST.TOMLProgram): AST.TOMLInlineTable | undefined {
  const node = serversNode(program);
  return node?.type === 'TOMLKeyValue' && node.value.type === 'TOMLInlineTable' ? node.value : undefined;
}

interface Line {
  from: number;
  to: number;
  isHeader?: true;
}

/** Every header and pair of the server, in any of TOML's spellings, with the tables that Codex has put under it. */
function serverLines(program: AST.TOMLProgram): Line[] {
  const isServers = ([table, name]: string[]) => table === TABLE && name === 'tiller';
  const pairLines = (under: string[], { key, range: [from, to] }: AST.TOMLKeyValue) =>
    isServers([...under, ...namesOf(key)]) ? [{ from, to }] : [];
  return program.body[0].body.flatMap((node): Line[] => {
    if (node.type === 'TOMLKeyValue') return pairLines([], node);
    const names = namesOf(node.key);
    const pairs = node.body.flatMap((pair) => pairLines(names, pair));
    if (!isServers(names)) return pairs;
    const brackets = program.tokens.filter(({ range }) => range[0] >= node.key.range[1]);
    const to = brackets[node.kind === 'array' ? 1 : 0]?.range[1] ?? node.range[1];
    return [{ from: node.range[0], to, isHeader: true }, ...pairs];
  });
}

/** A header takes the empty line above it along. A comment beside a line stays where it is. */
function cutLine(text: string, { from, to, isHeader }: Line): string {
  const [before, after] = [text.slice(0, from), text.slice(to)];
  if (/^[ \t]*#/.test(after)) return before + after.trimStart();
  if (before === '') return after.replace(/^[ \t]*\r?\n/, '');
  return before.replace(isHeader ? /(\r?\n){0,2}[ \t]*$/ : /(\r?\n)?[ \t]*$/, '') + after;
}

function cutInlinePair(text: string, { range: [from, to] }: AST.TOMLKeyValue, { tokens }: AST.TOMLProgram): string {
  const next = tokens.find(({ range }) => range[0] >= to);
  const previous = tokens.findLast(({ range }) => range[1] <= from);
  const start = text[from - 1] === ' ' ? from - 1 : from;
  if (next?.value === ',') return splice(splice(text, ...next.range), start, to);
  const rest = splice(text, start, to);
  return previous?.value === ',' ? splice(rest, ...previous.range) : rest;
}
