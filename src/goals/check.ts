import { constants } from 'node:os';
import { Deadline } from '../core/deadline.ts';
import { Emitter } from '../core/emitter.ts';
import { messageOf } from '../core/errors.ts';
import { spawnWithoutTerminals } from '../process/descriptors.ts';
import { sendSignal } from '../process/identity.ts';
import { isFolder } from '../process/programs.ts';
import { endProcesses } from '../terminal/ending.ts';
import { scriptShell } from '../terminal/shell/locate.ts';
import { CheckOutput } from './check-output.ts';
import type { CommandCheck } from './goal.ts';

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
  signal: AbortSignal;
}

export function endCheckProcesses(marker: string): Promise<unknown> {
  return endProcesses({ leader: 0, marker: `${CHECK_VARIABLE}=${marker}`, daemons: true });
}

/** Runs a check in a fresh shell that reads no dotfile and has no terminal. Throws only when it is cancelled. */
export async function runCommandCheck(check: CommandCheck, context: CheckContext) {
  const output = new CheckOutput(check.outputMatches);
  const { exitCode, failure } = await execute(check, context, output);
  const problem =
    failure ?? (exitCode === check.exitCode ? output.mismatch() : `exited with ${exitCode}, not ${check.exitCode}`);
  return { problem, exitCode, output: output.text() };
}

async function execute({ command, timeoutSeconds }: CommandCheck, context: CheckContext, output: CheckOutput) {
  const { cwd, env, marker } = context;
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
    const isOver = () => outcome.exitCode !== null || outcome.failure !== undefined;
    if (!(await new Deadline(timeoutSeconds * 1000, context.signal).until(changed.subscribe, isOver)))
      outcome.failure = `did not finish within ${timeoutSeconds} s`;
  } finally {
    await endCheckProcesses(marker);
    if (child.pid) sendSignal(-child.pid, 'SIGKILL');
    await new Deadline(DRAIN_MS).until(changed.subscribe, () => child.stdout?.closed !== false);
    child.stdout?.destroy();
  }
  return outcome;
}
