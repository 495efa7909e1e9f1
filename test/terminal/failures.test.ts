import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { MASK } from '../../src/core/redaction/index.ts';
import { cursorOf } from '../support/agent.ts';
import { type Need, needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { FAKE_KEY } from '../support/shop.ts';
import { numbers } from '../support/text.ts';
import { test } from './fixtures.ts';

const BIN = join(import.meta.dirname, '../../node_modules/.bin');

const javascript = (from: string, count: number) => `import { test } from '${from}';
import assert from 'node:assert';
for (let n = 0; n < ${count}; n++) {
  test('handles error ' + n + ' without failing', () => {});
  if (n === ${count / 2}) test('adds the tax', () => assert.equal(11, 12, 'the tax is missing'));
}`;

const PYTEST = `import pytest
@pytest.mark.parametrize("n", range(300))
def test_error_is_no_failure(n): pass
def test_adds_the_tax():
    print("noise\\n" * 5, *range(2000), sep="\\n")
    assert 11 == 12, "the tax is missing"`;

const UNITTEST = `import unittest
class Cart(unittest.TestCase):
    def test_adds_the_tax(self): self.assertEqual(11, 12, "the tax is missing")
for n in range(2000): setattr(Cart, f"test_error_{n}", lambda self: None)`;

interface Run {
  name: string;
  files: Record<string, string>;
  command: string;
  wanted: string[];
  need?: Need;
  isRepeat?: boolean;
}

const TAX = ['adds the tax', 'the tax is missing', 'cart.test.mjs:5'];
const RUNS: Run[] = [
  {
    name: 'node:test with TAP',
    files: { 'cart.test.mjs': javascript('node:test', 4000) },
    command: 'node --test-reporter=tap cart.test.mjs',
    wanted: TAX,
  },
  {
    name: 'node:test',
    files: { 'cart.test.mjs': javascript('node:test', 20_000) },
    command: 'node --test',
    wanted: TAX,
    isRepeat: true,
  },
  {
    name: 'vitest',
    files: { 'cart.test.mjs': javascript('vitest', 1000) },
    command: `${BIN}/vitest run --reporter=verbose; seq 999`,
    wanted: TAX,
    isRepeat: true,
  },
  {
    name: 'pytest',
    files: { 'test_cart.py': PYTEST },
    command: 'pytest -v',
    wanted: ['test_adds_the_tax', 'the tax is missing', 'test_cart.py:6'],
    need: 'pytest',
  },
  {
    name: 'unittest',
    files: { 'test_cart.py': UNITTEST },
    command: 'python3 -m unittest -v; seq 999',
    wanted: ['test_adds_the_tax', 'the tax is missing', 'test_cart.py", line 3'],
    need: 'python3',
  },
  {
    name: 'tsc under make',
    files: {
      'cart.ts': "const tax: number = 'none';",
      Makefile: `all:\n\t@seq 9999\n\t-${BIN}/tsc --noEmit cart.ts\n\t@seq 9999`,
    },
    command: 'make',
    wanted: ['TS2322', 'not assignable', 'cart.ts:1:7'],
    need: 'make',
    isRepeat: true,
  },
  {
    name: 'gcc',
    files: { 'cart.c': 'int main(void) { return tax; }' },
    command: 'seq 9999; gcc -c cart.c; seq 9999',
    wanted: ['undeclared', 'cart.c:1:25'],
    need: 'gcc',
  },
  {
    name: 'dart',
    files: { 'cart.dart': "void main() { throw StateError('the tax is missing'); }" },
    command: 'seq 9999; CI=true dart --disable-dart-dev cart.dart; seq 9999',
    wanted: ['the tax is missing', 'cart.dart:1'],
    need: 'dart',
    isRepeat: true,
  },
];

describe('one call of under 4 KB has the name, the message and the place of the one failure', () => {
  for (const { name, files, command, wanted, need, isRepeat } of RUNS) {
    test(`of ${name}`, isRepeat ? RELEASE : {}, async ({ box, agent, task, skip }) => {
      if (need) needs({ task, skip }, need);
      for (const [file, text] of Object.entries(files)) box.write(`shop/${file}`, `${text}\n`);
      const reply = await agent.run(`cd ~/shop; ${command}`, { until_done: true });
      expect(reply).toMatchObject({ done: true, has_more: true });
      expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThan(4000);
      const shown = [...reply.highlights.map(({ text }: { text: string }) => text), reply.tail].join('');
      for (const part of wanted) expect(shown).toContain(part);
    });
  }
});

describe('a cut reply', () => {
  const FAILING = "seq 30000; echo 'not ok 7 - tax'; seq 30000";

  test('has a head that reads on exactly, and highlights that lead to their lines', async ({ agent }) => {
    const session = await agent.open();
    const reply = await session.run(FAILING);
    const [{ text, ...place }] = reply.highlights;
    expect(text).toMatch(/^not ok 7 - tax\n/);
    expect((await session.read(place)).output.slice(0, text.length)).toBe(text);
    const next = await session.read(cursorOf(reply));
    expect(next.output.length).toBeGreaterThan(16_000);
    expect(next).not.toHaveProperty('highlights');
    const rest = await session.readAll({ ...cursorOf(next), command_id: reply.command_id });
    expect(reply.output + next.output + rest).toBe(`${numbers(30000)}not ok 7 - tax\n${numbers(30000)}`);
  });

  test('fills a max_bytes that was given, and keeps its highlights inside it', async ({ agent }) => {
    const { output, highlights, tail } = await agent.run(FAILING, { max_bytes: 30_000 });
    expect(highlights[0].text).toContain('not ok 7');
    expect(output.length).toBeGreaterThan(25_000);
    expect(output.length + JSON.stringify(highlights).length + tail.length).toBeLessThanOrEqual(30_000);
  });

  test('folds identical lines, which a read by cursor still gives', async ({ agent }) => {
    const session = await agent.open();
    const reply = await session.run('echo start; yes again | head -n 30000; echo end');
    expect(reply).toMatchObject({
      output: 'start\nagain\nagain\n',
      tail: 'start\nagain\n[repeated 29999 more times]\nend\n',
    });
    const rest = await session.readAll({ ...cursorOf(reply), command_id: reply.command_id });
    expect(reply.output + rest).toBe(`start\n${'again\n'.repeat(30000)}end\n`);
  });

  test('is a full page where the output is short enough to read through and has no failure', async ({ agent }) => {
    const { output, tail } = await agent.run('seq 6000');
    expect(output.length).toBeGreaterThan(10_000);
    expect(tail).toMatch(/\n6000\n$/);
  });

  test('is a full page for a file that mentions an error, unless the command failed', async ({ box, agent }) => {
    box.write('schema.ts', `${numbers(4000)}  error: z.string(),\n${numbers(2000)}`);
    expect((await agent.run('cat ~/schema.ts')).output.length).toBeGreaterThan(10_000);
    expect((await agent.run('cat ~/schema.ts; false')).output.length).toBeLessThan(1000);
    expect((await agent.run('seq 4000; echo not ok 1; seq 2000')).output.length).toBeLessThan(1000);
  });

  test('of a plain read has highlights too, inside the page', async ({ agent }) => {
    const session = await agent.open();
    const { command_id } = await session.run(FAILING);
    const { output, highlights } = await session.read({ command_id });
    expect(highlights[0].text).toContain('not ok 7');
    expect(output.length).toBeGreaterThan(15_000);
    expect(output.length + JSON.stringify(highlights).length).toBeLessThanOrEqual(16_384);
  });

  test('masks a key in its highlights', async ({ box, agent }) => {
    box.write('log', `${numbers(9000)}not ok 1 - ${FAKE_KEY}\nok\n${numbers(9000)}`);
    expect((await agent.run('cat ~/log')).highlights).toMatchObject([{ text: `not ok 1 - ${MASK}\n` }]);
  });

  test('is only made of output that has no room', async ({ agent }) => {
    const reply = await agent.run('echo not ok; seq 3000');
    expect(reply).toMatchObject({ output: `not ok\n${numbers(3000)}`, has_more: false });
    expect(reply).not.toHaveProperty('highlights');
  });
});
