// Faults that users have reported of other tools, and their kin.

import { readFileSync } from 'node:fs';
import { PNG } from 'pngjs';
import { describe, expect } from 'vitest';
import { NATIVE_PATHS, namesOf, test as ownTest, sharedTest as test } from '../support/lab.ts';
import { App, type Widget } from '../support/mobile/app.ts';
import { recording } from '../support/recordings.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import { finish } from '../support/sandbox.ts';
import { refsOf } from '../support/web.ts';

const FIELD = { testId: 'note' };
const UNTOUCHED = { ok: false, dispatched: false, ambiguous: false };

const button = (text: string, top: number, more: Partial<Widget> = {}): Widget => ({
  kind: 'button',
  text,
  box: [20, top, 380, top + 50],
  ...more,
});

function form(field: Partial<Widget> = {}, ...more: Widget[]) {
  return new App('com.example.form', [
    { kind: 'field', id: 'note', hint: 'Note', box: [20, 100, 380, 150], ...field },
    ...more,
  ]);
}

function list() {
  const rows = Array.from({ length: 40 }, (_, index) => button(`Row ${index + 1}`, 100 + index * 60));
  return new App('com.example.list', [
    { kind: 'list', id: 'rows', box: [0, 100, 400, 700], children: rows },
    button('Buy', 740),
  ]);
}

const SHELL_TEXTS = [
  `it's "quoted"`,
  'a; touch pwned',
  '$(id) `id` $HOME',
  '100%s sure %s',
  'a\\b & c|d > e #f ~ *',
  '-n',
  ' two  spaces ',
];
const WIDE_TEXTS = ['שלום!', '999感冒灵', 'naïve 📷'];

