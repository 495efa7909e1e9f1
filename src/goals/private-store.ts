import { join } from 'node:path';
import { z } from 'zod';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import { listFolder } from '../core/files.ts';
import { JsonStore } from '../core/json-store.ts';
import { mayBeSecret } from '../core/redaction/index.ts';
import { type Check, checkSchema, type GoalStart } from './entries.ts';
import { maskCheck, secretInputsOf } from './secrets.ts';

type Env = Record<string, string>;

const storedSchema = z.object({
  /** Absent for a goal that came from a backup. */
  variables: z.record(z.string(), z.string()).optional(),
  withheld: z.array(z.string()),
  checks: z.record(z.string(), checkSchema).default({}),
});

/** What an active goal needs to do its work, and its journal must not hold. */
export interface PrivateState {
  env: Env;
  /** By criterion, the true text of each check that the journal has masked. */
  checks: Record<string, Check>;
  /** Variables that the goal started with, and that neither the disk nor the caller could supply. */
  missing: string[];
}

/**
 * Keeps each active goal's private state, in a file that no backup takes and that goes when the goal ends. Secret
 * variables and a Script's secret inputs stay in memory alone. After a restart the variables come from the caller.
 */
export class PrivateStore {
  readonly #whole = new Map<string, PrivateState>();

  constructor(private readonly folder: string) {}

  /** The goals that have a file here, which are the active ones. */
  goalIds(): string[] {
    return listFolder(this.folder).flatMap((name) => /^(g\d+)\.json$/.exec(name)?.[1] ?? []);
  }

  /** Returns the criteria as the journal may hold them. */
  save(goalId: string, env: Env, criteria: GoalStart['criteria']): GoalStart['criteria'] {
    const shown = criteria.map(({ text, check }) => ({ text, check: check && maskCheck(check) }));
    const checks: PrivateState['checks'] = {};
    for (const [index, { check }] of criteria.entries())
      if (check && shown[index]?.check?.masked) checks[index] = check;
    const withheld = Object.keys(env).filter((name) => mayBeSecret(name, env[name] ?? ''));
    const variables = Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name)));
    const storable = Object.entries(checks).filter(([, check]) => secretInputsOf(check).length === 0);
    this.#file(goalId).write({ variables, withheld, checks: Object.fromEntries(storable) });
    this.#whole.set(goalId, { env, checks, missing: [] });
    return shown;
  }

  /** Notes an active goal that was not started here, so that the next runtime knows of it too. */
  adopt(goalId: string): void {
    if (!this.goalIds().includes(goalId)) this.#file(goalId).write({ withheld: [], checks: {} });
  }

  load(goalId: string, { env: callers = currentEnvironment() }: Caller): PrivateState {
    const whole = this.#whole.get(goalId);
    if (whole) return whole;
    const stored = this.#file(goalId).read();
    if (!stored?.variables) return { env: callers, checks: {}, missing: [] };
    const secrets = Object.entries(callers).filter(([name]) => stored.withheld.includes(name));
    return {
      env: { ...stored.variables, ...Object.fromEntries(secrets) },
      checks: stored.checks,
      missing: stored.withheld.filter((name) => !Object.hasOwn(callers, name)),
    };
  }

  forget(goalId: string): void {
    this.#whole.delete(goalId);
    this.#file(goalId).remove();
  }

  #file(goalId: string) {
    return new JsonStore(join(this.folder, `${goalId}.json`), storedSchema);
  }
}
