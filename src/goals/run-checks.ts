import type { Origin } from '../core/caller.ts';
import { maskSecrets, secretValuesOf } from '../core/redaction/index.ts';
import type { AppWork } from './app-work.ts';
import { type CheckContext, runCheck } from './check.ts';
import type { Check, CheckResult, Goal } from './goal.ts';
import type { PrivateState } from './private-store.ts';
import { secretInputsOf } from './secrets.ts';

const NOT_KEPT =
  'could not run, because it holds a secret that Tiller does not store, and the runtime that knew it has gone. Start ' +
  'another goal, whose check takes the secret from a variable';

interface Run {
  apps: AppWork;
  /** Identifies the checks' processes. */
  marker: string;
  signal: AbortSignal;
}

/** Runs a goal's checks one after another. Throws only when it is cancelled. */
export async function runChecks(goal: Goal, state: PrivateState, run: Run): Promise<CheckResult[]> {
  const place = { cwd: goal.start.cwd, env: state.env, marker: run.marker, origin: goal.start.origin };
  const lacking = `It ran without ${state.missing.join(', ')}, which Tiller does not store, and the caller did not have.\n`;
  const results: CheckResult[] = [];
  for (const [criterion, { check: shown }] of goal.start.criteria.entries()) {
    if (!shown) continue;
    const startedAt = Date.now();
    const check = shown.masked ? state.checks[criterion] : shown;
    const outcome = check ? await runOne(check, place, run) : { problem: NOT_KEPT, output: '' };
    const output = outcome.problem && state.missing.length > 0 ? lacking + outcome.output : outcome.output;
    results.push({ criterion, exitCode: null, ...outcome, output, durationMs: Date.now() - startedAt });
  }
  return results;
}

async function runOne(check: Check, place: CheckContext & { origin: Origin }, { apps, signal }: Run) {
  const outcome =
    'script' in check ? await apps.runScript(check.script, place, signal) : await runCheck(check, place, signal);
  const known = [...secretValuesOf(place.env), ...secretInputsOf(check).map(([, value]) => value)];
  const mask = (text: string) => maskSecrets(text, { known });
  return { ...outcome, problem: outcome.problem && mask(outcome.problem), output: mask(outcome.output) };
}
