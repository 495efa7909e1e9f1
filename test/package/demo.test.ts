import type { ChildProcess } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { locateBrowser } from '../../src/browser/locate.ts';
import { quietly } from '../../src/core/files.ts';
import { startDisplay } from '../support/display.ts';
import { needs } from '../support/needs.ts';
import { Person } from '../support/person.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import { finish, ROOT, type Sandbox, test } from '../support/sandbox.ts';

function temporaryFolder(box: Sandbox): { TMPDIR: string } {
  mkdirSync(box.path('t'), { recursive: true });
  return { TMPDIR: box.path('t') };
}

const startDemo = (box: Sandbox, ...args: string[]) => box.spawn(['demo', ...args], temporaryFolder(box));

/** Whatever the demo starts inherits its temporary folder, or is given a path in it. */
function processesOf(box: Sandbox): string[] {
  const read = (pid: string, file: string) => quietly(() => readFileSync(`/proc/${pid}/${file}`, 'utf8')) ?? '';
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid) && (read(pid, 'environ') + read(pid, 'cmdline')).includes(box.path('t')))
    .map((pid) => read(pid, 'cmdline'));
}

const foldersOfDemos = (box: Sandbox) => readdirSync(box.path('t')).filter((name) => name.startsWith('tiller-demo-'));

async function reaches(demo: ChildProcess, step: number): Promise<void> {
  let printed = '';
  demo.stdout?.on('data', (text) => {
    printed += text;
  });
  await expect.poll(() => printed, { timeout: 60_000 }).toContain(`[${step}/8]`);
}

test.beforeEach(({ task, skip }) => needs({ task, skip }, 'chromium', 'linux'));

test("the check catches the bug, the fix is verified, and nothing of the person's is touched", async ({ box }) => {
  const browser = box.write(
    'browser',
    `#!/bin/sh\necho "$@" >> "$HOME/flags"\nexec "${locateBrowser(undefined, box.env)}" "$@"\n`,
    0o755,
  );
  const settings = { browser: { path: browser, args: ['--lang=en-GB'] }, terminal: { shell: '/no/such/shell' } };
  box.write('config/settings.json', `// Mine\n${JSON.stringify(settings)}`);
  box.write('.bashrc', 'touch "$HOME/dotfile-ran"');

  const { code, stdout, stderr } = await finish(startDemo(box, '--json'));
  expect(stderr).toMatch(/\[1\/8\].*refuted.*mugs is 11.*\$180\.00.*Number\(quantity\).*\[8\/8\]/s);
  const result = JSON.parse(stdout);
  expect({ code, ...result }).toMatchObject({
    code: 0,
    ok: true,
    status: 'completed',
    proof: 'verified',
    headless: true,
  });
  expect(readFileSync(result.report, 'utf8')).toMatch(
    /Proof: verified.*failed → passed.*passed: The total is \$72\.00.*Output at the start.*mugs is 11.*node fix\.js/s,
  );
  expect(readFileSync(result.evidence, 'utf8')).toContain('The number of mugs is 2');
  for (const picture of [result.screenshot, result.screenshot_before])
    expect(readFileSync(picture).toString('latin1', 1, 4)).toBe('PNG');
  expect(readdirSync(dirname(result.report))).toEqual(['evidence', 'report.md', 'window-before.png', 'window.png']);

  expect(box.read('flags')).toContain('--lang=en-GB');
  expect(readdirSync(box.config)).toEqual(['settings.json']);
  expect(['dotfile-ran', '.bash_history'].filter((file) => existsSync(box.path(file)))).toEqual([]);
  expect(readFileSync(join(ROOT, 'examples/shop/server.js'), 'utf8')).not.toContain('Number(quantity)');
  await expect.poll(() => processesOf(box)).toEqual([]);
});

test('with a display, the window stays until Enter', RELEASE, async ({ box, task, skip }) => {
  needs({ task, skip }, 'Xvfb');
  const DISPLAY = await startDisplay();
  const person = new Person(box, [...box.tiller, 'demo'], { DISPLAY, ...temporaryFolder(box) });
  await expect.poll(() => person.screen, { timeout: 80_000 }).toMatch(/proof verified.*report\.md.*Press Enter/s);
  expect(processesOf(box).join()).toContain('--app=');
  person.type('\r');
  expect(await person.exited).toBe(0);
  await expect.poll(() => processesOf(box)).toEqual([]);
});

test('with a display that has gone, it runs headless', RELEASE, async ({ box }) => {
  const demo = box.spawn(['demo', '--json'], { ...temporaryFolder(box), DISPLAY: box.path('gone:0') });
  expect(JSON.parse((await finish(demo)).stdout)).toMatchObject({ ok: true, proof: 'verified', headless: true });
});

for (const [row, moment] of [/scratch copy/, /\[5\/8\]/].entries())
  test(`Ctrl+C at ${moment} leaves no process and no folder`, releaseIf(row > 0), async ({ box }) => {
    const person = new Person(box, [...box.tiller, 'demo'], temporaryFolder(box));
    // On a busy machine, five steps can outlast one wait.
    if (row > 0) for (const step of [2, 3, 4]) await person.sees(RegExp(`\\[${step}/8\\]`));
    await person.sees(moment);
    person.type('\x03');
    expect(await person.exited).toBe(130);
    await expect.poll(() => processesOf(box)).toEqual([]);
    expect(foldersOfDemos(box)).toEqual([]);
  });

test('a demo that is killed leaves no process', RELEASE, async ({ box }) => {
  const demo = startDemo(box);
  await reaches(demo, 5);
  demo.kill('SIGKILL');
  await expect.poll(() => processesOf(box)).toEqual([]);
});

test("without its browser it says so, and names the person's own settings file", async ({ box }) => {
  // The demo must read the file as the runtime does: in UTF-16, with a trailing comma, and with a group repeated.
  const settings = `\uFEFF{"browser": {"path": ${JSON.stringify(box.path('no-browser'))}}, "browser": {"args": []},}`;
  writeFileSync(box.write('config/settings.json', ''), settings, 'utf16le');
  const { code, stderr } = await finish(startDemo(box));
  expect(code).toBe(1);
  expect(stderr).toMatch(/no-browser, which is not an executable file.*browser_not_found/s);
  expect(stderr).toContain(join(box.config, 'settings.json'));
  await expect.poll(() => processesOf(box)).toEqual([]);
});

test('a fix that mends nothing fails the demo', RELEASE, async ({ box }) => {
  for (const folder of ['dist', 'examples'])
    cpSync(join(ROOT, folder), box.path(`copy/${folder}`), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), box.path('copy/node_modules'));
  box.write('copy/examples/shop/fix.js', '');
  box.tiller = [process.execPath, box.path('copy/dist/tiller.cjs')];
  const { code, stdout } = await finish(startDemo(box, '--json'));
  const failure = JSON.parse(stdout);
  expect({ code, ...failure }).toMatchObject({ code: 1, ok: false, error: 'demo_failed' });
  expect(failure.message).toMatch(/Expected a verified goal.*mugs is 11/);
  expect(existsSync(failure.log)).toBe(true);
  await expect.poll(() => processesOf(box)).toEqual([]);
});
