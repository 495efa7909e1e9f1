import { once } from 'node:events';
import { constants } from 'node:os';
import { exposeFailures } from '../../checks/index.ts';
import { countTests } from '../../checks/suites/count.ts';
import { Deadline } from '../../core/deadline.ts';
import { hasCode, messageOf } from '../../core/errors.ts';
import { maskSecrets, secretValuesOf } from '../../core/redaction/index.ts';
import { spawnWithoutTerminals } from '../../process/descriptors.ts';
import { sendSignal } from '../../process/identity.ts';
import { isFolder } from '../../process/programs.ts';
import { endProcesses } from '../../terminal/ending.ts';
import { scriptShell } from '../../terminal/shell/locate.ts';
import type { UsedBaseline } from '../app-work.ts';
import type { Check, CheckRun, CommandCheck } from '../entries.ts';
import type { TrackedCheck } from '../goal.ts';
import { privateKeyOf } from '../private-store.ts';
import { secretInputsOf, shownOutput } from '../secrets.ts';
import { couldNotStart } from './cannot-start.ts';
import { CheckOutput } from './check-output.ts';
import type { RunContext } from './context.ts';

/** How long the output may stay open after the check's processes were ended. */
const DRAIN_MS = 500;

const CHECK_VARIABLE = 'TILLER_CHECK';

/** Each of these would let a file or a function that the agent controls into the check's shell. */
const SHELL_HOOKS = /^(BASH_ENV|ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|TILLER_RUN|TILLER_SESSION)$/;

const NOT_KEPT =
  'could not run, because it holds a secret that Tiller does not store, and the runtime that knew it has gone. Start ' +
  'another goal, whose check takes the secret from a variable';

type Outcome = Omit<CheckRun, 'criterion' | 'version' | 'durationMs'>;

const unstarted = (problem: string): Outcome => ({ problem, cannotStart: true, exitCode: null, output: '' });

/** What a page shows under somebody's mock says nothing of the app. */
const mockedProblem = (urls: string[]) =>
  `used a browser with mock or block rules that it did not make, for ${maskSecrets(urls.slice(0, 3).join(', '))}. ` +
  'Remove them with the action unmock, and reload';

export function endCheckProcesses(marker: string): Promise<unknown> {
  return endProcesses({ leader: 0, marker: `${CHECK_VARIABLE}=${marker}`, daemons: true });
}

/** A check with its secrets. Undefined when those have gone. */
export function trueCheck(check: TrackedCheck, { checks }: RunContext): Check | undefined {
  return check.spec.masked ? checks[privateKeyOf(check)] : check.spec;
}

/** Throws only when it is cancelled. */
export async function runCheck(
  check: TrackedCheck,
  context: RunContext,
  onBaseline: (used: UsedBaseline) => void = () => {},
): Promise<CheckRun> {
  const { goal, apps, missing } = context;
  const startedAt = Date.now();
  const spec = trueCheck(check, context);
  const ruled = new Set<string>();
  const run = (it: Check) => {
    // A Script has a marker of its own, since a device's host that it starts may outlive the checks.
    const marker = 'script' in it ? crypto.randomUUID() : context.marker;
    const stop = apps.watchCheck({
      isWatched: (env) => env[CHECK_VARIABLE] === marker,
      onBaseline,
      onRules: (urls) => urls.map((url) => ruled.add(url)),
    });
    const running =
      'script' in it ? runScript(it, check, { ...context, marker }) : runCommand(it, goal.start.cwd, context);
    return running.finally(stop);
  };
  const outcome = spec ? await run(spec) : unstarted(NOT_KEPT);
  if (ruled.size > 0) outcome.problem ??= mockedProblem([...ruled]);
  const lacking = `It ran without ${missing.join(', ')}, which Tiller does not store, and the caller did not have.\n`;
  const output = outcome.problem && missing.length > 0 ? lacking + outcome.output : outcome.output;
  return { criterion: check.criterion, version: check.version, ...outcome, output, durationMs: Date.now() - startedAt };
}

async function runScript(
  check: Extract<Check, { script: unknown }>,
  { setBy: origin }: TrackedCheck,
  { goal, apps, env, marker, signal }: RunContext,
): Promise<Outcome> {
  const { problem, output, operationId } = await apps.runScript(
    check.script,
    { cwd: goal.start.cwd, env: { ...env, [CHECK_VARIABLE]: marker }, origin },
    signal,
  );
  const known = [...secretValuesOf(env), ...secretInputsOf(check).map(([, value]) => value)];
  const masked = { problem: problem && maskSecrets(problem, { known }), output: maskSecrets(output, { known }) };
  return { ...masked, operationId, exitCode: null, cannotStart: operationId === undefined || undefined };
}

/** Runs a check in a fresh shell that reads no dotfile and has no terminal. */
export async function runCommand(check: CommandCheck, cwd: string, context: RunContext): Promise<Outcome> {
  const { env, marker, signal } = context;
  signal.throwIfAborted();
  if (!isFolder(cwd)) return unstarted(`could not start, because the folder ${cwd} has gone`);
  const clean = Object.fromEntries(Object.entries(env).filter(([name]) => !SHELL_HOOKS.test(name)));
  // One pipe for both streams keeps them in order. The check sees no arguments.
  const script = 'exec 2>&1; eval "shift; $1"';
  const child = spawnWithoutTerminals(scriptShell(clean), ['-c', script, 'check', exposeFailures(check.command)], {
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
  let hasSpawned = true;
  try {
    await new Deadline(check.timeoutSeconds * 1000, signal).race(once(child, 'exit'));
    exitCode = child.exitCode ?? 128 + (child.signalCode ? constants.signals[child.signalCode] : 0);
    if (exitCode !== check.exitCode) problem = `exited with ${exitCode}, not ${check.exitCode}`;
  } catch (error) {
    signal.throwIfAborted();
    hasSpawned = hasCode(error, 'timeout');
    problem = hasSpawned ? `did not finish within ${check.timeoutSeconds} s` : `could not start: ${messageOf(error)}`;
  } finally {
    await endCheckProcesses(marker);
    if (child.pid) sendSignal(-child.pid, 'SIGKILL');
    await new Deadline(DRAIN_MS).tryWithin(DRAIN_MS, closed);
    child.stdout?.destroy();
  }
  const text = output.text();
  const tests = countTests(text);
  const known = secretValuesOf(env);
  problem ??= output.mismatch(text);
  const neverBegan = problem !== null && !tests?.ran && Boolean(exitCode && couldNotStart(exitCode, text));
  if (neverBegan) problem = `could not start, and ${problem}`;
  const cannotStart = neverBegan || !hasSpawned || undefined;
  return {
    problem: problem && maskSecrets(problem, { known }),
    cannotStart,
    exitCode,
    tests,
    output: shownOutput(text, known),
  };
}
