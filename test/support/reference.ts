import { z } from 'zod';
import { commandsByName, type OperationList, operationOf } from '../../src/apps/commands/table.ts';
import { isPage, PLATFORMS, providersOf, type StepName, stepSchema, stepsOf } from '../../src/apps/model/actions.ts';
import { UNUSED } from '../../src/apps/model/target.ts';
import { optionSyntax, usage } from '../../src/cli/help.ts';
import { TOPICS } from '../../src/cli/topics.ts';
import type { Catalogue, CatalogueEntry, PropertySchema } from '../../src/command/catalogue.ts';
import { ERROR_CODES } from '../../src/core/error-codes.ts';
import { actionsWith } from '../../src/window/actions/index.ts';
import { splitAction } from '../../src/window/protocol/chord.ts';
import { readAgents } from '../../src/window/settings/agents.ts';
import { defaultKeys } from '../../src/window/settings/keys.ts';

/** Renders docs/reference.md from the command table. */
export function reference(catalogue: Catalogue, settings: Record<string, PropertySchema>): string {
  const shown = catalogue.filter(({ cli, tool }) => cli || tool);
  const title = ({ name, cli, tool }: CatalogueEntry) =>
    cli ? `tiller ${name.replaceAll('.', ' ')}` : (tool?.name ?? name);
  const link = (entry: CatalogueEntry) =>
    `[\`${title(entry)}\`](#${title(entry).replaceAll(' ', '-').replaceAll('.', '')})`;
  const index = (entries: Catalogue) =>
    table(
      ['Command', 'MCP tool', 'Does'],
      entries.map((entry) => [link(entry), code(entry.tool?.name), entry.summary]),
    );
  return `${[
    '# Reference',
    '<!-- Generated from the command table by `npm run docs`. -->',
    "This page lists every command with its MCP tool and its arguments, then the window's [actions](#actions) and the [settings](#settings). [Concepts](concepts.md) defines the terms. The commands of `tiller app` are in the [app reference](app-reference.md), and the errors in [Error codes](errors.md).",
    'Every command also takes `--help`, `--config FOLDER` to use another config folder, and `--json` to print the reply that an MCP client would get.',
    ...Object.entries(TOPICS).flatMap(([topic, { about, words }]) => [
      `**${topic.charAt(0).toUpperCase()}${topic.slice(1)}.** ${about}`,
      index(shown.filter(({ name, cli }) => cli && words.split(' ').includes(name.split('.')[0] ?? ''))),
    ]),
    '**Only over MCP.** These tools have no command of the same shape.',
    index(shown.filter(({ cli }) => !cli)),
    ...shown.flatMap((entry) => [`## ${title(entry)}`, ...section(entry)]),
    '## Actions',
    'Run an action with `tiller do`, or bind it to a key or a button in the [settings files](window.md#settings-files). Its argument follows a colon, as in `page.open:3000`, and an argument in brackets is optional. Each agent that you add to `agents.json` gets an `agent.` action too.',
    table(
      ['Action', 'Linux', 'macOS', 'Does'],
      actionsWith(readAgents({}, [])).map((action) => [
        code(action.usage),
        ...['linux', 'darwin'].map((platform) => code(chordsOf(action.name, platform))),
        action.summary,
      ]),
    ),
    '## Settings',
    'These are the keys of [`settings.json`](window.md#settings-files). A dot stands for nesting, so `terminal.shell` is written `{"terminal": {"shell": "zsh"}}`.',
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

/** What says where a command acts, and how long it may take. The page names these once. */
const ADDRESS = [
  ...['platform', 'provider', 'sessionId', 'runtimeEpoch', 'targetId', 'serial', 'adb', 'webViewId', 'vmServiceUrl'],
  ...['socketName', 'pageUrlFilter', 'deviceId', 'wdaUrl', 'wdaSessionId'],
];

/** Such as `url*, headless, timeoutMs=30000`. */
function argumentsOf(input: z.ZodObject, leftOut = ADDRESS): string {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input' });
  const shown = Object.entries(properties).filter(
    ([name, schema]) =>
      !leftOut.includes(name) &&
      Object(schema).description !== UNUSED &&
      (required.includes(name) || !['packageName', 'bundleId', 'requestId'].includes(name)),
  );
  const mark = (name: string, fallback: unknown) =>
    required.includes(name) ? '*' : fallback === undefined || typeof fallback === 'object' ? '' : `=${fallback}`;
  return shown.map(([name, schema]) => code(name + mark(name, Object(schema).default))).join(', ');
}

const anchor = (name: string) => `[${code(name)}](#${name})`;

function commandRow([first]: OperationList): string[] {
  const { name, domain, summary, details = '', input, permission, group } = first;
  return group
    ? [anchor(group.name), domain, '`operation*`', group.summary, '']
    : [code(name), domain, argumentsOf(input), `${summary} ${details}`.trim(), code(permission)];
}

function actionTable(onPage: boolean): string {
  const places = PLATFORMS.flatMap((platform) => providersOf(platform).map((provider) => ({ platform, provider })));
  const fitting = places.filter(({ platform, provider }) => isPage(platform, provider) === onPage);
  const steps = new Set(fitting.flatMap(({ platform, provider }) => stepsOf(platform, provider)));
  const only = (step: StepName) => {
    const able = fitting.filter(({ platform, provider }) => stepsOf(platform, provider).includes(step));
    return able.length === fitting.length ? '' : (able[0]?.platform ?? '');
  };
  return table(
    ['`action`', 'Arguments', 'Only on'],
    [...steps].map((step) => [code(step), argumentsOf(stepSchema(step, onPage), ['action', 'provider']), only(step)]),
  );
}

/** Renders docs/app-reference.md from the table of app commands. */
export function appReference(): string {
  const all = [...commandsByName.values()];
  const several = all.flatMap((operations) => (operations[0].group ? { ...operations[0].group, operations } : []));
  return `${[
    '# App reference',
    '<!-- Generated from the table of app commands by `npm run docs`. -->',
    "This page lists the commands of `tiller app` and of the MCP tool `run`. `*` marks a required argument, and `=` gives a default. For each argument's type and meaning, run `tiller app --help COMMAND` or call `capabilities`.",
    'Besides the arguments shown, a command takes the ids of its [page](apps.md#browsers) or [device](phones.md#targets). A single command, outside an Intent or a Script, also takes a [`requestId`](apps.md#when-an-action-fails).',
    '## Commands',
    "Tiller shares its tools and its envelope with AI App Bridge, and has each of that program's commands that needs no library inside the app.",
    table(['Command', 'Domain', 'Arguments', 'Does', 'Script permission'], all.map(commandRow)),
    ...several.flatMap(({ name, summary, details, operations }) => [
      `## ${name}`,
      [summary, details].filter(Boolean).join(' '),
      table(
        ['`operation`', 'Arguments', 'Does'],
        operations.map((it) => [code(operationOf(it)), argumentsOf(it.input), it.summary]),
      ),
    ]),
    '## Intent actions',
    'An [Intent](operations.md#intents) or `act` can take these actions on a web page, in a browser or an Android WebView:',
    actionTable(true),
    "These are the actions on a phone's native screen, which includes Flutter apps and web content on iOS:",
    actionTable(false),
  ].join('\n\n')}\n`;
}

/** Renders docs/errors.md from the table of error codes. */
export function errorReference(): string {
  return `${[
    '# Error codes',
    '<!-- Generated from src/core/error-codes.ts by `npm run docs`. -->',
    'A command that fails replies with `{ok:false, error, message}`. `error` is one of the codes below, and `message` gives the cause and the next step. An [app command](replies.md) has these fields under `execution` or `extraction`. To start from a symptom, see [Troubleshooting](troubleshooting.md).',
    'The command line prints the message and the code, and exits with 1. `tiller run` and `tiller session exec` exit with the code of the command that they ran, and `tiller app` has [exit codes of its own](replies.md#from-the-command-line).',
    ...Object.entries(ERROR_CODES).flatMap(([group, codes]) => [
      `## ${group}`,
      table(
        ['`error`', 'Meaning'],
        Object.entries<string>(codes).map(([name, meaning]) => [code(name), meaning]),
      ),
    ]),
  ].join('\n\n')}\n`;
}

function section(entry: CatalogueEntry): string[] {
  const { summary, details, tool, cli, input } = entry;
  const rows = Object.entries(input.properties).map(([name, schema]) => [
    code(name) + (input.required?.includes(name) ? ' (required)' : ''),
    code(cli && !cli.options ? optionSyntax(entry, name, schema) : undefined),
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
    cli ? shell([...(cli.options ? [] : [`# ${usage(entry)}`]), ...cli.examples.filter(isOurs)]) : '',
    foreign.length > 0 ? `<!-- not run: needs that program -->\n${shell(foreign)}` : '',
  ].filter(Boolean);
}

function type({ type = 'see meaning', enum: choices, minimum, maximum }: PropertySchema): string {
  if (choices) return choices.map(code).join(', ');
  return maximum === undefined ? type : `${type}, ${minimum} to ${maximum}`;
}

function meaning({ description = '', default: fallback }: PropertySchema): string {
  return fallback === undefined || fallback === ''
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
