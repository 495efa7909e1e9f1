// @module-tag release

import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Channel } from '../../src/core/channel.ts';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { TillerError } from '../../src/core/errors.ts';
import { Logger } from '../../src/core/logger.ts';
import { MailboxClient } from '../../src/mailbox/client.ts';
import { CANCEL, mailboxPaths, requestFile } from '../../src/mailbox/protocol.ts';
import type { Request } from '../../src/mailbox/request.ts';
import { MailboxServer } from '../../src/mailbox/server.ts';
import { Lock } from '../../src/process/lock.ts';
import { scratchFolder } from '../support/folder.ts';
import { check, checkAsync, cut, places } from '../support/property.ts';
import { damaged, textOf } from './inputs.ts';

const REFUSALS = ['bad_request', 'request_expired', 'request_stale', 'runtime_protocol_mismatch'];

/** The runtime's end in this process, with a handler that answers each request with its arguments. */
function openMailbox() {
  const config = new ConfigFolder(scratchFolder());
  const [paths, logger] = [mailboxPaths(config), new Logger(config.log)];
  const server = MailboxServer.claim(config, logger);
  if (!server) throw new Error('The scratch mailbox is taken.');
  const ran: Request[] = [];
  server.serve(async (request) => {
    ran.push(request);
    return { ok: true, args: request.args };
  });
  onTestFinished(() => server.close(new TillerError('runtime_stopped', 'The test is over.')));
  return {
    config,
    paths,
    ran,
    /** Old enough that nobody can still be writing it. */
    leave(file: string, content: string | Buffer) {
      const [path, writtenAt] = [join(paths.requests, file), new Date(Date.now() - 2000)];
      writeFileSync(path, content);
      utimesSync(path, writtenAt, writtenAt);
    },
    async takeAll() {
      ran.length = 0;
      server.sweep();
      await setImmediate();
      expect(logger.lastLines(20).filter((line) => /^\S+ error /.test(line))).toEqual([]);
      return readdirSync(paths.requests).filter((name) => !name.startsWith('.'));
    },
  };
}

const bytesOf = (value: unknown) => Buffer.from(JSON.stringify(value));
const args = fc.dictionary(fc.constantFrom('a', 'number', 'toString', 'é'), fc.jsonValue({ maxDepth: 2 }));
const sound = fc.record({ command: fc.constantFrom('a', 'a.b', ''), args });

test('any file is taken and answered once, and runs only if it is answered with ok', async () => {
  const { paths, ran, leave, takeAll } = openMailbox();
  const field = fc.constantFrom(
    ...'command args text protocol runtime expires_at origin cwd env block process'.split(' '),
  );
  const odd = fc.tuple(sound, fc.dictionary(field, fc.jsonValue({ maxDepth: 1 }), { maxKeys: 2 }));
  const content = fc.oneof(
    fc
      .oneof(
        sound,
        odd.map(([request, fields]) => ({ ...request, ...fields })),
        fc.jsonValue(),
      )
      .map(bytesOf),
    damaged(sound.map(bytesOf)),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  );
  const name = textOf(...'a0-. é\n', '.json', '__proto__').map((rest) => `by-hand${rest}.json`);
  await checkAsync(
    fc.asyncProperty(name, content, async (file, bytes) => {
      leave(file, bytes);
      expect(await takeAll()).toEqual([]);
      const reply = JSON.parse(readFileSync(join(paths.replies, file), 'utf8'));
      rmSync(join(paths.replies, file));
      expect(ran).toHaveLength(reply.ok ? 1 : 0);
      if (!reply.ok) expect(REFUSALS).toContain(reply.error);
    }),
    300,
  );
});

test('a cancellation with any arguments is taken, and is no fault', async () => {
  const { ran, leave, takeAll } = openMailbox();
  const number = fc.oneof(fc.jsonValue({ maxDepth: 1 }), args);
  await checkAsync(
    fc.asyncProperty(number, async (number) => {
      leave('by-hand.json', bytesOf({ command: CANCEL, args: { number } }));
      expect([await takeAll(), ran]).toEqual([[], []]);
    }),
    100,
  );
});

