import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { quietly } from '../../core/files.ts';

export const TICKS_PER_SECOND = 100;

export type ProcessStat = NonNullable<ReturnType<typeof readStat>>;

export const readProc = (path: string) => quietly(() => readFileSync(`/proc/${path}`, 'utf8'));
export const procLink = (path: string) => quietly(() => readlinkSync(`/proc/${path}`));
export const listProc = (path: string) => quietly(() => readdirSync(`/proc/${path}`)) ?? [];

/** Undefined for a process that has ended, reaped or not. */
export function readStat(pid: number | 'self') {
  const text = readProc(`${pid}/stat`);
  if (!text) return undefined;
  // The name may itself hold spaces and brackets.
  const nameEnd = text.lastIndexOf(')');
  const fields = text.slice(nameEnd + 2).split(' ');
  const [state, parent, group, session, terminal, foregroundGroup] = fields;
  if (state === 'Z' || state === 'X') return undefined;
  return {
    pid: Number.parseInt(text, 10),
    name: text.slice(text.indexOf('(') + 1, nameEnd),
    parent: Number(parent),
    group: Number(group),
    session: Number(session),
    hasTerminal: terminal !== '0',
    foregroundGroup: Number(foregroundGroup),
    /** Clock ticks from boot to the process's start. */
    started: fields[19] ?? '',
    cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND,
  };
}
