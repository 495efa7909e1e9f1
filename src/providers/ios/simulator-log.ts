import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { MAX_LOG_TEXT_LENGTH } from '../../apps/model/capture-log.ts';
import { shorten } from '../../apps/model/text.ts';
import { Deadline } from '../../core/deadline.ts';
import { Emitter } from '../../core/emitter.ts';
import { messageOf } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import type { AppleDevice } from './devices.ts';
import { RESTART, refusal } from './refusals.ts';
import type { Xcrun } from './xcrun.ts';

const RECENT = '30m';
const LOOKUP_MS = 5000;

/** `log stream` prints a line once it listens. Should that be held in a buffer, it listens by this time. */
const LISTENING_MS = 2000;

const LEVELS = new Map(Object.entries({ Debug: 'debug', Info: 'info', Error: 'error', Fault: 'error' }));

const entrySchema = z.object({
  eventMessage: z.string(),
  messageType: z.string().optional(),
  processID: z.number().optional(),
});

interface SimulatorLogItem {
  level: string;
  text: string;
  process: string;
  pid?: number;
}

/** One app's part of a simulator's unified log. That knows apps by executable, and every Flutter app's is Runner. */
export class SimulatorLog {
  constructor(
    private readonly xcrun: Xcrun,
    private readonly device: AppleDevice,
    private readonly app: { bundleId: string; executable: string },
  ) {}

  async recent(containing: string, deadline: Deadline): Promise<string> {
    const filter = containing ? ` AND eventMessage CONTAINS ${literal(containing)}` : '';
    const predicate = `process == ${literal(this.app.executable)}${filter}`;
    const args = this.#command(['show', '--last', RECENT, '--info'], predicate);
    const [{ ok, output, said }, owners] = await Promise.all([
      this.xcrun.simctl(args, deadline),
      this.#owners(deadline),
    ]);
    if (!ok) throw refusal(said, this.device, 'xcode_failed', RESTART);
    // While the app runs, what its earlier runs said is left out too.
    const owner = [...owners.values()].includes(this.app.bundleId) ? this.app.bundleId : undefined;
    const items = output.split('\n').flatMap((line) => this.#itemOf(line) ?? []);
    return items.flatMap(({ pid, text }) => (owners.get(pid) === owner ? text : [])).join('\n');
  }

  async follow(onItem: (item: SimulatorLogItem) => void, deadline: Deadline) {
    // The system's frameworks log thousands of lines a second in an app's name. Only their faults are kept.
    const own = 'senderImagePath CONTAINS ".app/" OR senderImagePath CONTAINS "/libswift" OR subsystem == ""';
    const predicate = `eventType == logEvent AND process == ${literal(this.app.executable)} AND (${own} OR messageType == fault)`;
    const args = ['simctl', ...this.#command(['stream', '--level', 'debug'], predicate)];
    // Not detached, so that it ends with our process group however we end.
    const child = spawn(this.xcrun.path, args, { cwd: '/', env: this.xcrun.env, stdio: ['ignore', 'pipe', 'pipe'] });
    const changed = new Emitter();
    const followed = { ended: false };
    let [isListening, said] = [false, ''];
    const deliver = this.#ownOnly(onItem);
    createInterface({ input: child.stdout }).on('line', (line) => {
      isListening = true;
      changed.fire();
      const item = this.#itemOf(line);
      if (item) deliver(item);
    });
    child.stderr.on('data', (chunk: Buffer) => {
      said = (said + chunk).slice(-4000);
    });
    child.on('error', (error) => {
      said = messageOf(error);
    });
    child.on('close', () => {
      followed.ended = true;
      changed.fire();
    });
    await deadline.within(LISTENING_MS).until(changed.subscribe, () => isListening || followed.ended);
    if (followed.ended) throw refusal(said, this.device, 'xcode_failed', RESTART);
    return followed;
  }

  /** Drops what another app's process says, and keeps the order. One that has already ended counts as ours. */
  #ownOnly(onItem: (item: SimulatorLogItem) => unknown): (item: SimulatorLogItem) => void {
    const { bundleId } = this.app;
    const known = new Map<number | undefined, string>();
    let delivered = Promise.resolve();
    return (item) => {
      delivered = delivered.then(async () => {
        if (!known.has(item.pid)) {
          const owners = await this.#owners(new Deadline(LOOKUP_MS)).catch(() => undefined);
          known.set(item.pid, owners?.get(item.pid) ?? bundleId);
        }
        if (known.get(item.pid) === bundleId) onItem(item);
      });
    };
  }

  /** The bundle id of each running app, by pid. */
  async #owners(deadline: Deadline): Promise<Map<number | undefined, string | undefined>> {
    const { output } = await this.xcrun.simctl(['spawn', this.device.deviceId, 'launchctl', 'list'], deadline);
    const rows = output.matchAll(/^(\d+)\s+\S+\s+UIKitApplication:([^[\s]+)/gm);
    return new Map([...rows].map(([, pid, bundleId]) => [Number(pid), bundleId]));
  }

  #command(args: string[], predicate: string): string[] {
    return ['spawn', this.device.deviceId, 'log', ...args, '--style', 'ndjson', '--predicate', predicate];
  }

  #itemOf(line: string): SimulatorLogItem | undefined {
    const entry = entrySchema.safeParse(parseJson(line)).data;
    if (!entry) return undefined;
    return {
      level: LEVELS.get(entry.messageType ?? '') ?? 'log',
      text: shorten(entry.eventMessage, MAX_LOG_TEXT_LENGTH),
      process: this.app.executable,
      pid: entry.processID,
    };
  }
}

/** A string in NSPredicate's syntax. */
function literal(text: string): string {
  const escaped = text.replace(/["\\]/g, '\\$&');
  return `"${escaped.replace(/[\0-\x1f]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`;
}
