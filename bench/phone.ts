import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { ASK_WINDOWS } from '../src/providers/android/windows.ts';
import { AdbServer } from '../test/support/mobile/adb-server.ts';
import { App, type Widget } from '../test/support/mobile/app.ts';
import { Phone } from '../test/support/mobile/phone.ts';
import { median, ms, type Result, repeat, within } from './measure.ts';
import { type Scratch, TILLER } from './scratch.ts';

const ROUNDS = 5;
const TAPS_A_ROUND = 20;
const MAX_ROUND_TRIPS = 4;

/** A list of 30 rows under a button that counts its taps. */
function counter(): App {
  const count: Widget = { kind: 'text', text: 'Count: 0', box: [20, 40, 380, 90] };
  const onTap = () => {
    count.text = `Count: ${app.taps.length}`;
  };
  const rows = Array.from({ length: 30 }, (_, row): Widget => {
    return { kind: 'button', text: `Row ${row}`, box: [20, 170 + row * 20, 380, 190 + row * 20] };
  });
  const app: App = new App('com.example.counter', [
    count,
    { kind: 'button', text: 'Add one', box: [20, 100, 380, 150], onTap },
    { kind: 'list', box: [0, 170, 400, 780], children: rows },
  ]);
  return app;
}

/** Changes when one of these processes starts another: a live child is listed, and an ended one has left its page faults. */
function offspring(pids: number[]): string {
  const of = (pid: number) => [
    readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ')[8],
    ...readdirSync(`/proc/${pid}/task`).map((task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8')),
  ];
  return pids.flatMap(of).filter(Boolean).join();
}

export async function phoneTap(scratch: Scratch): Promise<Result[]> {
  const app = counter();
  const adb = await AdbServer.start(scratch.home);
  const phone = await Phone.start({ apps: [app], helperInstalled: true });
  // The runtime goes first, or its host could start another adb server.
  scratch.afterwards(() => scratch.tiller('runtime', 'stop'));
  scratch.afterwards(() => Promise.all([phone.close(), adb.close()]));
  await adb.plug(phone);
  phone.launch(app.id);
  Object.assign(scratch.env, adb.env);

  const client = await scratch.connect(TILLER, 'mcp');
  const run = async (command: string, args: object) => {
    const request = { command, arguments: { serial: phone.serial, ...args }, extract: null };
    const { content, isError } = await client.callTool({ name: 'run', arguments: request });
    assert(content[0]?.type === 'text' && !isError, JSON.stringify(content));
    return JSON.parse(content[0].text).value;
  };
  const counted = (tap: () => Promise<string>) => async () => {
    const expected = `"Count: ${app.taps.length + 1}"`;
    assert((await tap()).includes(expected));
  };
  const tiller = counted(async () => JSON.stringify(await run('tap-native', { selector: { text: 'Add one' } })));
  const viaAdb = async (...words: string[]) => (await adb.adb('-s', phone.serial, ...words)).stdout;
  const dump = () => viaAdb('exec-out', 'uiautomator', 'dump', '/dev/tty');
  // The steps that Tiller takes: find the button, tap it, read the screen, and ask what is in front.
  const command = counted(async () => {
    const [, left, top] = /text="Add one"[^>]* bounds="\[(\d+),(\d+)/.exec(await dump()) ?? [];
    await viaAdb('shell', 'input', 'tap', String(Number(left) + 9), String(Number(top) + 9));
    const screen = await dump();
    assert((await viaAdb('shell', ASK_WINDOWS)).includes(app.id));
    return screen;
  });

  const times = { helper: [] as number[], stock: [] as number[], command: [] as number[] };
  const roundTrips: number[] = [];
  const withRoundTrips = async () => {
    const before = phone.roundTrips;
    await tiller();
    roundTrips.push(phone.roundTrips - before);
  };
  // The helper and `uiautomator dump` can't run together, so they take turns by rounds.
  for (let round = 0; round < ROUNDS; round++) {
    await run('uia-runtime', { operation: 'start' });
    await tiller();
    const { hostPids } = await run('device-ownership', { operation: 'status' });
    const runtime = JSON.parse(scratch.tiller('--json', 'runtime', 'status')).pid;
    const pids = [...hostPids, runtime, Object(client.transport).pid];
    const before = offspring(pids);
    times.helper.push(...(await repeat(TAPS_A_ROUND, withRoundTrips)));
    await run('uia-runtime', { operation: 'stop' });
    times.stock.push(...(await repeat(TAPS_A_ROUND, tiller)));
    assert.equal(offspring(pids), before, 'A tap started a process.');
    times.command.push(...(await repeat(TAPS_A_ROUND, command)));
  }

  const [peer, most] = [median(times.command), Math.max(...roundTrips)];
  const fast = within('Android: tap and fresh observation', 'the `adb` command', [median(times.helper), peer], 0.5);
  return [
    {
      ...fast,
      tiller: `${fast.tiller}, ${most} round trips, no process`,
      target: `${fast.target}, ${MAX_ROUND_TRIPS} round trips`,
      met: fast.met && most <= MAX_ROUND_TRIPS,
    },
    {
      work: 'The same with the stock tools alone',
      tiller: `${ms(median(times.stock))}, no process`,
      beside: fast.beside,
      outcome: `${(median(times.stock) / peer).toFixed(2)}x its time`,
      target: 'reported',
    },
  ];
}
