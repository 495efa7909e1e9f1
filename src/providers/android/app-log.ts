import { type ActionClock, CaptureLog, MAX_LOG_TEXT_LENGTH } from '../../apps/model/capture-log.ts';
import type { CapturePage, CaptureQuery } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import type { AndroidApp } from './app.ts';
import { type LogEntry, parseLogcat } from './logcat.ts';
import { complaintOf, sh } from './shell.ts';

/** What the system says of an app, and the event that it is. The app's name follows each of these. */
const EVENTS: [type: string, before: string][] = [
  ['crash', 'Process: '],
  ['crash', '>>> '],
  ['anr', 'ANR in '],
  ['process_started', String.raw`Start proc \d+:`],
  ['process_died', 'Process '],
  ['activity_displayed', 'Displayed '],
];

/** One app's share of logcat, as streams with cursors. The device keeps the log, so it is fetched only when read. */
export class AppLog {
  readonly #streams: Record<'logs' | 'events', CaptureLog<object>>;
  readonly #pids = new Set<number>();
  readonly #queue = new SerialQueue();
  readonly #events: [type: string, pattern: RegExp][];
  /** The time of the last entry that was fetched, and the entries of that same moment. */
  #last: { time: string; seen: string[] } | undefined;

  constructor(
    private readonly app: AndroidApp,
    private readonly clock: ActionClock,
  ) {
    this.#streams = { logs: new CaptureLog('logs', clock), events: new CaptureLog('events', clock) };
    const named = `${app.name.replaceAll('.', '\\.')}(?![\\w.])`;
    this.#events = EVENTS.map(([type, before]) => [type, new RegExp(`(?:^| )${before}${named}`, 'm')]);
  }

  async read(stream: 'logs' | 'events', query: CaptureQuery, deadline: Deadline): Promise<CapturePage> {
    await this.#queue.run(deadline, () => this.#fetch(deadline));
    return this.#streams[stream].read(query);
  }

  async #fetch(deadline: Deadline): Promise<void> {
    deadline.step('reading logcat');
    // Taken once the answer is here, so that no entry seems older than the action that caused it.
    const deviceNow = Number.parseFloat(await this.app.phone.read('date +%s.%N', deadline)) * 1000;
    const offset = Number.isNaN(deviceNow) ? 0 : Date.now() - deviceNow;
    const stampOf = ({ time }: LogEntry) =>
      this.clock.at(Math.min(Date.now(), Math.ceil(Number(time) * 1000 + offset) + 1));
    for (const { pid } of await this.app.processes(deadline)) this.#pids.add(pid);
    if (this.#pids.size === 0) await this.app.assertInstalled(deadline);
    const last = this.#last;
    const since = last ? ['-T', last.time] : [];
    const output = await this.app.phone.run(sh`logcat -d -v threadtime -v epoch ${since}`, deadline);
    if (output.code !== 0) throw new TillerError('logcat_failed', `logcat failed: ${complaintOf(output)}.`);

    const entries = parseLogcat(output.stdout);
    const [first, newest] = [entries[0], entries.at(-1)];
    if (!first || !newest) return;
    // Its ring buffer has moved past where we were.
    if (last && !entries.some(({ time }) => time === last.time))
      for (const log of Object.values(this.#streams)) log.miss(stampOf(first));
    const keyOf = (entry: LogEntry) => JSON.stringify(entry);
    this.#last = { time: newest.time, seen: entries.filter(({ time }) => time === newest.time).map(keyOf) };
    // The device repeats the entries of the last moment. Each one that was seen cancels one.
    const isNew = (entry: LogEntry) => {
      const at = entry.time === last?.time ? last.seen.indexOf(keyOf(entry)) : -1;
      if (at >= 0) last?.seen.splice(at, 1);
      return at < 0;
    };
    const fresh = entries.filter(isNew).map((entry) => ({ entry, type: this.#eventOf(entry) }));
    // A process that has crashed is known only by what was said of it.
    for (const { entry } of fresh.filter(({ type }) => type)) {
      const pid = /Start proc (\d+)|PID: (\d+)|\bpid:? (\d+)/.exec(entry.text)?.slice(1).find(Boolean);
      if (pid) this.#pids.add(Number(pid));
    }
    for (const { entry, type } of fresh) {
      const { level, tag, pid } = entry;
      const text = shorten(entry.text, MAX_LOG_TEXT_LENGTH);
      if (type) this.#streams.events.add({ type, text }, stampOf(entry));
      if (this.#pids.has(pid)) this.#streams.logs.add({ level, tag, pid, text }, stampOf(entry));
    }
  }

  #eventOf({ tag, text }: LogEntry): string | undefined {
    const isSystems = /^(AndroidRuntime|DEBUG|Activity(Task)?Manager)$/.test(tag);
    return isSystems ? this.#events.find(([, pattern]) => pattern.test(text))?.[0] : undefined;
  }
}
