import { constants } from 'node:os';
import { Deadline } from '../core/deadline.ts';
import { Emitter } from '../core/emitter.ts';
import { messageOf } from '../core/errors.ts';
import { spawnWithoutTerminals } from '../process/descriptors.ts';
import { sendSignal } from '../process/identity.ts';
import { isFolder } from '../process/programs.ts';
import { endProcesses } from '../terminal/ending.ts';
import { lastBytes } from '../terminal/output/bytes.ts';
import { plainText } from '../terminal/output/text-page.ts';
import { Pattern } from '../terminal/pattern.ts';
import { scriptShell } from '../terminal/shell/locate.ts';
import type { CheckResult, CommandCheck } from './goal.ts';
import { maskOutput, secretValuesOf } from './secrets.ts';

/** `output_matches` sees this much of the start of a check's output, and as much of its end. */
const KEPT_BYTES = 2 * 1024 * 1024;
export const SHOWN_BYTES = 2048;

/** How long the output may stay open after the check's processes were ended. */
const DRAIN_MS = 500;

const CHECK_VARIABLE = 'TILLER_CHECK';

/** Each of these would let a file or a function that the agent controls into the check's shell. */
const SHELL_HOOKS = /^(BASH_ENV|ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|TILLER_RUN|TILLER_SESSION)$/;

export interface CheckPlace {
  cwd: string;
  env: Record<string, string>;
  /** The value of CHECK_VARIABLE, by which whatever the check leaves running is found. */
  marker: string;
}

export function endCheckProcesses(marker: string): Promise<unknown> {
  return endProcesses({ leader: 0, terminal: () => undefined, marker: `${CHECK_VARIABLE}=${marker}`, daemons: true });
}

/** Runs a check in a fresh shell that reads no dotfile and has no terminal. Throws only when it is cancelled. */
export async function runCheck(
  check: CommandCheck,
  place: CheckPlace,
  signal: AbortSignal,
): Promise<Omit<CheckResult, 'criterion' | 'durationMs'>> {
  const { exitCode, failure, text } = await execute(check, place, new Deadline(check.timeoutSeconds * 1000, signal));
  const problem =
    failure ?? (exitCode === check.exitCode ? mismatch(check, text) : `exited with ${exitCode}, not ${check.exitCode}`);
  return {
    problem,
    exitCode,
    output: lastBytes(maskOutput(lastBytes(text, SHOWN_BYTES * 4), secretValuesOf(place.env)), SHOWN_BYTES),
  };
}

function mismatch({ outputMatches }: CommandCheck, text: string): string | null {
  try {
    if (outputMatches === undefined || new Pattern(outputMatches, 'output_matches').test(text)) return null;
    return `printed nothing that matches /${outputMatches}/`;
  } catch (error) {
    return `could not be judged: ${messageOf(error)}`;
  }
}

async function execute(
  { command, timeoutSeconds }: CommandCheck,
  { cwd, env, marker }: CheckPlace,
  deadline: Deadline,
) {
  const outcome: { exitCode: number | null; failure?: string } = { exitCode: null };
  if (!isFolder(cwd)) return { ...outcome, failure: `could not run, because the folder ${cwd} has gone`, text: '' };
  const clean = Object.fromEntries(Object.entries(env).filter(([name]) => !SHELL_HOOKS.test(name)));
  // One pipe for both streams keeps them in order.
  const child = spawnWithoutTerminals(scriptShell(clean), ['-c', `exec 2>&1; eval "$0"`, command], {
    cwd,
    env: { ...clean, PWD: cwd, [CHECK_VARIABLE]: marker },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const changed = new Emitter();
  const output = new KeptOutput();
  child.stdout?.on('data', (bytes: Buffer) => output.add(bytes)).on('close', () => changed.fire());
  child.on('error', (error) => {
    outcome.failure = `could not start: ${messageOf(error)}`;
    changed.fire();
  });
  child.on('exit', (code, signal) => {
    if (!outcome.failure) outcome.exitCode = code ?? 128 + (signal ? constants.signals[signal] : 0);
    changed.fire();
  });

  try {
    const ended = await deadline.until(
      changed.subscribe,
      () => outcome.exitCode !== null || outcome.failure !== undefined,
    );
    if (!ended) outcome.failure = `did not finish within ${timeoutSeconds} s`;
  } finally {
    await endCheckProcesses(marker);
    if (child.pid) sendSignal(-child.pid, 'SIGKILL');
    await new Deadline(DRAIN_MS).until(changed.subscribe, () => child.stdout?.closed !== false);
    child.stdout?.destroy();
  }
  return { ...outcome, text: output.text() };
}

class KeptOutput {
  readonly #head: Buffer[] = [];
  readonly #tail: Buffer[] = [];
  #headBytes = 0;
  #tailBytes = 0;
  #dropped = false;

  add(bytes: Buffer): void {
    if (this.#headBytes < KEPT_BYTES) {
      this.#head.push(bytes);
      this.#headBytes += bytes.length;
      return;
    }
    this.#tail.push(bytes);
    for (this.#tailBytes += bytes.length; this.#tailBytes > KEPT_BYTES; this.#dropped = true) {
      this.#tailBytes -= this.#tail.shift()?.length ?? 0;
    }
  }

  text(): string {
    return plainText(Buffer.concat([...this.#head, Buffer.from(this.#dropped ? '\n…\n' : ''), ...this.#tail]));
  }
}
