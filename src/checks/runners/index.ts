import { isNamed } from '../../guard/programs/rule.ts';
import { listOf } from '../../guard/shell/argv.ts';
import { JAVASCRIPT_RUNNERS } from './javascript.ts';
import { OTHER_RUNNERS } from './others.ts';
import { PYTHON_RUNNERS } from './python.ts';
import type { Runner } from './runner.ts';

const RUNNERS = [...JAVASCRIPT_RUNNERS, ...PYTHON_RUNNERS, ...OTHER_RUNNERS];

/** Flags that change what any runner shows, or how soon it stops, and never whether it passes. */
const FREE =
  /^(-v+|-q|--(verbose|quiet|silent|(no-)?colou?rs?(=\w+)?|bail|fail-fast|coverage|no-warnings|cache|no-cache|max-old-space-size=\d+|experimental-vm-modules)|(-R|--(test-)?reporter)=(spec|tap|dot|list|min|verbose|default|junit|json|line))$/;

/** The runner that a command is, and its arguments after any subcommand. */
export function runnerOf(program: string, args: readonly string[]): { runner: Runner; rest: string[] } | undefined {
  const line = args.join(' ');
  const runner = RUNNERS.find(({ names, when }) => isNamed(program, names) && (when?.test(line) ?? true));
  if (!runner) return undefined;
  const rest = [...args];
  // A linter's subcommand says what it does, so it stays among the words that are compared.
  if (runner.language) for (const word of listOf(runner.when?.exec(line)?.[0])) rest.splice(rest.indexOf(word), 1);
  return { runner, rest };
}

/** Arguments in which each flag is one word with its value, as in `-k=slow`, and without those that are free to change. */
export function bearingArguments(
  args: readonly string[],
  runner: Pick<Runner, 'valued' | 'loads' | 'folder' | 'free'> = {},
): string[] {
  const valued = listOf(
    `-R --reporter --test-reporter ${runner.valued ?? ''} ${runner.loads ?? ''} ${runner.folder ?? ''}`,
  );
  const words: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? '';
    words.push(valued.includes(word) ? `${word}=${args[++at] ?? ''}` : word);
  }
  return words.filter((word) => !FREE.test(word) && !runner.free?.test(word));
}
