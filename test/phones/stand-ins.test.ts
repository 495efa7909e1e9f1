// @module-tag release
import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { PNG } from 'pngjs';
import { expect, type TestContext, test } from 'vitest';
import { AdbServer } from '../support/mobile/adb-server.ts';
import { LOGIN_PAGE, loginApp } from '../support/mobile/app.ts';
import { HELPER_APKS, Phone, type PhoneOptions } from '../support/mobile/phone.ts';
import { Wda } from '../support/mobile/wda.ts';
import { needs } from '../support/needs.ts';

const SHOP = 'com.example.shop';
const HELPER = 'io.appium.uiautomator2.server';

async function plugged(context: TestContext, options: Partial<PhoneOptions> = {}) {
  needs(context, 'adb', 'mksh');
  const home = mkdtempSync(join(tmpdir(), 'tiller test-'));
  const app = loginApp();
  const [server, phone] = await Promise.all([AdbServer.start(home), Phone.start({ apps: [app], ...options })]);
  context.onTestFinished(async () => {
    await Promise.all([server.close(), phone.close()]);
    rmSync(home, { recursive: true });
  });
  await server.plug(phone);
  const sh = async (line: string) => (await server.adb('shell', line)).stdout;
  const forward = async (to: string) => `http://127.0.0.1:${(await server.adb('forward', 'tcp:0', to)).stdout.trim()}`;
  return { app, server, phone, sh, forward };
}

async function ask(url: string, body?: object) {
  const response = await fetch(url, body && { method: 'POST', body: JSON.stringify(body) });
  return JSON.parse(await response.text());
}

test('the real adb signs in on the phone', async (context) => {
  const { app, server, phone, sh } = await plugged(context);
  const screen = () => sh('uiautomator dump /sdcard/a.xml >/dev/null && cat /sdcard/a.xml; rm -f /sdcard/a.xml');
  expect(await sh(`am start -W -n ${SHOP}/.MainActivity`)).toContain('LaunchState: COLD');
  await sh('input tap 400 350; input text ada@example.com; input tap 400 490; input text s3cret%spass');
  expect(await sh('dumpsys window | grep type=ime')).toContain('visible=true');
  await sh('input tap 400 1200; input tap 400 630; input swipe 400 1400 400 400 300');
  expect([app.taps, app.keyboardTaps]).toEqual([['email', 'password', 'Sign in'], 1]);
  expect((await screen()).match(/Item \d+/g)?.[0]).toBe('Item 10');
  expect(PNG.sync.read((await server.adb('exec-out', 'screencap', '-p')).bytes).height).toBe(1600);
  expect(await server.adb('shell', `input text 'é "$x"\n' ''`)).toMatchObject({
    code: 255,
    stderr: expect.stringContaining('NullPointer'),
  });
  expect(phone.commands.at(-1)).toEqual(['input', 'text', 'é "$x"\n', '']);
  phone.log('W', 'Shop', 'low stock');
  expect(await sh('logcat -d -v epoch -s Shop')).toMatch(/ \d+\.\d{3} \d+ \d+ W Shop {4}: low stock\n/);
  phone.askPermission(SHOP, 'android.permission.CAMERA');
  expect(await sh(`input tap 400 770; dumpsys package ${SHOP}`)).toContain('CAMERA: granted=true, flags=[ USER_SET|');
});

test('the helper installs, serves, and stops when its shell is hung up on', async (context) => {
  const { server, phone, sh, forward } = await plugged(context);
  const apks = readdirSync(HELPER_APKS).filter((name) => name.endsWith('.apk'));
  for (const name of apks)
    expect((await server.adb('install', resolve(HELPER_APKS, name))).stdout).toContain('Success');
  const apk = readFileSync(join(HELPER_APKS, apks.find((name) => !name.includes('Test')) ?? ''));
  const path = (await sh(`pm path ${HELPER}`)).trim().replace('package:', '');
  expect(await sh(`sha256sum ${path}`)).toContain(createHash('sha256').update(apk).digest('hex'));
  expect((await server.adb('exec-out', 'cat', path)).bytes.equals(apk)).toBe(true);

  const instrument = `am instrument -w ${HELPER}.test/androidx.test.runner.AndroidJUnitRunner`;
  const held = sh(`trap 'am force-stop ${HELPER}' EXIT HUP; ${instrument} & wait`);
  await expect.poll(() => phone.helperRunning).toBe(true);
  expect((await server.adb('shell', 'uiautomator dump')).code).toBe(137);
  const url = await forward('tcp:6790');
  const session = `${url}/session/${(await ask(`${url}/session`, { capabilities: {} })).sessionId}`;
  phone.launch(SHOP);
  await ask(`${session}/appium/settings`, { settings: { enableMultiWindows: true } });
  await ask(`${session}/appium/gestures/click`, { offset: { x: 400, y: 350 } });
  await ask(`${session}/keys`, { text: 'שלום', replace: true });
  expect((await ask(`${session}/source`)).value).toMatch(/systemui.*inputmethod.*text="שלום"/s);
  phone.cutAfter('POST /back');
  await expect(ask(`${session}/back`, {})).rejects.toThrow();
  await held;
  await expect.poll(() => phone.helperRunning).toBe(false);
});

