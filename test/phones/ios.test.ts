import { expect } from 'vitest';
import { namesOf, test as ownTest, sharedTest as test } from '../support/lab.ts';
import { installXcrun } from '../support/xcrun.ts';

const UDID = '11111111-2222-3333-4444-555555555555';
const says = (words: string) => expect.stringContaining(words);

test('it attaches with no Xcode, and never restarts the app', async ({ lab }) => {
  const { app, wda, handset } = await lab.ios();
  app.widget('email').value = 'kept';
  expect(await handset.call('ios-wda-status')).toMatchObject({ ready: true, wdaSessionId: null });
  await handset.call('ios-input', { accessibilityId: 'password', text: 'guess' });
  await handset.call('ios-tap-native', { selector: { label: 'Sign in', tag: 'Button' } });
  const { wdaSessionId } = await handset.call('ios-wda-session', { operation: 'status' });
  expect(await handset.call('ios-wda-session', { operation: 'close' })).toMatchObject({ closed: true });
  expect(await handset.attempt('ios-tap', { tapX: 200, tapY: 300, wdaSessionId })).toMatchObject({
    ok: false,
    ambiguous: false,
  });
  await handset.call('ios-tap', { tapX: 200, tapY: 300 });
  expect([wda.restarts, app.widget('email').value, app.taps]).toEqual([0, 'kept', ['password', 'Sign in', 'Sign in']]);
  expect((await handset.call('ios-h5-dom')).dom).toMatchObject({ bodyText: says('Wrong email') });
  expect(await handset.attempt('ios-logs')).toMatchObject({ error: 'unsupported', message: says('Xcode') });
});

test('an app is launched, stopped and turned, and a system alert can be answered', async ({ lab }) => {
  const { app, wda, handset } = await lab.ios();
  await handset.call('ios-stop-app');
  expect((await handset.call('ios-status')).foreground.status).toBe('mismatch');
  await handset.call('ios-launch-app');
  expect(wda.foreground).toBe(app.id);
  wda.showAlert('Allow notifications?', ['Don’t Allow', 'Allow'], { system: true });
  expect(namesOf(await handset.observe())).toContain('Allow notifications?');
  await handset.tap({ text: 'Allow' });
  expect(wda.alertAnswers).toEqual(['Allow']);
  await handset.call('ios-set-orientation', { orientation: 'landscapeLeft' });
  expect(wda.rotation).toBe(270);
  expect(await handset.act({ action: 'keyevent', keyCode: 4 })).toMatchObject({ error: 'unsupported_action' });
});

test('a dead WebDriverAgent, or none, is an error that says how to start one', async ({ lab, box }) => {
  const { wda, handset } = await lab.ios();
  const url = wda.url;
  await handset.observe();
  expect(await box.run('doctor', 'ios', '--wda-url', url)).toMatchObject({ code: 0, stdout: says('ios: ready') });
  await wda.close();
  expect(await handset.tap({ text: 'Sign in' })).toMatchObject({
    error: 'wda_unreachable',
    dispatched: false,
    message: says('xcodebuild'),
  });
  expect(await handset.attempt('ios-tree', { wdaUrl: undefined })).toMatchObject({
    error: 'missing_argument',
    field: 'wdaUrl',
  });
  expect(await box.run('doctor', 'ios', '--wda-url', url)).toMatchObject({ code: 1, stdout: says('xcodebuild') });
  expect(await handset.attempt('ios-setup')).toMatchObject({ error: 'unknown_command', message: says('ios-doctor') });
});

ownTest("a simulator is listed, launched, permitted and heard through Xcode's tools", async ({ lab, box }) => {
  const simulator = { udid: UDID, name: 'iPhone 16', state: 'Booted', isAvailable: true };
  const xcrun = installXcrun(box.home, {
    simulators: { devices: { 'com.apple.CoreSimulator.SimRuntime.iOS-18-0': [simulator] } },
    apps: { 'com.example.shop': { executable: 'Shop' } },
    log: [
      {
        eventType: 'logEvent',
        eventMessage: 'hello',
        messageType: 'Default',
        timestamp: '2026-01-01 10:00:00.000000+0000',
        processID: 7,
      },
    ],
  });
  box.variables.PATH = `${xcrun.path}:${box.env.PATH}`;
  const bridge = await lab.bridge();
  const { devices } = await bridge.call('devices');
  expect(devices).toMatchObject([{ name: 'iPhone 16', target: { platform: 'ios', deviceId: UDID } }]);
  const ids = { deviceId: UDID, bundleId: 'com.example.shop' };
  await bridge.call('ios-launch-app', ids);
  await bridge.call('ios-permission', { ...ids, change: 'grant', service: 'photos' });
  expect(xcrun.calls()).toContainEqual(['simctl', 'privacy', UDID, 'grant', 'photos', ids.bundleId]);
  await expect.poll(async () => (await bridge.call('ios-logs', ids)).items).toMatchObject([{ text: 'hello' }]);
  expect(await bridge.attempt('ios-install-app', { ...ids, appPath: 'Gone.app' })).toMatchObject({
    field: 'appPath',
    dispatched: false,
  });
  expect(await bridge.attempt('ios-launch-app', { ...ids, bundleId: 'com.example.typo' })).toMatchObject({
    ok: false,
    ambiguous: false,
  });
});

test('text with no selector goes to the field that has the focus', async ({ lab }) => {
  const { app, handset } = await lab.ios();
  expect(await handset.attempt('ios-input', { text: 'a' })).toMatchObject({ error: 'target_not_found' });
  await handset.tap({ testId: 'email' });
  await handset.call('ios-input', { text: 'ada' });
  expect(app.widget('email').value).toBe('ada');
});

test("a tap that times out inside WebDriverAgent is ambiguous, for the device's id in either case", async ({ lab }) => {
  const { wda, handset } = await lab.ios();
  wda.intercept('/wda/tap', { status: 408, body: { value: { error: 'timeout', message: 'It took too long' } } });
  expect(await handset.tap({ text: 'Sign in' })).toMatchObject({ error: 'device_timeout', ambiguous: true });
  expect(
    await handset.attempt('ios-tap', { tapX: 9, tapY: 9, deviceId: String(handset.target.deviceId).toUpperCase() }),
  ).toMatchObject({
    error: 'device_ownership_unresolved',
  });
  expect(await handset.attempt('ios-tree', { wdaUrl: wda.url.replace('//', '//me:secret@') })).toMatchObject({
    error: 'invalid_argument',
    field: 'wdaUrl',
  });
});
