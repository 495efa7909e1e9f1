// @module-tag release

import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { Journal } from '../../src/core/journal.ts';
import { Logger } from '../../src/core/logger.ts';
import { Events } from '../../src/events/events.ts';
import { eventsAfter } from '../../src/events/read.ts';
import { scratchFolder } from '../support/folder.ts';
import { check } from '../support/property.ts';
import { answerOrRefusal, damaged } from './inputs.ts';

const open = (path: string) => new Journal(path, 1, z.object({ seq: z.int(), text: z.string() }));
const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\n', '\r\n', '\u2028', '\ud800', '"}\n{"v":2}'));

/** What a kill in the middle of a write leaves: the start of a line, at most all of it but the line feed. */
function tear(path: string, entry: object, keep: number): boolean {
  const line = Buffer.from(JSON.stringify({ v: 1, ...entry }));
  const length = line.length - (keep % line.length);
  appendFileSync(path, line.subarray(0, length));
  return length === line.length;
}

const missingBytes = fc.oneof(fc.constant(0), fc.nat());

test('through any appends, kills and trims, a journal holds its newest entries in order', () => {
  const path = join(scratchFolder(), 'journal');
  const step = fc.oneof(
    { weight: 4, arbitrary: fc.record({ text }) },
    fc.record({ text, missing: missingBytes }),
    fc.record({ maxBytes: fc.integer({ min: 200, max: 600 }) }),
  );
  check(
    fc.property(fc.array(step, { maxLength: 30, size: 'max' }), (steps) => {
      writeFileSync(path, '');
      let journal = open(path);
      let kept: object[] = [];
      for (const [seq, step] of steps.entries()) {
        if ('maxBytes' in step) {
          const size = readFileSync(path).length;
          journal.trim(step.maxBytes);
          expect(readFileSync(path).length).toBeLessThanOrEqual(step.maxBytes);
          if (size > step.maxBytes) kept = kept.slice(kept.length - journal.read().length);
        } else {
          journal.append({ seq, text: step.text });
          kept.push({ seq, text: step.text });
          if ('missing' in step) {
            if (tear(path, { seq, text: 'unacknowledged' }, step.missing)) kept.push({ seq, text: 'unacknowledged' });
            journal = open(path);
          }
        }
        expect(journal.read()).toEqual(kept);
      }
    }),
    100,
  );
});

test('a damaged line costs a journal no other line', () => {
  const path = join(scratchFolder(), 'journal');
  const line = text.map((text) => Buffer.from(JSON.stringify({ v: 1, seq: 0, text })));
  const junk = fc.oneof(
    damaged(line),
    fc.json().map((json) => Buffer.from(json)),
  );
  check(
    fc.property(fc.array(fc.tuple(junk, text)), (steps) => {
      writeFileSync(path, '');
      const entries = steps.map(([bytes, text], index) => {
        const entry = { seq: -1000 - index, text };
        appendFileSync(path, bytes);
        open(path).append(entry);
        return entry;
      });
      // Damage to the format's digit can't be told from a later release's line.
      const read = answerOrRefusal(() => open(path).read(), 'format_too_new');
      if (read) expect(read.filter(({ seq }) => seq <= -1000)).toEqual(entries);
    }),
  );
});

test('events are read from the end just as from the start, wherever the first read begins', () => {
  const path = join(scratchFolder(), 'events');
  check(
    fc.property(fc.array(text, { maxLength: 30, size: 'max' }), fc.nat(30), fc.nat(400), (texts, since, bytes) => {
      writeFileSync(path, '');
      for (const [index, text] of texts.entries()) open(path).append({ seq: index + 1, text });
      expect(eventsAfter(path, since, bytes + 1)).toEqual(open(path).read().slice(since));
    }),
  );
});

test('events count up one by one, through kills and whatever is left in the spool', () => {
  const config = new ConfigFolder(scratchFolder());
  const spool = join(config.mailbox, 'events');
  mkdirSync(spool, { recursive: true });
  const fields = fc.dictionary(fc.constantFrom('seq', 'v', 'window', 'at', 'text'), fc.oneof(fc.nat(9), text));
  const note = fields.map((more) => Buffer.from(JSON.stringify({ at: 1, kind: 'note', ...more })));
  const step = fc.record({ spooled: fc.option(fc.oneof(note, damaged(note))), missing: fc.option(missingBytes) });
  check(
    fc.property(fc.array(step), (steps) => {
      rmSync(config.events, { force: true });
      const start = () => new Events(config, new Logger(config.log));
      let events = start();
      for (const [index, { spooled, missing }] of steps.entries()) {
        if (spooled) writeFileSync(join(spool, '1.json'), spooled);
        events.emit('own', { index });
        if (missing === null) continue;
        tear(config.events, { seq: events.after(0).length + 1, at: 1, kind: 'unacknowledged' }, missing);
        events = start();
      }
      const all = events.after(0);
      expect(all.map(({ seq }) => seq)).toEqual(all.map((_, index) => index + 1));
      expect(all.filter(({ kind }) => kind === 'own').map(({ index }) => index)).toEqual([...steps.keys()]);
    }),
    100,
  );
});
