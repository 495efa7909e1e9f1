import { join } from 'node:path';
import { type Caller, currentEnvironment, ORIGIN_VARIABLE } from '../../../core/caller.ts';
import type { Serve } from '../../../core/channel.ts';
import type { Code } from '../../../core/code.ts';
import type { Deadline } from '../../../core/deadline.ts';
import { TillerError, toFailure } from '../../../core/errors.ts';
import { Child } from '../../../process/child.ts';
import { findProgram, isFolder } from '../../../process/programs.ts';
import { shorten } from '../../model/text.ts';

export const SYNTAX_CHECK_MS = 10_000;

/** Runners send somewhat more, so that the cut can keep clear of a key. */
export const MAX_MESSAGE_LENGTH = 2000;

const CUT_OUTPUT_BYTES = 8190;

export interface RunnerOptions {
  language: Code['language'];
  /** Whose folder and environment it gets. */
  caller: Pick<Caller, 'cwd' | 'env'>;
  pythonPath?: string;
  maxFrameBytes: number;
  serve?: Serve;
}

export function findPython({ cwd, env = currentEnvironment() }: RunnerOptions['caller'], given?: string): string {
  const wanted = given ?? (env.TILLER_PYTHON || undefined);
  const found = findProgram(wanted ?? 'python3', env, cwd);
  if (found) return found;
  const problem = wanted ? `${wanted} is not an executable file` : 'No python3 is on PATH';
  throw new TillerError(
    'runtime_unavailable',
    `${problem}. Install Python 3.9 or later, name it in TILLER_PYTHON, or use JavaScript.`,
  );
}

/** Starts the process that runs a user's code. It is trusted local code, and this is no sandbox. */
export function startRunner({ language, caller, pythonPath, maxFrameBytes, serve }: RunnerOptions): Child {
  const command =
    language === 'python'
      ? [findPython(caller, pythonPath), '-B', '-u', join(__dirname, 'runner.py')]
      : [process.execPath, join(__dirname, 'runner.cjs')];
  return new Child({
    command,
    cwd: isFolder(caller.cwd) ? caller.cwd : '/',
    env: { ...(caller.env ?? currentEnvironment()), [ORIGIN_VARIABLE]: 'agent', PYTHONUTF8: '1' },
    maxFrameBytes,
    serve: serve ?? (() => Promise.reject(new TillerError('unknown_command', 'This code has no ctx.call.'))),
    lost: (how) =>
      new TillerError(
        'child_crashed',
        `The ${language === 'python' ? 'Python' : 'Node'} process ${how} before it returned.`,
      ),
  });
}

/** The end of what it printed. A word that the cut has halved is left out, as it may be a key without its prefix. */
export function printedBy({ output }: Child): string | undefined {
  return (Buffer.byteLength(output) < CUT_OUTPUT_BYTES ? output : output.replace(/^\S{1,300}(?!\S)/, '')) || undefined;
}

/** Starts a runner for one call, and ends it. What it printed comes back as `diagnostics`, with a failure too. */
export async function askRunner(
  options: RunnerOptions,
  method: string,
  params: object,
  deadline: Deadline,
): Promise<{ value: unknown; diagnostics: string | undefined }> {
  const child = startRunner(options);
  const [outcome] = await Promise.allSettled([deadline.race(child.channel.call(method, params))]);
  await child.kill();
  const diagnostics = printedBy(child);
  if (outcome.status === 'fulfilled') return { value: outcome.value, diagnostics };
  const { ok: _ok, steps: _steps, error, message, ...details } = toFailure(outcome.reason);
  throw new TillerError(error, shorten(message, MAX_MESSAGE_LENGTH), { ...details, diagnostics });
}
