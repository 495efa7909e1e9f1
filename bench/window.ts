import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { CdpSession } from '../src/browser/cdp.ts';
import { connectBrowser } from '../src/browser/connect.ts';
import { keyEvents } from '../src/browser/keys.ts';
import { processFacts } from '../src/process/system.ts';
import { ms, type Result, sideBySide, timed, within } from './measure.ts';
import { ROOT, type Scratch } from './scratch.ts';

const TABS = 5;
const BLOCKS_A_TAB = 6;
const IDLE_SECONDS = 20;

/** Resolves with the time from the next key press until the terminal's rows hold this text. */
const untilDrawn = (text: string) => `new Promise((resolve) => {
  let start;
  addEventListener('keydown', () => { start = performance.now(); }, { capture: true, once: true });
  const rows = document.querySelector('.xterm-rows');
  const observer = new MutationObserver(() => {
    if (!start || !rows.textContent.includes(${JSON.stringify(text)})) return;
    observer.disconnect();
    resolve(performance.now() - start);
  });
  observer.observe(rows, { childList: true, subtree: true, characterData: true });
})`;

async function evaluate(page: CdpSession, expression: string): Promise<unknown> {
  const { result, exceptionDetails } = await page.send('Runtime.evaluate', {
    expression,
    awaitPromise: true,
    returnByValue: true,
  });
  assert(!exceptionDetails, exceptionDetails?.exception?.description);
  return result.value;
}

async function timeKey(page: CdpSession, key: string, text: string): Promise<number> {
  await evaluate(page, `window.drawn = ${untilDrawn(text)}; 0`);
  for (const event of keyEvents(key)) await page.send('Input.dispatchKeyEvent', event);
  return Number(await evaluate(page, 'drawn'));
}

/** The window's page, and xterm.js alone with the same size and font, in one browser. The port is for this measurement only. */
async function twoTerminals(scratch: Scratch, scrollback: number): Promise<{ ours: CdpSession; bare: CdpSession }> {
  scratch.tiller('set', 'settings.json', 'browser.args', '["--remote-debugging-port=0"]');
  scratch.tiller('set', 'settings.json', 'terminal.scrollback', String(scrollback));
  scratch.tiller('open', '--headless');
  const profiles = join(scratch.tiller('where').trim(), 'data/windows');
  const [port] = readFileSync(join(profiles, readdirSync(profiles)[0] ?? '', 'DevToolsActivePort'), 'utf8').split('\n');
  const connection = await connectBrowser(`http://127.0.0.1:${port}`);
  const { browser } = connection;
  const attach = async (targetId = '') =>
    connection.session((await browser.send('Target.attachToTarget', { targetId, flatten: true })).sessionId);
  const ours = await attach(
    (await browser.send('Target.getTargets')).targetInfos.find(({ type }) => type === 'page')?.targetId,
  );

  const { cols, rows } = JSON.parse(scratch.tiller('state')).tabs[0].blocks[0];
  const options = { cols, rows, scrollback, fontFamily: 'Fira Code', fontSize: 13, lineHeight: 1.12 };
  const url = (path: string) => pathToFileURL(join(ROOT, path)).href;
  const page = join(scratch.home, 'bare.html');
  writeFileSync(
    page,
    `<link rel="stylesheet" href="${url('dist/ui/main.css')}"><script src="${url('node_modules/@xterm/xterm/lib/xterm.js')}"></script><body>`,
  );
  const bare = await attach(
    (
      await browser.send('Target.createTarget', {
        url: pathToFileURL(page).href,
        newWindow: true,
        width: 1280,
        height: 900,
      })
    ).targetId,
  );
  await bare.send('Emulation.setFocusEmulationEnabled', { enabled: true });
  while (!(await evaluate(bare, "document.readyState === 'complete' && 'Terminal' in window"))) await sleep(20);
  await evaluate(
    bare,
    `document.fonts.load('13px "Fira Code"').then(() => { window.xterm = new Terminal(${JSON.stringify(options)}); xterm.open(document.body); xterm.focus(); })`,
  );
  return { ours, bare };
}

