import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { listFolder, PRIVATE_FOLDER, readText, removeFile, replaceFile } from '../core/files.ts';
import { parseJson } from '../core/json.ts';
import { holdsKey } from '../core/secrets.ts';

type Env = Record<string, string>;

const SECRET_NAME = /TOKEN|SECRET|PASSW|CREDENTIAL|_KEY(_|$)/i;

const storedSchema = z.object({
  format: z.literal(1),
  variables: z.record(z.string(), z.string()),
  withheld: z.array(z.string()),
});

/**
 * The environment that each active goal started with. Secrets in it are kept in memory only, so after a restart they
 * come from the caller that next needs them.
 */
export class Environments {
  readonly #whole = new Map<string, Env>();

  constructor(private readonly folder: string) {}

  /** The goals that have one, which are the active ones. */
  goalIds(): string[] {
    return listFolder(this.folder).flatMap((name) => /^(g\d+)\.json$/.exec(name)?.[1] ?? []);
  }

  save(goalId: string, env: Env): void {
    const withheld = Object.keys(env).filter((name) => SECRET_NAME.test(name) || holdsKey(`${name}=${env[name]}`));
    const variables = Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name)));
    mkdirSync(this.folder, { recursive: true, mode: PRIVATE_FOLDER });
    replaceFile(this.#path(goalId), JSON.stringify({ format: 1, variables, withheld }));
    this.#whole.set(goalId, env);
  }

  load(goalId: string, callers: Env): Env {
    const whole = this.#whole.get(goalId);
    const stored = whole ? undefined : storedSchema.safeParse(parseJson(readText(this.#path(goalId)) ?? '')).data;
    if (!stored) return whole ?? callers;
    const secrets = Object.entries(callers).filter(([name]) => stored.withheld.includes(name));
    return { ...stored.variables, ...Object.fromEntries(secrets) };
  }

  forget(goalId: string): void {
    this.#whole.delete(goalId);
    removeFile(this.#path(goalId));
  }

  #path(goalId: string): string {
    return join(this.folder, `${goalId}.json`);
  }
}