describe.each(Object.entries(NATIVE_PATHS))('on %s', (path, open) => {
  /** For what the drivers have no part in. */
  const once = releaseIf(path !== 'Android with the helper');

  test('text arrives as it was typed, or is refused before anything is typed', async ({ lab }) => {
    const { app, handset } = await open(lab, form());
    for (const text of SHELL_TEXTS) {
      const { ok, warnings } = await handset.type(FIELD, text);
      expect([ok, warnings, app.widget('note').value]).toEqual([true, undefined, text]);
    }
    for (const text of WIDE_TEXTS) {
      const [before, taps] = [app.widget('note').value, app.taps.length];
      const typed = await handset.type(FIELD, text);
      if (path.includes('stock')) {
        expect(typed).toMatchObject({
          ...UNTOUCHED,
          error: 'input_unsupported',
          message: expect.stringContaining('uia-runtime'),
        });
        expect([app.widget('note').value, app.taps.length]).toEqual([before, taps]);
      } else expect([typed.ok, app.widget('note').value]).toEqual([true, text]);
    }
    expect(await handset.type(FIELD, '')).toMatchObject({ ok: true });
    expect(app.widget('note').value).toBe('');
  });

  test('a field that garbles 57.57 fails the step', once, async ({ lab }) => {
    const { handset } = await open(lab, form({ onInput: (typed) => (typed === '57.57' ? '5.757' : typed) }));
    expect(await handset.type(FIELD, '57.57')).toMatchObject({
      error: 'input_mismatch',
      actual: '5.757',
      dispatched: true,
    });
  });

  test(
    'a reference from a screen that was left touches nothing',
    releaseIf(path.includes('stock')),
    async ({ lab }) => {
      const app = new App('com.example.two', [button('Delete all', 200)]);
      app.push({ name: '.Detail', widgets: [button('Share', 200)] });
      const { handset } = await open(lab, app);
      const [share] = refsOf(await handset.observe(), 'Share');
      expect(await handset.act({ action: 'back' })).toMatchObject({
        ok: true,
        summary: { changes: expect.anything() },
      });
      expect(await handset.tap(share)).toMatchObject({ ...UNTOUCHED, error: 'reobserve_required' });
      expect(app.taps).toEqual(path === 'iOS' ? ['Back'] : []);
    },
  );

  test('what lies under the keyboard is not tapped', releaseIf(path.includes('stock')), async ({ lab }) => {
    const { app, handset } = await open(lab, form({}, button('Profile', 740)));
    await handset.type(FIELD, 'hello');
    expect(await handset.tap({ text: 'Profile' })).toMatchObject({
      ...UNTOUCHED,
      message: expect.stringContaining('hideKeyboard'),
    });
    expect([app.keyboardTaps, app.taps.includes('Profile')]).toEqual([0, false]);
  });

  test(
    'a row that is off screen is not tapped, and a reference does not keep its old place',
    releaseIf(path !== 'iOS'),
    async ({ lab }) => {
      const { app, handset } = await open(lab, list());
      const [third] = refsOf(await handset.observe(), 'Row 3');
      expect(await handset.tap({ text: 'Row 30' })).toMatchObject({
        ...UNTOUCHED,
        message: expect.stringContaining('scroll'),
      });
      expect(await handset.act({ action: 'scroll', selector: { text: 'Row 30' } })).toMatchObject({ ok: true });
      expect(await handset.tap(third)).toMatchObject({ ...UNTOUCHED, error: 'reobserve_required' });
      await handset.tap({ text: 'Row 30' });
      expect(app.taps).toEqual(['Row 30']);
    },
  );

  test('hiding a keyboard that is not up does not leave the screen', once, async ({ lab }) => {
    const app = form();
    app.push({ name: '.Second', widgets: [button('Stay', 200)] });
    const { handset } = await open(lab, app);
    expect(await handset.act({ action: 'hideKeyboard' })).toMatchObject({
      ok: true,
      dispatched: false,
      wasVisible: false,
    });
    expect(app.screen.name).toBe('.Second');
  });

  test('a label with an invisible character is found, and a disabled button is refused', once, async ({ lab }) => {
    const { app, handset } = await open(
      lab,
      form({}, button('Ne\u200bxt', 200), button('Pay', 300, { enabled: false })),
    );
    expect(await handset.tap({ text: 'Next' })).toMatchObject({ ok: true });
    expect(await handset.tap({ text: 'Pay' })).toMatchObject({ ...UNTOUCHED, error: 'target_disabled' });
    expect(app.taps).toEqual(['Ne\u200bxt']);
  });

  test('a long press and a swipe reach their element', releaseIf(path === 'iOS'), async ({ lab }) => {
    const app = list();
    app.widget('Row 2').onLongPress = () => {};
    const { handset } = await open(lab, app);
    await handset.act({ action: 'longPress', selector: { text: 'Row 2' } });
    await handset.act({ action: 'swipe', selector: { text: 'Row 8' }, deltaY: -200 });
    expect([app.longPresses, app.taps]).toEqual([['Row 2'], []]);
    expect(app.widget('rows').scroll?.y).toBeGreaterThanOrEqual(100);
  });
});

test('a nested tree is walked to its leaves', async ({ lab, task, skip }) => {
  const { phone, handset } = await lab.android();
  phone.showCapture(recording({ task, skip }, 'android/appium-settings-top.xml'));
  expect(namesOf(await handset.observe())).toEqual(expect.arrayContaining(['Battery', 'Display', 'Sound', 'Location']));
  expect((await handset.call('tree')).nodes.length).toBeGreaterThan(50);
});

test("a foldable's warning is not a part of its screenshot", async ({ lab }) => {
  const { phone, handset } = await lab.android();
  phone.screenshotNoise = true;
  const { path, width, foreground } = await handset.call('screenshot');
  expect([PNG.sync.read(readFileSync(path)).width, width, foreground.status]).toEqual([800, 800, 'match']);
});

