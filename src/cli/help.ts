import type { Catalogue, CatalogueEntry, PropertySchema } from '../command/catalogue.ts';
import type { CommandLine } from '../command/command-line.ts';
import { flagOf } from '../command/flag-values.ts';
import { TillerError } from '../core/errors.ts';
import { nearest, suggest } from '../core/suggest.ts';
import { OVERVIEW, TOPICS } from './topics.ts';

const WIDTH = 100;

export const GLOBAL_OPTIONS = [
  ['--json', 'Print the reply as one line of JSON, as an MCP client gets it.'],
  ['--config FOLDER', 'The config folder. Default: $TILLER_CONFIG, $XDG_CONFIG_HOME/tiller or ~/.config/tiller.'],
  ['--help, --version', 'Print help for a command, or the version.'],
] as const;

const wordsOf = ({ name }: CatalogueEntry) => name.replaceAll('.', ' ');

/** Help for a group of commands such as `session`, or with an empty path, the overview. */
export function groupHelp(path: string, commands: Catalogue): string {
  return path ? listHelp('', `tiller ${path} <command> [options]`, commands) : OVERVIEW;
}

export function topicHelp(name: string, { commandsBelow: commands, nextWords }: CommandLine): string {
  const topic = Object.hasOwn(TOPICS, name) ? TOPICS[name] : undefined;
  if (!topic) {
    const topics = Object.keys(TOPICS);
    const near = nearest(name, [...topics, ...nextWords]);
    const message = `There is no topic or command ${name.slice(0, 100)}.${suggest(name, near ? [near] : topics)}`;
    throw new TillerError('unknown_command', message);
  }
  const startingWith = (word: string) => commands.filter((entry) => entry.name.split('.')[0] === word);
  return listHelp(topic.about, 'tiller <command> [options]', topic.words.split(' ').flatMap(startingWith));
}

function listHelp(about: string, usage: string, commands: Catalogue): string {
  return sections({
    '': about,
    Usage: `  ${usage}`,
    Commands: columns(commands.map((entry) => [wordsOf(entry), entry.summary])),
    Options: columns(GLOBAL_OPTIONS),
    Examples: indent(commands.flatMap(({ cli }) => cli?.examples[0] ?? []).slice(0, 8)),
  });
}

export function commandHelp(entry: CatalogueEntry, catalogue: Catalogue): string {
  const options = Object.entries(entry.input.properties).map(([name, schema]): [string, string] => {
    const fallback = schema.default === undefined ? '' : ` Default: ${schema.default}.`;
    const choices = schema.enum && entry.cli?.positionals?.includes(name) ? ` One of: ${schema.enum.join(', ')}.` : '';
    return [optionSyntax(entry, name, schema), inCliTerms(`${schema.description}${choices}${fallback}`, catalogue)];
  });
  const shorthands = (entry.cli?.shorthands ?? []).map(
    ({ name, description }) => [`${flagOf(name)} TEXT`, description] as const,
  );
  const about = [entry.summary, entry.cli?.details ?? entry.details].filter(Boolean).join(' ');
  return sections({
    '': wrap(inCliTerms(about, catalogue), WIDTH).join('\n'),
    Usage: `  ${usage(entry)}`,
    Options: columns([...options, ...shorthands, ...GLOBAL_OPTIONS.slice(0, 2)]),
    Examples: indent(entry.cli?.examples ?? []),
  });
}

export function appHelp(commands: Catalogue): string {
  const listOf = (domain: string | undefined) =>
    columns(
      commands.flatMap((it) => (it.domain === domain ? [[it.name.replace('app.', ''), it.summary] as const] : [])),
    );
  return sections({
    '': 'Observe and drive apps. A command prints one line of JSON, with its own result in `value`, or an outline with --format text.',
    Usage: indent([
      'tiller app <command> [--kebab-flag VALUE ...] [--format text] [--extract JSON] [--output JSON]',
      'tiller app --help <command> [--operation NAME] [--platform NAME] [--provider NAME] [--action NAME]',
    ]),
    ...Object.fromEntries(
      [...new Set(commands.map(({ domain }) => domain))].map((domain) => [`Domain ${domain}`, listOf(domain)]),
    ),
    'Exit codes': columns([
      ['0', 'It worked.'],
      ['1', 'It was refused, or failed.'],
      ['2', 'It worked, and only its extraction or delivery failed. Use `response`, and do not repeat it.'],
    ]),
    Examples: indent([
      'tiller app open --url http://localhost:3000 --format text',
      `tiller app web-click --selector '{"role":"button","text":"Save"}' --format text`,
    ]),
  });
}

export function usage(entry: CatalogueEntry): string {
  const { positionals = [], rest } = entry.cli ?? {};
  const bare = positionals.map((name) => (entry.input.required?.includes(name) ? `<${name}>` : `[${name}]`));
  return ['tiller', wordsOf(entry), ...bare, '[options]', ...(rest ? [`<${rest}...>`] : [])].join(' ');
}

export function optionSyntax({ cli }: CatalogueEntry, name: string, schema: PropertySchema): string {
  if (name === cli?.rest || cli?.positionals?.includes(name)) return `<${name}>`;
  const placeholders: Record<string, string> = {
    integer: 'N',
    number: 'N',
    array: schema.items?.type === 'string' ? 'A,B' : 'JSON',
    object: schema.additionalProperties?.type === 'string' ? 'NAME=VALUE' : 'JSON',
  };
  if (schema.type === 'boolean') return /^False/.test(schema.description ?? '') ? flagOf(`no_${name}`) : flagOf(name);
  return `${flagOf(name)} ${schema.enum?.join('|') ?? placeholders[schema.type ?? ''] ?? 'TEXT'}`;
}

/** Messages name MCP tools. At the command line, the same commands go by their words. */
export function inCliTerms(text: string, catalogue: Catalogue): string {
  return text.replaceAll('confirm:true', '--confirm').replace(/\b[a-z]+_[a-z_]+\b/g, (word) => {
    const entry = catalogue.find(({ tool, cli }) => cli && tool?.name === word);
    return entry ? `\`tiller ${wordsOf(entry)}\`` : word;
  });
}

function sections(parts: Record<string, string>): string {
  const present = Object.entries(parts).filter(([, body]) => body);
  return `${present.map(([title, body]) => (title ? `${title}:\n${body}` : body)).join('\n\n')}\n`;
}

function indent(lines: readonly string[]): string {
  return lines.map((line) => `  ${line}`).join('\n');
}

function columns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([name]) => name.length)) + 2;
  const lines = ([name, text]: readonly [string, string]) =>
    wrap(text, WIDTH - width - 2).map((line, index) => (index === 0 ? name : '').padEnd(width) + line);
  return indent(rows.flatMap(lines));
}

function wrap(text: string, width: number): string[] {
  return text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, 'g')) ?? [];
}
