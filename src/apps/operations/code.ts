// Reads a user's code, and starts the process that runs it.
import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { type Caller, currentEnvironment, ORIGIN_VARIABLE } from '../../core/caller.ts';
import type { Serve } from '../../core/channel.ts';
import type { Code } from '../../core/code.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { errnoOf, invalidArgument, messageOf, missingArgument, TillerError, toFailure } from '../../core/errors.ts';
import { decodeText } from '../../core/files.ts';
import { realPath } from '../../core/paths.ts';
import { decodeSavedText } from '../../core/saved-text.ts';
import { Child } from '../../process/child.ts';
import { findProgram, isFolder } from '../../process/programs.ts';
import { shorten } from '../model/text.ts';

export const SYNTAX_CHECK_MS = 10_000;

/** Runners send somewhat more, so that the cut can keep clear of a key. */
export const MAX_MESSAGE_LENGTH = 2000;

const CUT_OUTPUT_BYTES = 8190;

export const language = z.enum(['javascript', 'python']);

type Given = Pick<Code, 'language'> & { source?: string; sourcePath?: string; entrypoint?: string };

interface Rules {
  /** The argument that holds it. */
  field: string;
  cwd: string;
  maxBytes: number;
  /** The error for a file that can't be read. */
  unavailable: ErrorCode;
}

export function readCode({ language, source, sourcePath, entrypoint = 'main' }: Given, rules: Rules): Code {
  const { field, cwd, maxBytes } = rules;
  if (source !== undefined && sourcePath !== undefined)
    throw invalidArgument(`${field}.sourcePath`, 'give source or sourcePath, not both.');
  if (sourcePath !== undefined) {
    const filename = resolve(cwd, sourcePath);
    // As for Node and Python themselves, the imports of a link lie beside its target.
    return { language, source: readSource(filename, rules), filename: realPath(filename), entrypoint };
  }
  if (source === undefined) throw missingArgument(`${field}.source`);
  if (Buffer.byteLength(source) > maxBytes)
    throw invalidArgument(`${field}.source`, `must be at most ${maxBytes} bytes.`);
  const filename = join(realPath(cwd), `inline.${language === 'python' ? 'py' : 'js'}`);
  return { language, source: decodeText(Buffer.from(source)), filename, entrypoint };
}

function readSource(path: string, { field, maxBytes, unavailable }: Rules): string {
  try {
    const stat = statSync(path);
    if (!stat.isFile()) throw new Error('it is not a file');
    if (stat.size > maxBytes) throw new Error(`it is larger than ${maxBytes} bytes`);
    return decodeSavedText(readFileSync(path), { fatal: true });
  } catch (error) {
    const problem = error instanceof TypeError ? 'it is not UTF-8 text' : messageOf(error);
    const cause = errnoOf(error) === 'ENOENT' ? "it doesn't exist" : problem;
    throw new TillerError(unavailable, `Can't read ${path}: ${cause}.`, { field: `${field}.sourcePath` });
  }
}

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
  const message = `${problem}. Install Python 3.9 or later, name it in TILLER_PYTHON, or use JavaScript.`;
  throw new TillerError('runtime_unavailable', message);
}

/** It is trusted local code, and this is no sandbox. */
export function startRunner({ language, caller, pythonPath, maxFrameBytes, serve }: RunnerOptions): Child {
  const isPython = language === 'python';
  const program = isPython ? [findPython(caller, pythonPath), '-B', '-u'] : [process.execPath];
  return new Child({
    command: [...program, join(__dirname, isPython ? 'runner.py' : 'runner.cjs')],
    cwd: isFolder(caller.cwd) ? caller.cwd : '/',
    env: { ...(caller.env ?? currentEnvironment()), [ORIGIN_VARIABLE]: 'agent', PYTHONUTF8: '1' },
    maxFrameBytes,
    serve: serve ?? (() => Promise.reject(new TillerError('unknown_command', 'This code has no ctx.call.'))),
    lost: (how) =>
      new TillerError('child_crashed', `The ${isPython ? 'Python' : 'Node'} process ${how} before it returned.`),
  });
}

/** The end of what it printed. A word that the cut has halved is left out, as it may be a key without its prefix. */
export function printedBy({ output }: Child): string | undefined {
  return (Buffer.byteLength(output) < CUT_OUTPUT_BYTES ? output : output.replace(/^\S{1,300}(?!\S)/, '')) || undefined;
}

/** Starts a runner for one call, and ends it. What it printed comes back as `diagnostics`, with a failure too. */
export async function askRunner(options: RunnerOptions, method: string, params: object, deadline: Deadline) {
  const child = startRunner(options);
  const [outcome] = await Promise.allSettled([deadline.race(child.channel.call(method, params))]);
  await child.kill();
  const diagnostics = printedBy(child);
  if (outcome.status === 'fulfilled') return { value: outcome.value, diagnostics };
  const { ok: _ok, steps: _steps, error, message, ...details } = toFailure(outcome.reason);
  throw new TillerError(error, shorten(message, MAX_MESSAGE_LENGTH), { ...details, diagnostics });
}
