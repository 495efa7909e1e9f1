import { optionSyntax, usage } from '../../src/cli/help.ts';
import type { Catalogue, CatalogueEntry, PropertySchema } from '../../src/core/catalogue.ts';

/** Renders docs/reference.md from the command table. */
export function reference(catalogue: Catalogue, settings: Record<string, PropertySchema>): string {
  const shown = catalogue.filter(({ cli, tool }) => cli || tool);
  const title = ({ name }: CatalogueEntry) => `tiller ${name.replaceAll('.', ' ')}`;
  const link = (entry: CatalogueEntry) => `[\`${title(entry)}\`](#${title(entry).replaceAll(' ', '-')})`;
  return `${[
    '# Reference',
    '<!-- Generated from the command table by `npm run docs`. -->',
    'Every command also takes `--json`, which prints the reply that an MCP client gets, `--config FOLDER` and `--help`.',
    table(
      ['Command', 'MCP tool', 'Does'],
      shown.map((entry) => [link(entry), code(entry.tool?.name), entry.summary]),
    ),
    ...shown.flatMap((entry) => [`## ${title(entry)}`, ...section(entry)]),
    '## Settings',
    'Keys of `settings.json` in the config folder. `terminal.shell` is written `{"terminal": {"shell": "zsh"}}`.',
    table(
      ['Key', 'Type', 'Meaning'],
      Object.entries(settings).map(([key, schema]) => [code(key), type(schema), meaning(schema)]),
    ),
  ].join('\n\n')}\n`;
}

function section(entry: CatalogueEntry): string[] {
  const { summary, details, tool, cli, input } = entry;
  const rows = Object.entries(input.properties).map(([name, schema]) => [
    code(name) + (input.required?.includes(name) ? ' (required)' : ''),
    code(optionSyntax(entry, name, schema)),
    type(schema),
    meaning(schema),
  ]);
  for (const { name, argument, description } of cli?.shorthands ?? []) {
    rows.push([code(argument), code(`--${name} TEXT`), 'string', description]);
  }
  return [
    [tool && `MCP tool \`${tool.name}\`.`, summary, details].filter(Boolean).join(' '),
    cli?.details ? `On the command line: ${cli.details}` : '',
    rows.length > 0 ? table(['Argument', 'Command line', 'Type', 'Meaning'], rows) : '',
    ['```sh', `# ${usage(entry)}`, ...(cli?.examples ?? []), '```'].join('\n'),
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
