import { once } from 'node:events';
import { constants } from 'node:os';
import { Deadline } from '../core/deadline.ts';
import { hasCode, messageOf } from '../core/errors.ts';
import { maskSecrets, secretValuesOf } from '../core/redaction/index.ts';
import { spawnWithoutTerminals } from '../process/descriptors.ts';
import { sendSignal } from '../process/identity.ts';
import { isFolder } from '../process/programs.ts';
import { endProcesses } from '../terminal/ending.ts';
import { scriptShell } from '../terminal/shell/locate.ts';
import type { AppWork } from './app-work.ts';
import { CheckOutput } from './check-output.ts';
import type { Check, CheckResult, CommandCheck } from './entries.ts';
import type { Goal } from './goal.ts';
import type { PrivateState } from './private-store.ts';
import { secretInputsOf, shownOutput } from './secrets.ts';

/** How long the output may stay open after the check's processes were ended. */
const DRAIN_MS = 500;

const CHECK_VARIABLE = 'TILLER_CHECK';

/** Each of these would let a file or a function that the agent controls into the check's shell. */
const SHELL_HOOKS = /^(BASH_ENV|ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|TILLER_RUN|TILLER_SESSION)$/;

const NOT_KEPT =
  'could not run, because it holds a secret that Tiller does not store, and the runtime that knew it has gone. Start ' +
  'another goal, whose check takes the secret from a variable';

/** `marker` is the value of CHECK_VARIABLE, by which whatever a check leaves running is found. */
type CheckRun = PrivateState & { marker: string; signal: AbortSignal };

export function endCheckProcesses(marker: string): Promise<unknown> {
  return endProcesses({ leader: 0, marker: `${CHECK_VARIABLE}=${marker}`, daemons: true });
}

/** Runs a goal's checks one after another. Throws only when it is cancelled. */
export async function runChecks(goal: Goal, run: CheckRun, apps: AppWork): Promise<CheckResult[]> {
  const lacking = `It ran without ${run.missing.join(', ')}, which Tiller does not store, and the caller did not have.\n`;
  const results: CheckResult[] = [];
  for (const [criterion, { check: shown }] of goal.start.criteria.entries()) {
    if (!shown) continue;
    const startedAt = Date.now();
    const check = shown.masked ? run.checks[criterion] : shown;
    const outcome = check ? await runMasked(check, goal, run, apps) : { problem: NOT_KEPT, output: '' };
    const output = outcome.problem && run.missing.length > 0 ? lacking + outcome.output : outcome.output;
    results.push({
      criterion,
      version: 0,
      changed: [],
      exitCode: null,
      ...outcome,
      output,
      durationMs: Date.now() - startedAt,
    });
  }
  return results;
}

async function runMasked(check: Check, { start: { cwd, origin } }: Goal, run: CheckRun, apps: AppWork) {
  const isScript = 'script' in check;
  const outcome = isScript
    ? await apps.runScript(check.script, { cwd, env: run.env, origin }, run.signal)
    : await runCommand(check, cwd, run);
  const known = [...secretValuesOf(run.env), ...secretInputsOf(check).map(([, value]) => value)];
  const output = isScript ? maskSecrets(outcome.output, { known }) : shownOutput(outcome.output, known);
  return { ...outcome, problem: outcome.problem && maskSecrets(outcome.problem, { known }), output };
}

/** Runs a check in a fresh shell that reads no dotfile and has no terminal. */
async function runCommand(check: CommandCheck, cwd: string, { env, marker, signal }: CheckRun) {
  if (!isFolder(cwd)) return { problem: `could not run, because the folder ${cwd} has gone`, output: '' };
  const clean = Object.fromEntries(Object.entries(env).filter(([name]) => !SHELL_HOOKS.test(name)));
  // One pipe for both streams keeps them in order.
  const child = spawnWithoutTerminals(scriptShell(clean), ['-c', `exec 2>&1; eval "$0"`, check.command], {
    cwd,
    env: { ...clean, PWD: cwd, [CHECK_VARIABLE]: marker },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const output = new CheckOutput(check.outputMatches);
  child.stdout?.on('data', (bytes: Buffer) => output.add(bytes));
  const closed = new Promise((resolve) => child.on('close', resolve));

  let problem: string | null = null;
  let exitCode: number | null = null;
  try {
    await new Deadline(check.timeoutSeconds * 1000, signal).race(once(child, 'exit'));
    exitCode = child.exitCode ?? 128 + (child.signalCode ? constants.signals[child.signalCode] : 0);
    if (exitCode !== check.exitCode) problem = `exited with ${exitCode}, not ${check.exitCode}`;
  } catch (error) {
    signal.throwIfAborted();
    const isLate = hasCode(error, 'timeout');
    problem = isLate ? `did not finish within ${check.timeoutSeconds} s` : `could not start: ${messageOf(error)}`;
  } finally {
    await endCheckProcesses(marker);
    if (child.pid) sendSignal(-child.pid, 'SIGKILL');
    await new Deadline(DRAIN_MS).tryWithin(DRAIN_MS, closed);
    child.stdout?.destroy();
  }
  const text = output.text();
  return { problem: problem ?? output.mismatch(text), exitCode, output: text };
}
