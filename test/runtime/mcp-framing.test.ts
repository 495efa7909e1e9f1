import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { describe, expect } from 'vitest';
import { ERAS } from '../support/agent.ts';
import { releaseIf } from '../support/release.ts';
import { test } from '../support/sandbox.ts';

describe.each(ERAS)('for a client of the %s protocol', (era) => {
  test(
    'a message of 11 MB is refused, and the calls beside it are answered',
    releaseIf(era !== ERAS[0]),
    async ({ box }) => {
      const agent = await box.agent({ era });
      const before = agent.run('A=kept');
      await expect(agent.run(`: '"id":7,${'x'.repeat(11e6)}'`)).rejects.toMatchObject({
        message: expect.stringMatching(/110\d{5} bytes, and the limit is 8388608/),
        data: { error: 'request_too_large' },
      });
      await before;
      expect(await agent.run('echo $A')).toMatchObject({ output: 'kept\n' });
    },
  );
});

test('a malformed message gets an error, with its id if it shows one', async ({ box }) => {
  const server = box.spawn(['mcp']);
  const replies: { id: unknown; error?: { code: number } }[] = [];
  createInterface({ input: server.stdout ?? process.stdin }).on('line', (line) => replies.push(JSON.parse(line)));
  const [PARSE, INVALID] = [-32700, -32600];
  const cases: [string | Buffer, ...[unknown, number | undefined][]][] = [
    ['hello', [null, PARSE]],
    [Buffer.from([0xff, 0xfe, 0]), [null, PARSE]],
    ['{"jsonrpc":"2.0","id":1,"method":"tools/ca', [1, PARSE]],
    ['{"jsonrpc":"2.0","params":{"id":9,},"id":"two"}', ['two', PARSE]],
    ['{"id":3,"method":"ping"}', [3, INVALID]],
    ['{"jsonrpc":"2.0","id":4,"method":"tools/call","params":"x"}', [4, INVALID]],
    ['{"jsonrpc":"2.0","id":{},"method":"ping"}', [null, INVALID]],
    ['[{"jsonrpc":"2.0","id":5,"method":"ping"},{"jsonrpc":"2.0","id":6,"method":"ping"}]', [5, INVALID], [6, INVALID]],
    ['null', [null, INVALID]],
    ['{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"a reply"}}'],
    [' \r'],
    ['['.repeat(12e6), [null, INVALID]],
    ['\uFEFF{"jsonrpc":"2.0","id":7,"method":"ping"}\r', [7, undefined]],
  ];
  for (const [line] of cases) server.stdin?.write(Buffer.concat([Buffer.from(line), Buffer.from('\n')]));
  try {
    await expect
      .poll(() => replies.map(({ id, error }) => [id, error?.code]))
      .toEqual(cases.flatMap(([, ...answers]) => answers));
  } finally {
    server.stdin?.end();
  }
  expect(await once(server, 'exit')).toEqual([0, null]);
});
