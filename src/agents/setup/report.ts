import { CLIENT_NAMES, type Client } from './clients.ts';
import { type ConfigEntry, commandOf } from './entry.ts';
import type { FilePlan } from './plan.ts';

export function reportFile(path: string, before: string | undefined, { text, changed, updated, kept }: FilePlan) {
  const change = before === undefined ? 'created' : text === undefined ? 'deleted' : 'changed';
  const describe = (entry: ConfigEntry) => ({ at: entry.at, command: commandOf(entry) });
  return {
    path,
    change: text === before ? 'unchanged' : change,
    /** What is added, or with `remove` taken out. */
    entries: changed.map(describe),
    /** What ran the launcher of another config folder, and what it runs instead. */
    updated: updated.map(describe),
    /** Where something of the user's own stays. */
    kept: kept.map(({ at }) => at),
  } as const;
}

export function formerNote(launcher: string, remove: boolean): string {
  return `Tiller's entries from another config folder, which ran ${launcher}, are ${remove ? 'taken out too' : 'updated'}.`;
}

export function keptNote(path: string, entry: ConfigEntry, remove: boolean): string {
  const kept = `Your own ${entry.at} in ${path} stays as it is.`;
  return remove ? kept : `${kept} To have it run ${commandOf(entry)} instead, rename or delete it and run setup again.`;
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
