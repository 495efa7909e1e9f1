import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Ledger, type Told } from '../../soak/ledger.ts';
import { judgeLevels, type Sample } from '../../soak/level.ts';
import { OrphanWatch, ownerless } from '../../soak/orphans.ts';
import { type Marked, MarkedProcesses } from '../../soak/processes.ts';
import { scratchFolder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';

function faultsOf(use: (ledger: Ledger) => void): string[] {
  const ledger = new Ledger();
  use(ledger);
  return ledger.faults.map(({ fault }) => fault);
}

describe("the soak's ledger", () => {
  test.each<[Told | undefined, number, string[]]>([
    ['done', 1, []],
    ['done', 0, ['lost']],
    ['done', 2, ['twice']],
    ['unknown', 0, []],
    ['unknown', 1, []],
    ['unknown', 2, ['twice']],
    ['refused', 0, []],
    ['refused', 1, ['twice']],
    [undefined, 1, ['twice']],
  ])('judges a request told as %s that ran %i times', (told, times, expected) => {
    const faults = faultsOf((ledger) => {
      if (told) ledger.told('token', told);
      ledger.settleEffects(Array(times).fill('token'));
    });
    expect(faults).toEqual(expected);
  });

  test.each([
    [['a', 'b', 'unacknowledged'], []],
    [['a'], ['lost']],
    [['a', 'b', 'a'], ['twice']],
  ])('holds the records %j against a and b', (readBack, expected) => {
    expect(faultsOf((ledger) => ledger.settleRecords('a store', ['a', 'b'], readBack))).toEqual(expected);
  });

  test.each([
    ['shell1', 's1', []],
    ['shell12', 's1', ['misrouted']],
    ['shell1', 's2', ['misrouted']],
  ])("judges a reply for shell1 in s1 that has %s's token and is of %s", (owner, session_id, expected) => {
    const faults = faultsOf((ledger) => {
      ledger.matchReply('shell1', { session_id, output: `$ echo\n${ledger.token(owner)}\n` }, { session_id: 's1' });
    });
    expect(faults).toEqual(expected);
  });
});

test('an orphan is what descends from neither a client nor the newest runtime, for longer than the grace', () => {
  const marked = (pid: number, parent: number, command: string): Marked => ({
    pid,
    parent,
    command,
    started: `${pid}`,
  });
  const processes = [
    marked(10, 2, 'node tiller.cjs mcp'),
    marked(11, 1, 'node /dist/runtime.cjs config'),
    marked(12, 1, 'node /dist/runtime.cjs config'),
    marked(13, 12, 'bash'),
    marked(14, 13, 'sleep 1'),
    marked(15, 1, 'sleep 2'),
  ];
  const suspects = ownerless(processes, 2);
  expect(suspects.map(({ pid }) => pid)).toEqual([11, 15]);

  const [ledger, ended] = [new Ledger(), [] as number[]];
  const watch = new OrphanWatch(ledger, (pid) => ended.push(pid));
  watch.look(suspects, 0);
  watch.look(suspects.slice(1), 10_000);
  expect(ended).toEqual([]);
  watch.look(suspects, 30_000);
  expect([ledger.count('orphan'), ended]).toEqual([1, [15]]);
});

test.each<keyof Sample>(['memoryMib', 'descriptors', 'diskMib', 'historyMib'])(
  'a steady rise in %s is not level',
  (field) => {
    const samples = Array.from(
      { length: 60 },
      (_, at): Sample => ({ calls: at * 500, memoryMib: 100, descriptors: 200, diskMib: 10, historyMib: 5 }),
    );
    const rising = samples.map((sample, at) => ({ ...sample, [field]: sample[field] + at }));
    const uneven = (of: Sample[]) => judgeLevels(of)?.filter(({ isLevel }) => !isLevel).length;
    expect([uneven(samples), uneven(rising)]).toEqual([0, 1]);
  },
);

test('the soak kills only a process that carries its mark', async (context) => {
  needs(context, 'linux');
  const [mark, otherMark] = [scratchFolder(), scratchFolder()];
  const child = spawn('cat', { env: { PATH: process.env.PATH, SOAK_RUN: mark } });
  onTestFinished(() => void child.stdin.end());
  // At `spawn`, the kernel may not have laid out its environment yet.
  child.stdin.write('ready');
  await once(child.stdout, 'data');
  const killBy = (run: string) => new MarkedProcesses(`SOAK_RUN=${run}`, run).kill(Number(child.pid));
  expect([killBy(otherMark), killBy(mark)]).toEqual([false, true]);
  expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
});
