import { type Command, Exit, lines } from './command.ts';

export type Level = 'V' | 'D' | 'I' | 'W' | 'E' | 'F';

export interface LogEntry {
  time: number;
  pid: number;
  level: Level;
  tag: string;
  text: string;
  buffer: 'main' | 'crash';
}

const LEVELS = 'VDIWEFS';

export class Log {
  entries: LogEntry[] = [];
  readonly followers = new Set<(entry: LogEntry) => void>();

  add(entry: LogEntry): void {
    this.entries.push(entry);
    for (const follower of this.followers) follower(entry);
  }
}

/** Every line of a message gets the prefix. The phone's clock is in UTC. */
function format({ time, pid, level, tag, text }: LogEntry, formats: string[]): string {
  const date = new Date(time).toISOString().replace('T', ' ');
  const calendar = date.slice(formats.includes('year') ? 0 : 5, -1);
  const millis = formats.includes('epoch') ? (time / 1000).toFixed(3).padStart(23) : calendar;
  const stamp = formats.includes('usec') ? `${millis}000` : millis;
  const [id, name] = [String(pid).padStart(5), tag.padEnd(8)];
  if (formats.includes('long')) return lines(`[ ${stamp} ${id}:${id} ${level}/${name} ]`, text, '');
  const brief = `${level}/${name}(${id}): `;
  const prefixes: Record<string, string> = { brief, time: `${stamp} ${brief}`, tag: `${level}/${name}: `, raw: '' };
  const prefix = formats.map((one) => prefixes[one]).find((one) => one !== undefined);
  return lines(...text.split('\n').map((row) => (prefix ?? `${stamp} ${id} ${id} ${level} ${name}: `) + row));
}

/** Digits alone are a count of lines, even if they came from `date +%s`. */
function since(entries: LogEntry[], start: string, now: number): LogEntry[] {
  if (/^\d+$/.test(start)) return entries.slice(-Math.max(1, Number(start)));
  const dated = /^\d\d-/.test(start) ? `${new Date(now).getUTCFullYear()}-${start}` : start;
  const calendar = /^[\d-]+ [\d:]+\.\d+$/.test(dated) ? Date.parse(`${dated.replace(' ', 'T')}Z`) : Number.NaN;
  const time = /^\d+\.\d+$/.test(start) ? Math.round(Number(start) * 1000) : calendar;
  if (Number.isNaN(time)) throw new Exit(1, lines(`logcat: -T '${start}' not in time format.`));
  return entries.filter((entry) => entry.time >= time);
}

function parse(args: string[]) {
  const given = new Map<string, string[]>();
  const least = new Map<string, number>();
  const rest = args.flatMap((word) => /^(--pid)=(.*)$|^(-[vbtT])(.+)$/.exec(word)?.slice(1).filter(Boolean) ?? word);
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (/^(-[vbtT]|--pid)$/.test(word))
      given.set(word, [...(given.get(word) ?? []), ...(rest.shift() ?? '').split(',')]);
    else if (word === '-d' || word === '-c') given.set(word, []);
    else if (word === '-s') least.set('*', LEVELS.indexOf('S'));
    else if (word.startsWith('-')) throw new Exit(1, lines(`logcat: Unknown option '${word}'.`));
    else
      for (const filter of word.split(/[ ,]/)) {
        const [tag = '', level = 'V'] = filter.split(':');
        least.set(tag, LEVELS.indexOf(level.toUpperCase()));
      }
  }
  return { given, least };
}

export const logcat: Command = async (phone, args, call) => {
  const { given, least } = parse(args);
  const log = phone.logBuffer;
  const buffers = given.get('-b') ?? ['default'];
  const inBuffers = (entry: LogEntry) => buffers.some((name) => [entry.buffer, 'all', 'default'].includes(name));
  if (given.has('-c')) {
    log.entries = log.entries.filter((entry) => !inBuffers(entry));
    return '';
  }
  const pid = given.get('--pid')?.[0];
  if (pid !== undefined && !/^[1-9]\d*$/.test(pid)) throw new Exit(1, lines(`logcat: pid '${pid}' out of range.`));
  const wanted = (entry: LogEntry) => inBuffers(entry) && (!pid || entry.pid === Number(pid));
  const begun = new Set<string>();
  const print = (entry: LogEntry) => {
    const divider = begun.has(entry.buffer) ? '' : lines(`--------- beginning of ${entry.buffer}`);
    begun.add(entry.buffer);
    const loud = LEVELS.indexOf(entry.level) >= (least.get(entry.tag) ?? least.get('*') ?? 0);
    return divider + (loud ? format(entry, given.get('-v') ?? []) : '');
  };
  // The count is applied before the tags are, as logd knows nothing of them.
  const start = (given.get('-t') ?? given.get('-T'))?.[0];
  const held = log.entries.filter(wanted);
  call.out((start === undefined ? held : since(held, start, phone.now)).map(print).join(''));
  if (given.has('-d') || given.has('-t')) return '';
  const follower = (entry: LogEntry) => wanted(entry) && call.out(print(entry));
  log.followers.add(follower);
  await call.ended;
  log.followers.delete(follower);
  return '';
};
