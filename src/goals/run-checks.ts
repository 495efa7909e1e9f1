import { maskSecrets, secretValuesOf } from '../core/redaction/index.ts';
import type { AppWork } from './app-work.ts';
import { type CheckContext, runCommandCheck } from './check.ts';
import type { Check, CheckResult, Goal } from './goal.ts';
import type { PrivateState } from './private-store.ts';
import { secretInputsOf, shownOutput } from './secrets.ts';

const NOT_KEPT =
  'could not run, because it holds a secret that Tiller does not store, and the runtime that knew it has gone. Start ' +
  'another goal, whose check takes the secret from a variable';

type Run = Pick<CheckContext, 'marker' | 'signal'> & { apps: AppWork };

/** Runs a goal's checks one after another. Throws only when it is cancelled. */
export async function runChecks(goal: Goal, state: PrivateState, run: Run): Promise<CheckResult[]> {
  const lacking = `It ran without ${state.missing.join(', ')}, which Tiller does not store, and the caller did not have.\n`;
  const results: CheckResult[] = [];
  for (const [criterion, { check: shown }] of goal.start.criteria.entries()) {
    if (!shown) continue;
    const startedAt = Date.now();
    const check = shown.masked ? state.checks[criterion] : shown;
    const outcome = check ? await runOne(check, goal, state.env, run) : { problem: NOT_KEPT, output: '' };
    const output = outcome.problem && state.missing.length > 0 ? lacking + outcome.output : outcome.output;
    results.push({ criterion, exitCode: null, ...outcome, output, durationMs: Date.now() - startedAt });
  }
  return results;
}

async function runOne(check: Check, { start: { cwd, origin } }: Goal, env: PrivateState['env'], run: Run) {
  const isScript = 'script' in check;
  const outcome = isScript
    ? await run.apps.runScript(check.script, { cwd, env, origin }, run.signal)
    : await runCommandCheck(check, { ...run, cwd, env });
  const known = [...secretValuesOf(env), ...secretInputsOf(check).map(([, value]) => value)];
  const output = isScript ? maskSecrets(outcome.output, { known }) : shownOutput(outcome.output, known);
  return { ...outcome, problem: outcome.problem && maskSecrets(outcome.problem, { known }), output };
}
