import { mkdirSync, statSync } from 'node:fs';
import { Deadline } from '../core/deadline.ts';
import { Emitter } from '../core/emitter.ts';
import { PRIVATE_FOLDER, readText } from '../core/files.ts';
import { isRecord, parseJson } from '../core/json.ts';
import { spooledFiles } from '../events/spool.ts';
import { watchFolder } from '../mailbox/watch.ts';
import type { Driver, Fields } from './context.ts';
import { print } from './print.ts';

const RESCAN_MS = 250;

/** The events after `since`, read from the file's end. The file is followed by its path, so a trim changes nothing. */
function eventsAfter(path: string, since: number): (Fields & { seq: number })[] {
  const lines = (readText(path) ?? '').split('\n').slice(0, -1);
  const events = [];
  for (const line of lines.reverse()) {
    const value = parseJson(line);
    if (!isRecord(value) || typeof value.seq !== 'number') continue;
    if (value.seq <= since) break;
    const { v: _, ...event } = value;
    events.push({ ...event, seq: value.seq });
  }
  return events.reverse();
}

export const events: Driver = async ({ since, follow = true }, context) => {
  const { config } = context;
  const collect = () => (spooledFiles(config).length > 0 ? context.call('events.collect', {}) : undefined);
  await collect();
  let last = Number(since ?? (follow ? (eventsAfter(config.events, 0).at(-1)?.seq ?? 0) : 0));
  let reportsGap = since !== undefined || follow;
  const printNew = () => {
    for (const event of eventsAfter(config.events, last)) {
      if (reportsGap && event.seq > last + 1)
        print(`${JSON.stringify({ kind: 'gap', from: last + 1, to: event.seq - 1 })}\n`);
      print(`${JSON.stringify(event)}\n`);
      last = event.seq;
      reportsGap = true;
    }
  };
  printNew();
  if (!follow) return 0;

  const changed = new Emitter();
  mkdirSync(config.path, { recursive: true, mode: PRIVATE_FOLDER });
  watchFolder(config.path, () => changed.fire());
  for (let seen: string | undefined; ; await new Deadline(RESCAN_MS).next([changed.subscribe])) {
    await collect();
    const stat = statSync(config.events, { throwIfNoEntry: false });
    const stamp = `${stat?.ino} ${stat?.size}`;
    if (stamp !== seen) printNew();
    seen = stamp;
  }
};
