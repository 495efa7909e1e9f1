import { join } from 'node:path';
import type { Catalogue } from '../../command/catalogue.ts';
import { ConfigFolder } from '../../core/config-folder.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { ANSWERS } from './answers.ts';
import { completeLine } from './commands.ts';
import { CompletionData } from './data.ts';
import { expandPath, splitLine } from './line.ts';
import bash from './tiller.bash';
import fish from './tiller.fish';
import zsh from './tiller.zsh';

const SCRIPTS = { bash, zsh, fish };

/** The parser has checked the name, or one of these scripts has passed its own. */
const shellNamed = (name: string) => (name === 'zsh' || name === 'fish' ? name : 'bash');

/** The script knows no command. It asks the program at each Tab, so a saved copy stays right after an upgrade. */
export function completionScript(shell: string, dist: string): string {
  const program = [process.execPath, join(dist, 'tiller.cjs')].map(shellQuote).join(' ');
  return SCRIPTS[shellNamed(shell)].replace('@PROGRAM@', () => program);
}

/** Answers a script, which passes its shell's name and the line up to the cursor. */
export function complete(
  [shell = '', line = '', ...extras]: readonly string[],
  dist: string,
  catalogue: Catalogue,
): string {
  const words = splitLine(line);
  const current = words.pop() ?? { text: '', quote: '' };
  const before = words.slice(1).map(({ text }) => text);
  const data = new CompletionData(dist, catalogue, ConfigFolder.locate(configIn(before), process.env));
  const rows = ANSWERS[shellNamed(shell)](completeLine(before, current.text, data), current, extras);
  return rows.map((row) => `${row}\n`).join('');
}

function configIn(words: readonly string[]): string | undefined {
  const parts = words.flatMap((word) => word.split(/(?<=^--config)=/));
  const typed = parts.find((_, at) => parts[at - 1] === '--config');
  return typed && expandPath(typed, process.env);
}
