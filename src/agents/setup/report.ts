import { CLIENT_NAMES, type Client } from './clients.ts';
import type { ConfigEntry } from './entry.ts';
import type { FilePlan } from './plan.ts';

export interface FileReport {
  path: string;
  change: 'created' | 'changed' | 'deleted' | 'unchanged';
  /** What is added, or with `remove` taken out. */
  entries: { at: string; command: string }[];
  /** What ran the launcher of another config folder, and what it runs instead. */
  updated: { at: string; command: string }[];
  /** The places where something of the user's own stays. */
  kept: string[];
}

export interface SetupReport {
  client: Client;
  dry_run: boolean;
  remove: boolean;
  files: FileReport[];
  /** Sentences for the person: what is left to do, and what to know. */
  notes: string[];
}

export function reportFile(
  path: string,
  before: string | undefined,
  { text, changed, updated, kept }: FilePlan,
): FileReport {
  const change = before === undefined ? 'created' : text === undefined ? 'deleted' : 'changed';
  return {
    path,
    change: text === before ? 'unchanged' : change,
    entries: changed.map(({ at, command }) => ({ at, command })),
    updated: updated.map(({ at, command }) => ({ at, command })),
    kept: kept.map(({ at }) => at),
  };
}

export function formerNote(launcher: string, remove: boolean): string {
  return `Tiller's entries from another config folder, which ran ${launcher}, are ${remove ? 'taken out too' : 'updated'}.`;
}

export function keptNote(path: string, { at, command }: ConfigEntry, remove: boolean): string {
  const kept = `Your own ${at} in ${path} stays as it is.`;
  return remove ? kept : `${kept} To have it run ${command} instead, rename or delete it and run setup again.`;
}

export function notesAfterAdding(client: Client): string[] {
  const name = CLIENT_NAMES[client];
  const trust =
    'Codex skips new and changed hooks until you trust them: type /hooks in Codex, and trust those that run Tiller.';
  return [
    `${name} finds Tiller when it next starts.`,
    ...(client === 'codex' ? [trust] : []),
    `Tiller's shells run outside the sandbox of ${name}, with your own rights. No tool is pre-approved.`,
    `\`tiller setup ${client} --remove\` undoes this.`,
  ];
}
