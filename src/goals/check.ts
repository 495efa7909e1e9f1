import { constants } from 'node:os';
import { Deadline } from '../core/deadline.ts';
import { Emitter } from '../core/emitter.ts';
import { messageOf } from '../core/errors.ts';
import { secretValuesOf } from '../core/redaction/index.ts';
import { spawnWithoutTerminals } from '../process/descriptors.ts';
import { sendSignal } from '../process/identity.ts';
import { isFolder } from '../process/programs.ts';
import { endProcesses } from '../terminal/ending.ts';
import { lastBytes } from '../terminal/output/bytes.ts';
import { scriptShell } from '../terminal/shell/locate.ts';
import { CheckOutput } from './check-output.ts';
import type { CheckResult, CommandCheck } from './goal.ts';
import { maskOutput } from './secrets.ts';

export const SHOWN_BYTES = 2048;

/** How long the output may stay open after the check's processes were ended. */
const DRAIN_MS = 500;

const CHECK_VARIABLE = 'TILLER_CHECK';

/** Each of these would let a file or a function that the agent controls into the check's shell. */
const SHELL_HOOKS = /^(BASH_ENV|ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|TILLER_RUN|TILLER_SESSION)$/;

export interface CheckContext {
  cwd: string;
  env: Record<string, string>;
  /** The value of CHECK_VARIABLE, by which whatever the check leaves running is found. */
  marker: string;
}

export function endCheckProcesses(marker: string): Promise<unknown> {
  return endProcesses({ leader: 0, marker: `${CHECK_VARIABLE}=${marker}`, daemons: true });
}

/** Runs a check in a fresh shell that reads no dotfile and has no terminal. Throws only when it is cancelled. */
export async function runCheck(
  check: CommandCheck,
  place: CheckContext,
  signal: AbortSignal,
): Promise<Omit<CheckResult, 'criterion' | 'durationMs'>> {
  const output = new CheckOutput(check.outputMatches);
  const { exitCode, failure } = await execute(check, place, output, new Deadline(check.timeoutSeconds * 1000, signal));
  const problem =
    failure ?? (exitCode === check.exitCode ? output.mismatch() : `exited with ${exitCode}, not ${check.exitCode}`);
  return {
    problem,
    exitCode,
    output: lastBytes(maskOutput(lastBytes(output.text(), SHOWN_BYTES * 4), secretValuesOf(place.env)), SHOWN_BYTES),
  };
}

async function execute(
  { command, timeoutSeconds }: CommandCheck,
  { cwd, env, marker }: CheckContext,
  output: CheckOutput,
  deadline: Deadline,
) {
  const outcome: { exitCode: number | null; failure?: string } = { exitCode: null };
  if (!isFolder(cwd)) return { ...outcome, failure: `could not run, because the folder ${cwd} has gone` };
  const clean = Object.fromEntries(Object.entries(env).filter(([name]) => !SHELL_HOOKS.test(name)));
  // One pipe for both streams keeps them in order.
  const child = spawnWithoutTerminals(scriptShell(clean), ['-c', `exec 2>&1; eval "$0"`, command], {
    cwd,
    env: { ...clean, PWD: cwd, [CHECK_VARIABLE]: marker },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const changed = new Emitter();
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
  return outcome;
}