test('a phone comes back after a cut and after being unplugged', async (context) => {
  const { server, phone, sh } = await plugged(context);
  phone.cutAfter('am start');
  expect(await sh(`am start -W -n ${SHOP}/.MainActivity`)).toBe('');
  expect(phone.foreground).toBe(SHOP);
  await server.plug(phone);
  phone.unplug();
  await server.plug(phone);
  expect((await server.adb('shell', 'wm size')).stderr).toContain('offline');
  phone.replug();
  await server.plug(phone);
  phone.intercept('wm size', { stdout: 'other' });
  expect(await sh('wm size; wm size')).toBe('otherPhysical size: 800x1600\n');
});

test.for(['unauthorized', 'offline'])('a phone can be %s', async (state, context) => {
  const { server, phone } = await plugged(context, { [state]: true });
  expect((await server.adb('devices')).stdout).toBe(`List of devices attached\n${phone.serial}\t${state}\n\n`);
});

test('a WebView has real DevTools behind its socket', async (context) => {
  needs(context, 'chromium');
  const { phone, sh, forward } = await plugged(context);
  const socket = await phone.openWebView(SHOP, `data:text/html,${encodeURIComponent(LOGIN_PAGE)}`);
  expect(await sh('cat /proc/net/unix')).toContain(`@${socket}\n`);
  const url = await forward(`localabstract:${socket}`);
  await expect.poll(() => ask(`${url}/json/list`)).toContainEqual(expect.objectContaining({ title: 'Shop' }));
});

test('WebDriverAgent signs in, goes back, and restarts an app for a new session', async ({ onTestFinished }) => {
  const app = loginApp();
  const wda = await Wda.start({ apps: [app] });
  onTestFinished(() => wda.close());
  wda.launch(SHOP);
  const { sessionId } = await ask(`${wda.url}/session`, { capabilities: { alwaysMatch: { bundleId: SHOP } } });
  const send = async (path: string, body?: object) => (await ask(`${wda.url}/session/${sessionId}${path}`, body)).value;
  expect(wda.restarts).toBe(1);
  await send('/wda/tap', { x: 200, y: 175 });
  await send('/wda/keys', { value: ['ada@example.com'] });
  await send('/wda/tap', { x: 200, y: 245 });
  await send(`/element/${(await send('/element/active')).ELEMENT}/value`, { text: 's3cret pass' });
  expect(await send('/source')).toMatch(/SecureTextField" value="•{11}".*XCUIElementTypeKeyboard/s);
  await send('/wda/tap', { x: 200, y: 315 });
  expect(await send('/source')).toMatch(/NavigationBar.*label="Item 40" enabled="true" visible="false"/s);
  await send('/wda/dragfromtoforduration', { fromX: 1, fromY: 400, toX: 300, toY: 400, duration: 0 });
  expect(app.screen.name).toBe('.MainActivity');
  wda.showAlert('Sure?', ['Cancel', 'OK']);
  expect(JSON.stringify(await send('/source?format=json'))).toContain('"type":"Alert"');
  await send('/alert/accept', {});
  expect(wda.alertAnswers).toEqual(['OK']);
  wda.largeScreenshot = true;
  expect(Buffer.from(await send('/screenshot'), 'base64').length).toBeGreaterThan(2 ** 20);
  await ask(`${wda.url}/session`, { capabilities: {} });
  expect([(await send('/source')).error, wda.foreground]).toEqual(['invalid session id', 'com.apple.springboard']);
});
