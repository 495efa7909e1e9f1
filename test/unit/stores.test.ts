import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { Journal } from '../../src/core/journal.ts';
import { JsonStore } from '../../src/core/json-store.ts';
import { Logger } from '../../src/core/logger.ts';
import { Settings } from '../../src/core/settings.ts';
import { Lock, lockHolder } from '../../src/process/lock.ts';
import { OutputLog } from '../../src/terminal/output/log.ts';
import { terminalSettings } from '../../src/terminal/settings.ts';
import { scratchFolder } from '../support/folder.ts';
import { check } from '../support/property.ts';

describe('a JSON store', () => {
  const open = (path: string, format?: number) => new JsonStore(path, z.strictObject({ text: z.string() }), format);

  test('writes a private file with its format number, in a folder that it makes', () => {
    const store = open(join(scratchFolder(), 'new/store.json'));
    expect(store.read()).toBeUndefined();
    store.write({ text: 'é' });
    expect(readFileSync(store.path, 'utf8')).toBe('{"format":1,"text":"é"}\n');
    expect([store.path, dirname(store.path)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
    expect(store.read()).toEqual({ text: 'é' });
    store.remove();
    expect(readdirSync(dirname(store.path))).toEqual([]);
  });

  test.for(['\uFEFF{"format": 1, "text": "a"}', '{"text": "a"}'])('reads %j', (content) => {
    const store = open(join(scratchFolder(), 'store.json'));
    writeFileSync(store.path, content);
    expect(store.read()).toEqual({ text: 'a' });
  });

  test.for(['', '{"format": 1, "te', '[]', '{"format": 1, "text": 5}'])('reports %j as damaged', (content) => {
    const store = open(join(scratchFolder(), 'store.json'));
    writeFileSync(store.path, content);
    const onDamage = vi.fn();
    expect(store.read(onDamage)).toBeUndefined();
    expect(onDamage).toHaveBeenCalledOnce();
  });

  test('of a later format is refused, whatever else it holds', () => {
    const path = join(scratchFolder(), 'store.json');
    writeFileSync(path, '{"format": 2, "lines": []}');
    expect(() => open(path).read()).toThrow(expect.objectContaining({ code: 'format_too_new' }));
    expect(open(path, 2).read()).toBeUndefined();
  });
});

describe('a journal', () => {
  const open = (path: string, format = 1) => new Journal(path, format, z.object({ text: z.string() }));

  test('torn at any byte keeps its whole lines, and takes new ones', () => {
    const folder = scratchFolder();
    let count = 0;
    check(
      fc.property(fc.array(fc.string({ unit: 'binary' }), { minLength: 1 }), fc.nat(), (texts, tear) => {
        const path = join(folder, `${count++}`);
        const journal = open(path);
        const ends = texts.map((text) => {
          journal.append({ text });
          return statSync(path).size - 1;
        });
        const length = tear % statSync(path).size;
        truncateSync(path, length);
        open(path).append({ text: 'after' });
        const whole = texts.filter((_, index) => (ends[index] ?? 0) <= length);
        expect(open(path).read()).toEqual([...whole, 'after'].map((text) => ({ text })));
      }),
      100,
    );
  });

  test('is replaced whole, and goes on from there', () => {
    const journal = open(join(scratchFolder(), 'journal'));
    journal.append({ text: 'old' });
    journal.replace([{ text: 'new' }]);
    journal.append({ text: 'next' });
    expect(readFileSync(journal.path, 'utf8')).toBe('{"v":1,"text":"new"}\n{"v":1,"text":"next"}\n');
  });

  test('of a later format is refused', () => {
    const path = join(scratchFolder(), 'journal');
    open(path, 2).append({ text: 'new' });
    expect(() => open(path).read()).toThrow(/format 2.*Upgrade/);
  });
});

test('an output log gives back any range of what it keeps, stays within its limit, and opens again', () => {
  const folder = scratchFolder();
  const LIMIT = 160;
  let count = 0;
  const step = fc.tuple(fc.uint8Array({ maxLength: 50, size: 'max' }), fc.boolean(), fc.nat(), fc.nat());
  check(
    fc.property(fc.array(step, { maxLength: 20, size: 'max' }), (steps) => {
      const path = join(folder, `${count++}`);
      const log = new OutputLog(path, LIMIT);
      let all = Buffer.alloc(0);
      for (const [bytes, flush, a, b] of steps) {
        log.append(Buffer.from(bytes));
        all = Buffer.concat([all, bytes]);
        if (flush) log.flush();
        const [from = 0, to = 0] = [a, b].map((n) => log.start + (n % (log.end - log.start + 1))).sort((x, y) => x - y);
        expect(log.read(from, to)).toEqual(all.subarray(from, to));
      }
      log.flush();
      log.close();
      const reopened = new OutputLog(path);
      expect(reopened.end - reopened.start).toBeLessThanOrEqual(LIMIT);
      expect(reopened.end - reopened.start).toBeGreaterThanOrEqual(Math.min(all.length, LIMIT * 0.9));
      expect(reopened.read(reopened.start, reopened.end)).toEqual(all.subarray(log.start));
    }),
    60,
  );
});

test('a lock has one holder, and is taken over from a dead process, a reused pid or a damaged file', () => {
  const path = join(scratchFolder(), 'lock');
  for (const stale of ['{"pid":2147483000,"started":"1"}', `{"pid":${process.pid},"started":"earlier"}`, '']) {
    writeFileSync(path, stale);
    writeFileSync(`${path}.clearing`, stale);
    expect(lockHolder(path)).toBeUndefined();
    const lock = Lock.acquire(path, { note: 'mine' });
    expect(lockHolder(path)).toMatchObject({ pid: process.pid, note: 'mine' });
    expect(Lock.acquire(path)).toBeUndefined();
    lock?.release();
    expect(lock?.held).toBe(false);
  }
});

describe('settings', () => {
  function open() {
    const folder = scratchFolder();
    const path = join(folder, 'settings.json');
    const settings = new Settings(path, [terminalSettings], new Logger(join(folder, 'log')));
    const save = (content: string | Buffer) => {
      writeFileSync(path, content);
      return { maxSessions: settings.get(terminalSettings).maxSessions, problems: settings.problems.join() };
    };
    return { path, settings, save };
  }

  test('take comments, trailing commas, a BOM, CRLF and UTF-16', () => {
    const { save } = open();
    expect(save('\uFEFF{\r\n// few\r\n"terminal": {"maxSessions": 3,},\r\n}')).toEqual({
      maxSessions: 3,
      problems: '',
    });
    expect(save(Buffer.from('\uFEFF{"terminal": {"maxSessions": 4}}', 'utf16le'))).toEqual({
      maxSessions: 4,
      problems: '',
    });
  });

  test('take an empty file for a save in progress, until it has stayed empty', async () => {
    const { settings, save } = open();
    save('{"terminal": {"maxSessions": 3}}');
    expect(save('')).toEqual({ maxSessions: 3, problems: '' });
    await expect.poll(() => settings.get(terminalSettings).maxSessions).toBe(200);
  });

  test('keep the last good value through a mistake, name it, and leave the file alone', () => {
    const { path, save } = open();
    save('{"terminal": {"maxSessions": 3}}');
    expect(save('{"terminal": {"maxSessions": "many"}}')).toEqual({
      maxSessions: 3,
      problems: expect.stringMatching(/maxSessions.*number/),
    });
    expect(save('{\n"terminal" {}}')).toEqual({
      maxSessions: 3,
      problems: expect.stringContaining('line 2: colon expected'),
    });
    expect(readFileSync(path, 'utf8')).toBe('{\n"terminal" {}}');
    expect(save('{"terminal": {"maxSesions": 5}}').problems).toContain('Did you mean maxSessions?');
  });
});
