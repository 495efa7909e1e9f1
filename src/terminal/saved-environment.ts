import { join } from 'node:path';
import { z } from 'zod';
import { WITHHELD_VARIABLE } from '../core/caller.ts';
import { JsonStore } from '../core/json-store.ts';
import { maskSecrets, mayBeSecret, secretValuesOf } from '../core/redaction/index.ts';
import type { LiveShell } from './live-shell.ts';
import { asText } from './shell/variables.ts';

type Env = Record<string, string>;

const variables = z.record(z.string(), z.string());

const savedSchema = z.object({
  origin: z.enum(['agent', 'person']),
  startedIn: z.string(),
  inherited: variables,
  chosen: variables,
  /** What commands have exported since the dotfiles, as latin1. Null is for a name that must be unset. */
  changes: z.record(z.string(), z.string().nullable()),
  /** The names of the variables that were left out. */
  secrets: z.array(z.string()),
});

/** What it takes to start a named session's shell again. It never holds a secret. */
export type SavedEnvironment = z.output<typeof savedSchema>;

export const savedEnvironmentStore = (folder: string) => new JsonStore(join(folder, 'environment.json'), savedSchema);

/** The names of the variables that may be secrets, or that hold one of the `known` values. */
function secretNames(env: Env, known: readonly string[]): string[] {
  const isSecret = (name: string, value: string) => mayBeSecret(name, value) || maskSecrets(value, { known }) !== value;
  return Object.entries(env).flatMap(([name, value]) =>
    name !== WITHHELD_VARIABLE && isSecret(name, value) ? name : [],
  );
}

const without = (env: Env, names: readonly string[]): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));

export const withoutSecrets = (env: Env): Env => without(env, secretNames(env, secretValuesOf(env)));

/** Calls `save` now, and whenever the shell's exported variables have changed. */
export function watchEnvironment(shell: LiveShell, startedIn: string, save: (saved: SavedEnvironment) => void): void {
  const { origin, inheritedEnv, chosenEnv } = shell.launch;
  const known = new Set([inheritedEnv, chosenEnv].flatMap(secretValuesOf));
  const inheritedSecrets = secretNames(inheritedEnv, [...known]);
  const chosenSecrets = secretNames(chosenEnv, [...known]);
  const start = {
    origin,
    startedIn,
    // A name that was chosen must not fall back to its inherited value.
    inherited: without(inheritedEnv, [...inheritedSecrets, ...chosenSecrets]),
    chosen: without(chosenEnv, chosenSecrets),
  };
  let last: string | undefined;
  const update = () => {
    const { changes, current } = shell.variables;
    const serialised = JSON.stringify([...changes]);
    if (serialised === last) return;
    last = serialised;
    for (const value of secretValuesOf(asText(current))) known.add(value);
    const exported = asText(new Map([...current].filter(([name]) => changes.has(name))));
    const isUnchanged = (name: string) => !changes.has(name) && current.has(name);
    // These are unset, or else a dotfile's value would pass for the session's own.
    const own = [...secretNames(exported, [...known]), ...chosenSecrets.filter(isUnchanged)];
    save({
      ...start,
      changes: Object.fromEntries([...changes, ...own.map((name) => [name, null] as const)]),
      secrets: [...new Set([...own, ...inheritedSecrets.filter(isUnchanged)])],
    });
  };
  update();
  shell.variables.onListing(update);
}
