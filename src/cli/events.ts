import { mkdirSync, statSync } from 'node:fs';
import { Deadline } from '../core/deadline.ts';
import { Emitter } from '../core/emitter.ts';
import { PRIVATE_FOLDER } from '../core/files.ts';
import { watchFolder } from '../core/watch.ts';
import { eventsAfter, gapBefore } from '../events/read.ts';
import { spooledFiles } from '../events/spool.ts';
import type { CliDriver } from './context.ts';
import { printJson } from './print.ts';

const RESCAN_MS = 250;

export const events: CliDriver = async ({ since, follow = true }, context) => {
  const { config } = context;
  const collect = () => (spooledFiles(config).length > 0 ? context.call('events.collect', {}) : undefined);
  await collect();
  let last = Number(since ?? (follow ? (eventsAfter(config.events, 0).at(-1)?.seq ?? 0) : 0));
  let reportsGap = since !== undefined || follow;
  const printNew = () => {
    for (const event of eventsAfter(config.events, last)) {
      const gap = reportsGap && gapBefore(event, last);
      if (gap) printJson(gap);
      printJson(event);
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
