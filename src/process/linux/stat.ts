import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { quietly } from '../../core/files.ts';
import type { ProcessInfo } from '../facts.ts';

export const TICKS_PER_SECOND = 100;

export interface ProcessStat extends ProcessInfo {
  session: number;
  hasTerminal: boolean;
  foregroundGroup: number;
  /** Clock ticks from boot to the process's start. */
  started: string;
  cpuSeconds: number;
}

export const readProc = (path: string) => quietly(() => readFileSync(`/proc/${path}`, 'utf8'));
export const procLink = (path: string) => quietly(() => readlinkSync(`/proc/${path}`));
export const listProc = (path: string) => quietly(() => readdirSync(`/proc/${path}`)) ?? [];

/** Undefined for a process that has ended, reaped or not. */
export function readStat(pid: number | 'self'): ProcessStat | undefined {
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
    started: fields[19] ?? '',
    cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND,
  };
}
