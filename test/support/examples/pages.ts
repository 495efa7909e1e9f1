import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../sandbox.ts';

export const MANUAL = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((file) => file.endsWith('.md'))
    .map((file) => `docs/${file}`),
];

export interface Example {
  language: string;
  text: string;
  /** The rest of the page. */
  after: string;
}

const FENCED = /^(<!-- not run: .+ -->\n+)?( *)```(\w*)\n([\s\S]*?)^\2```$/gm;
const PROSE = ['', 'text'];

/** The fenced blocks, less diagrams and those under a `<!-- not run: REASON -->` line. */
export function examplesIn(markdown: string): Example[] {
  return [...markdown.matchAll(FENCED)].flatMap(
    ({ 0: whole, 1: leftOut, 2: indent, 3: language = '', 4: text = '', index }) =>
      leftOut || PROSE.includes(language)
        ? []
        : {
            language,
            text: text.replace(new RegExp(`^${indent}`, 'gm'), ''),
            after: markdown.slice(index + whole.length),
          },
  );
}

/** Bash says where each command ends, since one may take several lines. */
export function commandsIn(script: string): string[] {
  const commands: string[] = [];
  let command = '';
  for (const line of script.split('\n')) {
    if (!command && /^\s*(#|$)/.test(line)) continue;
    command += `${line}\n`;
    if (line.endsWith('\\') || spawnSync('bash', ['-n', '-c', command]).stderr.length > 0) continue;
    commands.push(command.trimEnd());
    command = '';
  }
  if (command) throw new Error(`This is no whole command: ${command}`);
  return commands;
}

/** The commands of a `console` block, each after `$ `, with the lines that it is shown to print. */
export function exchangesIn(transcript: string): { command: string; shown: string[] }[] {
  const [, ...exchanges] = transcript.split(/^\$ /m);
  return exchanges.map((exchange) => {
    const [command = '', ...shown] = exchange.trimEnd().split('\n');
    return { command, shown };
  });
}