test('a screenshot of several MiB comes as a path', RELEASE, async ({ lab }) => {
  const { wda, handset } = await lab.ios();
  wda.largeScreenshot = true;
  const envelope = await handset.bridge.envelope('ios-screenshot', handset.target);
  expect(readFileSync(envelope.value.path).length).toBeGreaterThan(1_048_576);
  expect(JSON.stringify(envelope).length).toBeLessThan(2000);
});

ownTest(
  "a tree of the system's bars alone is asked for again, and an idle helper lets other tools in",
  async ({ lab, box }) => {
    box.settings({ apps: { helperIdleSeconds: 1 } });
    const { phone, handset } = await lab.android();
    const bars =
      '<hierarchy width="800" height="1600"><node package="com.android.systemui" class="android.widget.TextView" text="12:00" bounds="[0,0][800,48]"/></hierarchy>';
    phone.intercept('GET /source', { body: { value: bars } });
    expect(namesOf(await handset.observe())).toContain('Sign in to Shop');

    await expect.poll(() => phone.helperRunning).toBe(false);
    expect((await (await lab.adb()).adb('shell', 'uiautomator', 'dump')).stdout).toContain('dumped to');
    expect(await handset.type({ testId: 'email' }, '你好')).toMatchObject({ ok: true });
  },
);

test('standard output carries only the protocol, whatever the device says', async ({ lab, box }) => {
  const { phone, handset } = await lab.android(undefined, { helperInstalled: false });
  phone.intercept(/^input/, { stdout: '<hierarchy/>\njava.lang.NullPointerException\n\tat noise\n' });
  const server = box.spawn(['mcp']);
  const finished = finish(server);
  const send = (id: number, method: string, params: object) =>
    server.stdin?.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
  send(0, 'initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  });
  for (const [index, command] of ['uia-tree', 'logcat', 'keyevent'].entries())
    send(index + 1, 'tools/call', { name: 'run', arguments: { command, arguments: handset.target, extract: null } });
  let lines = 0;
  server.stdout?.on('data', (text: string) => {
    lines += text.split('\n').length - 1;
    if (lines >= 4) server.stdin?.end();
  });
  const { stdout } = await finished;
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).id)
      .sort(),
  ).toEqual([0, 1, 2, 3]);
});

test('an error that is printed with exit 0 is an error', async ({ lab }) => {
  const { phone, handset } = await lab.android(undefined, { helperInstalled: false });
  phone.intercept('am start', {
    stdout: 'Starting: Intent { }\nError type 3\nError: Activity class {a/b} does not exist.\n',
  });
  expect(await handset.attempt('launch-activity', { activity: '.Gone' })).toMatchObject({
    error: 'launch_failed',
    message: expect.stringContaining('does not exist'),
  });
  phone.intercept('pm clear', { stdout: 'Failed\n' });
  expect(await handset.attempt('clear-app-data')).toMatchObject({ error: 'clear_app_data_failed' });
  phone.intercept('input tap', {
    stderr:
      'java.lang.SecurityException: Injecting input events requires INJECT_EVENTS\n\tat com.android.Foo(Foo.java:1)\n',
  });
  const refused = await handset.tap({ text: 'Sign in' });
  expect(refused).toMatchObject({ ok: false, ambiguous: false, message: expect.stringContaining('Security settings') });
  expect(refused.message).not.toContain('Foo.java');
  phone.intercept('pm grant', {});
  expect(await handset.attempt('permission-grant', { permission: 'android.permission.CAMERA' })).toMatchObject({
    error: 'permission_change_denied',
  });
});

test('a failed dump never yields the previous screen', async ({ lab }) => {
  const { app, phone, handset } = await lab.android(undefined, { helperInstalled: false });
  const [signIn] = refsOf(await handset.observe(), 'Sign in');
  const mend = phone.intercept('uiautomator dump', { stderr: 'ERROR: could not get idle state.\n', always: true });
  const failure = { error: 'observation_unavailable', message: expect.stringContaining('never rests') };
  expect(await handset.attempt('tree')).toMatchObject(failure);
  expect(await handset.tap(signIn)).toMatchObject({ ...UNTOUCHED, ...failure });
  mend();
  expect(await handset.tap(signIn)).toMatchObject({ error: 'reobserve_required' });
  expect(app.taps).toEqual([]);
  expect([...phone.files.keys()].filter((path) => path.endsWith('.xml'))).toEqual([]);
});