async function drawing(scratch: Scratch, work: string, lines: number, scrollback: number): Promise<Result[]> {
  const { ours, bare } = await twoTerminals(scratch, scrollback);
  const line = (n: number) => `\x1b[32m✓\x1b[0m src/part-${n % 97}.test.ts \x1b[2m(${n} tests)\x1b[0m ${n % 500}ms\n`;
  const output = `${Array.from({ length: lines }, (_, n) => line(n)).join('')}THE-END\n`;
  writeFileSync(join(scratch.home, 'output'), output);
  // The terminal driver adds the carriage returns.
  await evaluate(
    bare,
    `window.bytes = new TextEncoder().encode(${JSON.stringify(output.replaceAll('\n', '\r\n'))});
    xterm.onData(() => { for (let at = 0; at < bytes.length; at += 131072) xterm.write(bytes.subarray(at, at + 131072)); }); 0`,
  );
  const times = await sideBySide(
    7,
    () => {
      scratch.tiller('send', 'clear\\n');
      scratch.tiller('send', 'cat output');
      assert.doesNotMatch(scratch.tiller('ui'), /THE-END/);
      return timeKey(ours, 'Enter', 'THE-END');
    },
    async () => {
      await evaluate(
        bare,
        "new Promise((done) => xterm.write('\\x1b[H\\x1b[2J\\x1b[3J', () => requestAnimationFrame(() => requestAnimationFrame(done))))",
      );
      return timeKey(bare, 'Enter', 'THE-END');
    },
  );
  return [within(`${work} (${(Buffer.byteLength(output) / 1e6).toFixed(1)} MB)`, 'xterm.js alone', times, 1.5)];
}

export const windowOutput = (scratch: Scratch) =>
  drawing(scratch, 'Output drawn in the window, 65,000 lines with none skipped', 65_000, 100_000);

export const windowFlood = (scratch: Scratch) =>
  drawing(scratch, 'The same for 500,000 lines, with the usual scrollback', 500_000, 10_000);

export async function windowEcho(scratch: Scratch): Promise<Result[]> {
  const { ours, bare } = await twoTerminals(scratch, 10_000);
  scratch.tiller('send', ': ');
  await evaluate(bare, 'xterm.onData((data) => xterm.write(data)); 0');
  const typist = (page: CdpSession) => {
    let count = 0;
    // The pause keeps the keys from falling in step with the frames.
    return () => sleep(20 + ((count * 7) % 17)).then(() => timeKey(page, 'z', 'z'.repeat(++count)));
  };
  const [time, floor] = await sideBySide(100, typist(ours), typist(bare));
  return [
    {
      work: "A key to bash's echo drawn",
      tiller: ms(time),
      beside: `xterm.js echoing by itself, ${ms(floor)}`,
      outcome: `${ms(time - floor)} more`,
      target: 'reported',
    },
  ];
}

export async function thirtyBlocks(scratch: Scratch): Promise<Result[]> {
  scratch.tiller('open', '--headless');
  for (let count = 0; count < TABS * BLOCKS_A_TAB; count++) {
    if (count > 0) scratch.tiller('do', count % BLOCKS_A_TAB === 0 ? 'tab.new' : 'view.open:terminal');
    scratch.tiller('send', 'seq 1 2000\\n');
  }
  await sleep(IDLE_SECONDS * 1000);
  const { pid } = JSON.parse(scratch.tiller('runtime', 'status', '--json'));
  const { hostPid } = JSON.parse(scratch.tiller('state'));
  const sample = async () => {
    const [runtime = [], window = []] = await processFacts.families([pid, hostPid]);
    return [runtime.slice(0, 1), window];
  };
  const before = await sample();
  await sleep(IDLE_SECONDS * 1000);
  const after = await sample();
  const proportionalKib = (process: number) =>
    Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${process}/smaps_rollup`, 'utf8'))?.[1]);
  const idle = ['the runtime', "the window's host and browser"].map((part, index): Result => {
    const spent = (family = after[index]) => (family ?? []).reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0);
    const load = (100 * (spent() - spent(before[index]))) / IDLE_SECONDS;
    const mib = (after[index] ?? []).reduce((sum, process) => sum + proportionalKib(process.pid), 0) / 1024;
    return {
      work: `Idle with 30 blocks: ${part}`,
      tiller: `${load.toFixed(1)}% of a core, ${mib.toFixed(0)} MiB`,
      beside: '',
      outcome: '',
      target: 'reported',
    };
  });
  const state = () => timed(() => assert.match(scratch.tiller('state'), /"id": 30/));
  const times = await sideBySide(60, state, () => timed(() => scratch.run(process.execPath, '-e', '0')));
  return [within('`tiller state` with 30 blocks', '`node -e 0`', times, 1.6), ...idle];
}
