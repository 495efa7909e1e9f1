import type { AndroidTasks } from '../../apps/model/device.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { AndroidApp } from './app.ts';
import { connectionLost } from './server.ts';
import { complaintOf, sh } from './shell.ts';

export interface LogEntry {
  /** As the device printed it. */
  time: string;
  pid: number;
  level: string;
  tag: string;
  text: string;
}

/** The other letters are errors. */
const LEVELS: Record<string, string> = { V: 'debug', D: 'debug', I: 'info', W: 'warn' };
const BUFFER_HEADING = /^-{9} (beginning of|switch to) /;
const THREADTIME = /^ *(\d+\.\d+|\d\d-\d\d [\d:.]+) +(\d+) +\d+ ([VDIWEFA]) (.*?) *:(?: (.*))?$/s;

/** The entries of `logcat -v threadtime`. The lines of one message, such as a stack, become one entry. */
export function parseLogcat(text: string): LogEntry[] {
  const entries: LogEntry[] = [];
  for (const line of text.split(/\r*\n/)) {
    const [, time, pid, letter = '', tag = '', message = ''] = THREADTIME.exec(line) ?? [];
    if (time === undefined) continue;
    const entry = { time, pid: Number(pid), level: LEVELS[letter] ?? 'error', tag, text: message };
    const last = entries.at(-1);
    const goesOn = last?.pid === entry.pid && last.tag === tag && last.level === entry.level;
    const isStack = /^\s+(at |\.\.\. )|^Caused by: /.test(message) || (tag === 'AndroidRuntime' && last?.time === time);
    if (last && goesOn && isStack) last.text += `\n${message}`;
    else entries.push(entry);
  }
  return entries;
}

/** The device's log as text, narrowed on the device where logcat can. */
export async function logcat(app: AndroidApp, options: AndroidTasks['logcat'], deadline: Deadline) {
  const { lines: most, tag, level = 'V', grep, grepCaseSensitive, since, follow, durationSec, format } = options;
  const advice = 'Leave out appPid, or read its crash with logs.';
  const pid = options.pid ?? (options.appPid ? await app.mainPid(deadline, advice) : undefined);
  const tags = tag?.split(',').map((name) => `${name.trim()}:${level}`);
  const words = [
    ...(follow ? [] : ['-d']),
    ...['-v', format],
    ...(since !== undefined || follow ? ['-T', since ?? '1'] : []),
    ...(pid === undefined ? [] : [`--pid=${pid}`]),
    ...(tags ? [...tags, '*:S'] : [`*:${level}`]),
  ];
  const running = await app.phone.start(sh`logcat ${words}`, deadline);
  const limit = follow ? deadline.within(durationSec * 1000) : deadline;
  const hasEnded = await running.finish(limit);
  const { code, stdout, stderr } = running.output;
  if (code) throw new TillerError('logcat_failed', `logcat failed: ${complaintOf({ code, text: stderr || stdout })}.`);
  if (code === undefined && hasEnded) throw connectionLost(app.phone.serial, 'while its log was read');
  if (code === undefined && !follow) throw deadline.timeout();

  const fold = (text: string) => (grepCaseSensitive ? text : text.toLowerCase());
  const all = stdout
    .split(/\r*\n/)
    .filter((line) => line !== '' && !BUFFER_HEADING.test(line) && fold(line).includes(fold(grep ?? '')));
  const kept = all.slice(-most);
  return { text: kept.map((line) => `${line}\n`).join(''), lineCount: kept.length, truncated: all.length > most };
}