test('a password goes into no field that took the focus from it, and into no error or raw tree', async ({ lab }) => {
  const { app, phone, handset } = await lab.android();
  const secret = 'Hunter2 x9!q';
  const stealFocus = (line: string) => line === 'POST /elements' && Boolean(void app.focusOn(app.widget('email')));
  const mend = phone.intercept(stealFocus, {});
  expect(await handset.type({ testId: 'password' }, secret)).toMatchObject({ error: 'target_not_focusable' });
  expect(app.widget('email').value ?? '').toBe('');
  mend();

  const value = { error: 'invalid element state', message: `Cannot set the element to '${secret}'.` };
  phone.intercept('/value', { status: 400, body: { value } });
  const refused = await handset.type({ testId: 'password' }, secret);
  expect([refused.error, JSON.stringify(refused).includes(secret)]).toEqual(['device_refused', false]);

  phone.showCapture(`<hierarchy><node hint="a>b" text="${secret}" password="true" bounds="[0,0][9,9]"/></hierarchy>`);
  expect(await handset.call('uia-tree')).toContain('hint="a>b" text="" password');
});

test('the keyboard and the focus of the last "not responding" are not taken for the present ones', async ({ lab }) => {
  const { phone, handset } = await lab.android();
  const state = (title: string, visible: boolean) =>
    `Display: mDisplayId=0\n mCurrentFocus=Window{1 u0 ${title}}\n mFocusedApp=ActivityRecord{2 u0 com.example.shop/.Main t1}\n type=ime frame=[0,1000][800,1600] visible=${visible}\n`;
  const stdout = `${state('a.b/.Old', true)}WINDOW MANAGER POLICY STATE\n${state('Application Not Responding: com.example.shop', false)}`;
  phone.intercept('dumpsys window', { stdout, always: true });
  expect(await handset.call('hide-keyboard')).toMatchObject({ dispatched: false, wasVisible: false });
  expect((await handset.observe()).foreground).toMatchObject({
    status: 'mismatch',
    actual: { packageName: 'android' },
  });
});

test('a toast is on screen, though it has no place', async ({ lab }) => {
  const { phone, handset } = await lab.android();
  const toast = '<android.widget.Toast class="android.widget.Toast" text="Saved" displayed="true"/>';
  phone.showCapture((await handset.call('uia-tree')).replace('</hierarchy>', `${toast}</hierarchy>`));
  expect((await handset.observe()).nodes).toContainEqual({
    nodeRef: expect.any(String),
    role: 'status',
    text: 'Saved',
  });
  expect(await handset.call('wait-text', { targetText: 'Saved' })).toMatchObject({ matched: true });
});

test('a helper that answers, and can no longer read, is started again', async ({ lab }) => {
  const { phone, handset } = await lab.android();
  await handset.observe();
  const value = { error: 'unknown error', message: 'java.lang.IllegalStateException: UiAutomation not connected!' };
  phone.intercept('GET /source', { status: 500, body: { value } });
  expect(namesOf(await handset.observe())).toContain('Sign in');
  expect(phone.commands.filter(([, verb]) => verb === 'instrument')).toHaveLength(2);
});

test('a point beside the screen, and the log of an app that is not there, are no plain success', async ({ lab }) => {
  const { handset } = await lab.android();
  expect((await handset.call('tap', { tapX: 5000, tapY: 5 })).warnings).toMatchObject([
    { code: 'point_outside_screen' },
  ]);
  expect(await handset.attempt('logs', { packageName: 'com.example.typo' })).toMatchObject({
    error: 'app_not_installed',
  });
});
