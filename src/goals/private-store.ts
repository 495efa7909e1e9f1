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

interface CheckPlace {
  criterion: number;
  version: number;
}

export const privateKeyOf = ({ criterion, version }: CheckPlace) =>
  version ? `${criterion}.${version}` : `${criterion}`;

/** What an active goal needs to do its work, and its journal must not hold. */
export interface PrivateState {
  env: Env;
  /** By `privateKeyOf`, the true text of each check that the journal has masked. */
  checks: Record<string, Check>;
  /** Variables that the goal started with, and that neither the disk nor the caller could supply. */
  missing: string[];
}

/**
 * Keeps each active goal's private state, in a file that no backup takes and that goes when the goal ends. Secret
 * variables and a Script's secret inputs stay in memory alone. After a restart the variables come from the caller.
 */
export class PrivateStore {
  readonly #inMemory = new Map<string, { env?: Env; checks: PrivateState['checks'] }>();

  constructor(private readonly folder: string) {}

  /** The goals that have a file here, which are the active ones and those being checked. */
  goalIds(): string[] {
    return listFolder(this.folder).flatMap((name) => /^(g\d+)\.json$/.exec(name)?.[1] ?? []);
  }

  /** Returns the criteria as the journal may hold them. */
  save(goalId: string, env: Env, criteria: GoalStart['criteria']): GoalStart['criteria'] {
    const withheld = Object.keys(env).filter((name) => mayBeSecret(name, env[name] ?? ''));
    const variables = Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name)));
    this.#file(goalId).write({ variables, withheld, checks: {} });
    this.#inMemory.set(goalId, { env, checks: {} });
    return criteria.map(({ check, ...rest }, criterion) => ({
      ...rest,
      check: check && this.keep(goalId, { criterion, version: 0 }, check),
    }));
  }

  /** Returns a check as the journal may hold it, and keeps the true one if that differs. */
  keep(goalId: string, place: CheckPlace, check: Check): Check {
    const shown = maskCheck(check);
    if (!shown.masked) return shown;
    const added = { [privateKeyOf(place)]: check };
    const stored = this.#file(goalId).read() ?? { withheld: [], checks: {} };
    if (secretInputsOf(check).length === 0)
      this.#file(goalId).write({ ...stored, checks: { ...stored.checks, ...added } });
    const held = this.#inMemory.get(goalId);
    this.#inMemory.set(goalId, { ...held, checks: { ...held?.checks, ...added } });
    return shown;
  }

  /** Notes a goal that has no file here, so that the next runtime knows of it too. */
  adopt(goalId: string): void {
    if (!this.goalIds().includes(goalId)) this.#file(goalId).write({ withheld: [], checks: {} });
  }

  load(goalId: string, { env: callers = currentEnvironment() }: Caller): PrivateState {
    const held = this.#inMemory.get(goalId);
    if (held?.env) return { env: held.env, checks: held.checks, missing: [] };
    const stored = this.#file(goalId).read();
    const checks = { ...stored?.checks, ...held?.checks };
    if (!stored?.variables) return { env: callers, checks, missing: [] };
    const secrets = Object.entries(callers).filter(([name]) => stored.withheld.includes(name));
    return {
      env: { ...stored.variables, ...Object.fromEntries(secrets) },
      checks,
      missing: stored.withheld.filter((name) => !Object.hasOwn(callers, name)),
    };
  }

  forget(goalId: string): void {
    this.#inMemory.delete(goalId);
    this.#file(goalId).remove();
  }

  #file(goalId: string) {
    return new JsonStore(join(this.folder, `${goalId}.json`), storedSchema);
  }
}
