import { WITHHELD_VARIABLE } from '../../core/caller.ts';

export type Env = Record<string, string>;

export const kept = (env: Env, keeps: (name: string, value: string) => boolean): Env =>
  Object.fromEntries(Object.entries(env).filter(([name, value]) => keeps(name, value)));

/** Names those of `secrets` that `env` lacks, so that a session unsets them again if a dotfile exports them. */
export function withholding(secrets: Env, env: Env): Env {
  const names = Object.keys(secrets).filter((name) => !(name in env));
  return names.length > 0 ? { ...env, [WITHHELD_VARIABLE]: names.join(' ') } : env;
}
