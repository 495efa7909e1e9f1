import { z } from 'zod';
import { appCommands, REPLACED } from '../../src/apps/commands/table.ts';
import { stepSchema, stepsOf } from '../../src/apps/contract/actions.ts';
import { optionSyntax, usage } from '../../src/cli/help.ts';
import type { Catalogue, CatalogueEntry, PropertySchema } from '../../src/core/catalogue.ts';
import { actionsWith, usageOf } from '../../src/workspace/actions/index.ts';
import { readAgents } from '../../src/workspace/config/agents.ts';
import { defaultKeys } from '../../src/workspace/config/keys.ts';
import { splitAction } from '../../src/workspace/shared/chord.ts';

/** Renders docs/reference.md from the command table. */
export function reference(catalogue: Catalogue, settings: Record<string, PropertySchema>): string {
  const shown = catalogue.filter(({ cli, tool }) => cli || tool);
  const title = ({ name, cli }: CatalogueEntry) => (cli ? `tiller ${name.replaceAll('.', ' ')}` : name);
  const link = (entry: CatalogueEntry) =>
    `[\`${title(entry)}\`](#${title(entry).replaceAll(' ', '-').replaceAll('.', '')})`;
  return `${[
    '# Reference',
    '<!-- Generated from the command table by `npm run docs`. -->',
    'Every command also takes `--json`, which prints the reply that an MCP client gets, `--config FOLDER` and `--help`.',
    table(
      ['Command', 'MCP tool', 'Does'],
      shown.map((entry) => [link(entry), code(entry.tool?.name), entry.summary]),
    ),
    ...shown.flatMap((entry) => [`## ${title(entry)}`, ...section(entry)]),
    '## Actions',
    'For `tiller do`, `keys.json` and `buttons.json`. An argument follows a colon, and one in brackets may be left out. `agents.json` adds to the `agent.` actions.',
    table(
      ['Action', 'Linux', 'macOS', 'Does'],
      actionsWith(readAgents({}, [])).map((action) => [
        code(usageOf(action)),
        ...['linux', 'darwin'].map((platform) => code(chordsOf(action.name, platform))),
        action.summary,
      ]),
    ),
    '## Settings',
    'Keys of `settings.json` in the config folder. `terminal.shell` is written `{"terminal": {"shell": "zsh"}}`.',
    table(
      ['Key', 'Type', 'Meaning'],
      Object.entries(settings).map(([key, schema]) => [code(key), type(schema), meaning(schema)]),
    ),
  ].join('\n\n')}\n`;
}

function chordsOf(name: string, platform: string): string {
  const bound = Object.entries(defaultKeys(platform)).filter(([, action]) => splitAction(action)[0] === name);
  return bound.map(([chord, action]) => chord + action.slice(name.length).replace(/:(.*)/, ' ($1)')).join(', ');
}

const ADDRESS = ['platform', 'sessionId', 'runtimeEpoch', 'targetId'];

/** Such as `url*, headless, timeoutMs=30000`. */
function argumentsOf(input: z.ZodObject, leftOut = ADDRESS): string {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input' });
  const shown = Object.entries(properties).filter(([name]) => !leftOut.includes(name));
  const mark = (name: string, fallback: unknown) =>
    required.includes(name) ? '*' : fallback === undefined || typeof fallback === 'object' ? '' : `=${fallback}`;
  return shown.map(([name, schema]) => code(name + mark(name, Object(schema).default))).join(', ');
}

/** Renders docs/app-reference.md from the table of app commands. */
export function appReference(): string {
  const single = appCommands.filter(({ operations }) => operations['']);
  const several = appCommands.filter(({ operations }) => !operations['']);
  return `${[
    '# App reference',
    '<!-- Generated from the table of app commands by `npm run docs`. -->',
    "`*` marks a required argument, and `=` a default. `tiller app --help COMMAND` and `capabilities` give each one's type and meaning. A command on a page also takes `sessionId`, `runtimeEpoch` and `targetId=main`, and a single command takes `requestId`.",
    table(
      ['Command', 'Arguments', 'Does', 'Script permission'],
      single.flatMap(({ name, summary, details = '', operations }) =>
        Object.values(operations).map(({ input, permission }) => [
          code(name),
          argumentsOf(input),
          `${summary} ${details}`.trim(),
          code(permission),
        ]),
      ),
    ),
    ...several.flatMap(({ name, summary, operations }) => [
      `## ${name}`,
      summary,
      table(
        ['`operation`', 'Arguments', 'Does'],
        Object.entries(operations).map(([operation, it]) => [code(operation), argumentsOf(it.input), it.summary ?? '']),
      ),
    ]),
    '## Intent actions',
    table(
      ['`action`', 'Arguments'],
      stepsOf('web', 'h5').map((name) => [code(name), argumentsOf(stepSchema(name), ['action', 'provider'])]),
    ),
    '## Commands that other bridges have',
    'These manage a library inside the app, which Tiller does without.',
    table(
      ['Command', 'Use'],
      Object.entries(REPLACED).map(([name, replacement]) => [code(name), replacement]),
    ),
  ].join('\n\n')}\n`;
}

function section(entry: CatalogueEntry): string[] {
  const { summary, details, tool, cli, input } = entry;
  const rows = Object.entries(input.properties).map(([name, schema]) => [
    code(name) + (input.required?.includes(name) ? ' (required)' : ''),
    code(cli && !cli.ownFlags ? optionSyntax(entry, name, schema) : undefined),
    type(schema),
    meaning(schema),
  ]);
  for (const { name, argument, description } of cli?.shorthands ?? []) {
    rows.push([code(argument), code(`--${name} TEXT`), 'string', description]);
  }
  const isOurs = (example: string) => example.startsWith('tiller ');
  const foreign = cli?.examples.filter((example) => !isOurs(example)) ?? [];
  const shell = (lines: string[]) => ['```sh', ...lines, '```'].join('\n');
  return [
    [tool && `MCP tool \`${tool.name}\`.`, summary, details].filter(Boolean).join(' '),
    cli?.details ? `On the command line: ${cli.details}` : '',
    rows.length > 0 ? table(['Argument', 'Command line', 'Type', 'Meaning'], rows) : '',
    cli ? shell([...(cli.ownFlags ? [] : [`# ${usage(entry)}`]), ...cli.examples.filter(isOurs)]) : '',
    foreign.length > 0 ? `<!-- not run: needs that program -->\n${shell(foreign)}` : '',
  ].filter(Boolean);
}

function type({ type = 'see meaning', enum: choices, minimum, maximum }: PropertySchema): string {
  if (choices) return choices.map(code).join(', ');
  return maximum === undefined ? type : `${type}, ${minimum} to ${maximum}`;
}

function meaning({ description = '', default: fallback }: PropertySchema): string {
  return fallback === undefined
    ? description
    : `${description} Default: ${code(JSON.stringify(fallback).replaceAll('"', ''))}.`;
}

function code(text: string | undefined): string {
  return text ? `\`${text}\`` : '';
}

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}
