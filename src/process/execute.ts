import { existsSync } from 'node:fs';
import type { ErrorCode } from '../core/error-codes.ts';
import { errnoOf, messageOf, TillerError } from '../core/errors.ts';
import { spawnWithoutTerminals } from './descriptors.ts';
import { sendSignal } from './identity.ts';

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const DEFAULT_MS = 40_000;
const KEPT_ERROR_LENGTH = 4000;
const SYSTEM_PATH = '/usr/bin:/bin:/usr/sbin:/sbin';

/** How long a program that is told to stop has before it is killed. */
const STOP_MS = 2000;

/** How long a pipe may stay open, held by something that the program left behind, after it has ended. */
const DRAIN_MS = 200;

export interface Execution {
  cwd: string;
  env: Record<string, string>;
  /** What it reads: this text, or this open descriptor. */
  input?: string | Buffer | number;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** How much of the end of its standard error is kept. */
  errorLength?: number;
}

export interface Executed {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** Runs a program to its end, with no terminal to ask questions on. A failing code is no error here. */
export function execute(
  program: string,
  args: readonly string[],
  { cwd, env, input, timeoutMs = DEFAULT_MS, signal, errorLength = KEPT_ERROR_LENGTH }: Execution,
): Promise<Executed> {
  return new Promise((resolve, reject) => {
    const child = spawnWithoutTerminals(program, args, {
      cwd,
      env,
      detached: true,
      stdio: [typeof input === 'number' ? input : input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    const chunks: Buffer[] = [];
    let [bytes, stderr] = [0, ''];
    let failure: TillerError | undefined;
    let killTimer: NodeJS.Timeout | undefined;
    const stop = (code: ErrorCode, why: string) => {
      failure ??= new TillerError(code, `${program} ${why}, and was stopped.`);
      const { pid } = child;
      if (!pid) return;
      // Git clears away its lock files on this signal.
      sendSignal(-pid, 'SIGTERM');
      killTimer ??= setTimeout(() => sendSignal(-pid, 'SIGKILL'), STOP_MS);
    };
    const cancel = () => stop('cancelled', 'was no longer wanted');
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    let timer = setTimeout(() => stop('timeout', `took more than ${Math.round(timeoutMs / 1000)} s`), timeoutMs);
    child.stdin?.on('error', () => {}).end(input);
    child.stdout?.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MAX_OUTPUT_BYTES) stop('output_too_large', `printed more than ${MAX_OUTPUT_BYTES} bytes`);
      else chunks.push(chunk);
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-errorLength);
    });
    child.on('error', (error) => {
      const cause =
        errnoOf(error) === 'ENOENT' ? 'is not installed, or not on PATH' : `didn't start (${messageOf(error)})`;
      const isShort = ['EAGAIN', 'ENOMEM', 'EMFILE', 'ENFILE'].includes(errnoOf(error) ?? '');
      failure = existsSync(cwd)
        ? new TillerError(isShort ? 'spawn_failed' : 'program_not_found', `${program} ${cause}.`, { program })
        : new TillerError('folder_not_found', `The folder ${cwd} doesn't exist.`);
    });
    const closePipes = () => [child.stdout, child.stderr].map((stream) => stream?.destroy());
    child.on('exit', () => {
      clearTimeout(timer);
      timer = setTimeout(() => setImmediate(closePipes), DRAIN_MS);
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      clearTimeout(killTimer);
      signal?.removeEventListener('abort', cancel);
      if (failure) reject(failure);
      else resolve({ code: code ?? 1, stdout: Buffer.concat(chunks), stderr: stderr.trim() });
    });
  });
}

/** What a short helper program prints, in the C locale. Empty when it can't be run to its end. */
export function capture(program: string, args: readonly string[], input?: number) {
  const { PATH, HOME } = process.env;
  const env = { LC_ALL: 'C', PATH: `${SYSTEM_PATH}:${PATH}`, ...(HOME && { HOME }) };
  // After its complaint, a shell may quote a whole line of the longest command.
  return execute(program, args, { cwd: '/', env, input, timeoutMs: 5000, errorLength: 4 * 1024 * 1024 }).then(
    ({ stdout, stderr }) => ({ stdout: stdout.toString(), stderr }),
    () => ({ stdout: '', stderr: '' }),
  );
}