test("requests that are found in any order run once each, in their sender's order", async () => {
  const { paths, ran, leave, takeAll } = openMailbox();
  const senders = ['a', 'ab', 'b'].map((tag) => `${process.pid}-${tag}`);
  for (const sender of senders) mkdirSync(join(paths.replies, sender));
  // From 9 to 10 and from 99 to 100, the order of names is not that of numbers.
  const batch = fc.record({ first: fc.constantFrom(1, 5, 95), count: fc.nat(12) });
  await checkAsync(
    fc.asyncProperty(fc.tuple(batch, batch, batch), async (batches) => {
      const sent = batches.map(({ first, count }, at) =>
        Array.from({ length: count }, (_, index) => ({ sender: senders[at] ?? '', number: first + index })),
      );
      for (const name of sent.flat().reverse())
        leave(requestFile(name.sender, name.number), bytesOf({ command: 'a', args: name }));
      expect(await takeAll()).toEqual([]);
      expect(senders.map((sender) => ran.map(({ args }) => args).filter((it) => it?.sender === sender))).toEqual(sent);
    }),
    40,
  );
});

test('each of many calls at once gets its own arguments back, unchanged', async () => {
  const { config, ran } = openMailbox();
  const clients = [0, 1, 2].map(() => new MailboxClient(config, 'never started'));
  onTestFinished(() => {
    for (const client of clients) client.close();
  });
  const value = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.constantFrom('\ud800', '\uFEFF', '\u2028'));
  await checkAsync(
    fc.asyncProperty(fc.array(fc.tuple(fc.constantFrom(...clients), value)), async (calls) => {
      ran.length = 0;
      const replies = calls.map(([client, value], at) => client.call({ command: 'a', args: { at, value } }));
      expect(await Promise.all(replies)).toEqual(
        calls.map(([, value], at) => JSON.stringify({ ok: true, args: { at, value } })),
      );
      expect(ran).toHaveLength(calls.length);
    }),
    60,
  );
});

test('a lock that names no live process is taken over, whatever it holds', () => {
  const path = join(scratchFolder(), 'lock');
  const pid = fc.oneof(fc.constantFrom(process.pid, 0, -1, 0.5, 2 ** 31, 1e308), fc.jsonValue({ maxDepth: 0 }));
  const holder = fc.record({ pid, started: fc.constantFrom<unknown>('earlier', '', 1, null) }).map(bytesOf);
  check(
    fc.property(fc.oneof(holder, damaged(holder)), (bytes) => {
      writeFileSync(path, bytes);
      expect(Lock.acquire(path)?.held).toBe(true);
    }),
  );
});

test("a child's channel settles every call and never throws, whatever the child writes", async () => {
  const failure = fc.dictionary(fc.constantFrom('error', 'message', 'ok'), fc.oneof(fc.jsonValue(), args));
  const frame = fc
    .record({ id: fc.nat(3), method: fc.oneof(fc.string(), args), result: args, failure }, { requiredKeys: ['id'] })
    .map((value) => Buffer.from(`${JSON.stringify(value)}\n`));
  await checkAsync(
    fc.asyncProperty(fc.array(fc.oneof(frame, frame, damaged(frame))), places, async (frames, cuts) => {
      const stream = new Duplex({ read() {}, write: (_bytes, _encoding, done) => done() });
      const channel = new Channel(stream, () => null, { maxFrameBytes: 500 });
      const outcomes = Promise.allSettled([channel.call('a'), channel.call('b')]);
      for (const piece of cut(Buffer.concat(frames), cuts)) stream.emit('data', piece);
      channel.end(new TillerError('child_crashed', 'It ended.'));
      for (const outcome of await outcomes)
        expect(outcome.status === 'fulfilled' || outcome.reason instanceof TillerError).toBe(true);
    }),
    300,
  );
});
