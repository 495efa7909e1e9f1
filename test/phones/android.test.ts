import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { type Handset, namesOf, test as ownTest, sharedTest as test } from '../support/lab.ts';
import { loginApp } from '../support/mobile/app.ts';
import { listen } from '../support/mobile/loopback.ts';
import { HELPER_APKS } from '../support/mobile/phone.ts';
import { releaseIf } from '../support/release.ts';
import { ROOT } from '../support/sandbox.ts';
import { RemoteIntent } from '../support/web.ts';

const CAMERA = 'android.permission.CAMERA';
const [APK = '', OTHER_APK = ''] = readdirSync(join(ROOT, HELPER_APKS))
  .filter((name) => name.endsWith('.apk'))
  .sort()
  .reverse()
  .map((name) => join(ROOT, HELPER_APKS, name));
const says = (words: string) => expect.stringContaining(words);

describe('what stands in the way is said, with what to do', () => {
  ownTest('no adb', async ({ box }) => {
    const unused = await listen(createServer());
    await unused.close();
    box.variables = { ADB: box.path('no-adb'), ANDROID_ADB_SERVER_PORT: String(unused.port) };
    box.settings({ browser: { path: box.path('no-browser') } });
    const { code, stdout } = await box.run('app', 'tree');
    expect([code, JSON.parse(stdout).execution]).toMatchObject([
      1,
      { error: 'adb_not_found', message: says('Install it') },
    ]);
    expect(JSON.parse((await box.run('app', 'devices')).stdout).value).toMatchObject({
      ok: true,
      devices: [],
      unavailable: [{ error: 'adb_not_found' }],
    });

    const doctor = await box.run('doctor');
    expect(doctor).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/android: not ready\n +missing +adb +not installed\n +→ .*install/),
    });
    expect(doctor.stdout).toMatch(/missing +browser .*\n +→ Correct browser.path/);
    expect((await box.run('doctor', 'android')).code).toBe(1);
  });

  ownTest('a wrong address for the server', async ({ box }) => {
    const error = async (env: Record<string, string>) =>
      JSON.parse((await box.runWith(['app', 'tree', '--serial', 'a'], env)).stdout).execution;
    expect(await error({})).toMatchObject({ error: 'adb_unreachable', message: says('ADB_SERVER_SOCKET') });
    expect(await error({ ADB_SERVER_SOCKET: 'nonsense' })).toMatchObject({ error: 'adb_address_invalid' });
  });

  ownTest('no device, an unauthorized one, an offline one, and several', async ({ lab, box }) => {
    await lab.adb();
    const bridge = await lab.bridge();
    expect(await bridge.attempt('tree')).toMatchObject({ error: 'device_not_found', message: says('emulator') });
    const locked = await lab.android(loginApp(), { unauthorized: true });
    expect(await bridge.attempt('keyevent')).toMatchObject({
      error: 'device_unauthorized',
      dispatched: false,
      message: says('Allow USB debugging'),
    });
    const asleep = await lab.android(loginApp(), { offline: true });
    expect(await asleep.handset.attempt('launch-app')).toMatchObject({
      error: 'device_offline',
      dispatched: false,
      message: says('adb reconnect'),
    });
    const { phone, handset } = await lab.android(loginApp(), { helperInstalled: false });
    expect(await bridge.attempt('tree')).toMatchObject({ error: 'device_ambiguous', message: says(phone.serial) });
    expect(await bridge.attempt('tree', { serial: 'typo' })).toMatchObject({
      error: 'device_not_found',
      message: says(phone.serial),
    });
    expect((await box.runWith(['app', 'tree'], { ANDROID_SERIAL: phone.serial })).code).toBe(0);

    const { devices } = await bridge.call('devices');
    expect(devices).toHaveLength(3);
    expect(devices).toContainEqual(expect.objectContaining({ ready: true, target: handset.target }));
    expect(devices).toContainEqual(
      expect.objectContaining({ serial: locked.phone.serial, ready: false, fix: says('Unlock') }),
    );
    const { findings } = await box.json('doctor', 'android');
    expect(findings).toContainEqual(
      expect.objectContaining({ name: `${phone.serial} helper`, fix: says('uia-runtime --operation start') }),
    );
    expect(findings).toContainEqual(expect.objectContaining({ name: `${phone.serial} WebView`, status: 'optional' }));
    phone.log('I', 'flutter', 'The Dart VM service is listening on http://127.0.0.1:1/a=/');
    expect((await box.run('doctor', 'android')).stdout).toMatch(/ok +\S+ Flutter/);
    // Only a device that has answered keeps a process.
    await expect.poll(async () => (await box.json('runtime', 'status')).devices).toBe(1);
  });

  test('a file that is no APK', async ({ lab, box }) => {
    const { phone, handset } = await lab.android();
    box.write('bad.apk', 'no zip');
    expect(await handset.attempt('install-apk', { apkPath: 'bad.apk' })).toMatchObject({
      error: 'invalid_apk',
      message: says('bad.apk'),
      dispatched: false,
    });
    expect(await handset.attempt('install-apk', { apkPath: 'gone.apk' })).toMatchObject({
      ok: false,
      message: says('gone.apk'),
    });
    expect(await handset.attempt('install-apk', { apkPath: APK })).toMatchObject({ error: 'apk_package_mismatch' });
    expect(phone.commands).toEqual([]);
  });
});

test('a remote adb server is reached by either of the usual variables', async ({ lab, box }) => {
  const { phone } = await lab.android();
  const { port } = await lab.adb();
  const environments: Record<string, string>[] = [
    { ADB_SERVER_SOCKET: `tcp:127.0.0.1:${port}`, ANDROID_ADB_SERVER_PORT: 'overruled' },
    { ANDROID_ADB_SERVER_ADDRESS: '127.0.0.1', ANDROID_ADB_SERVER_PORT: String(port) },
  ];
  for (const env of environments) {
    const { stdout } = await box.runWith(['app', 'status'], env);
    expect(JSON.parse(stdout).value).toMatchObject({
      device: { serial: phone.serial, sdk: 35 },
      packages: expect.arrayContaining(['com.example.shop']),
    });
  }
});

test('an app is launched, stopped and cleared, and its arguments stay text', async ({ lab, box }) => {
  const { app, phone, handset } = await lab.android();
  await handset.call('stop-app');
  expect(await handset.call('status')).toMatchObject({
    app: { installed: true, pids: [] },
    foreground: { status: 'mismatch' },
  });
  expect(await handset.call('launch-app')).toMatchObject({ dispatched: true, launchState: 'COLD' });
  expect(phone.foreground).toBe(app.id);

  const data = "shop://cart?a=1&b='$(id)';c";
  const flags = ['--package-name', app.id, '--data', data, '--extra', 'one=a b', '--extra', 'two=`id`=2'];
  expect((await box.run('app', 'launch-app', ...flags)).code).toBe(0);
  expect(app.links).toEqual([data]);
  expect(phone.commands.at(-1)?.slice(-6)).toEqual(['--es', 'one', 'a b', '--es', 'two', '`id`=2']);

  await handset.call('permission-grant', { permission: CAMERA });
  await handset.call('clear-app-data');
  expect(await handset.call('permission-state', { permission: CAMERA })).toMatchObject({ granted: false });
  for (const command of ['launch-app', 'stop-app', 'clear-app-data'])
    expect(await handset.attempt(command, { packageName: 'com.example.typo' })).toMatchObject({
      error: 'app_not_installed',
      dispatched: false,
    });
  expect(await handset.attempt('launch-app', { packageName: 'a; reboot' })).toMatchObject({
    error: 'invalid_argument',
  });
});

test('permissions and app-ops are changed and read back', async ({ lab }) => {
  const { handset } = await lab.android();
  expect(await handset.call('permission-grant', { permission: CAMERA })).toMatchObject({
    granted: true,
    wasGranted: false,
    verified: true,
  });
  expect(await handset.call('permission-revoke', { permission: CAMERA })).toMatchObject({
    granted: false,
    verified: true,
  });
  expect(await handset.attempt('permission-grant', { permission: 'android.permission.READ_SMS' })).toMatchObject({
    error: 'permission_not_requested',
  });
  expect(await handset.call('appops-set', { op: 'SYSTEM_ALERT_WINDOW', mode: 'allow' })).toMatchObject({
    verified: true,
  });
  const source = `module.exports = async (ctx) => (await ctx.call('permission-grant', { permission: '${CAMERA}' })).error`;
  expect((await handset.bridge.script(source, { target: handset.target })).result).toBe(
    'command_not_in_default_allowlist',
  );
});

for (const helperInstalled of [true, false])
  test(
    `the catalogue's own actions reach the screen (helper: ${helperInstalled})`,
    releaseIf(!helperInstalled),
    async ({ lab, box }) => {
      const { app, phone, handset } = await lab.android(loginApp(), { helperInstalled });
      await handset.call('input-text', { tapX: 400, tapY: 350, text: 'someone' });
      await handset.call('input-text', { text: 'ada@example.com' });
      expect(await handset.call('keyboard-state')).toMatchObject({ visible: true, bounds: { top: 1000 } });
      const source = `module.exports = (ctx) => ctx.call('input-text', { selector: { testId: 'com.example.shop:id/password' }, text: ctx.inputs.it })`;
      await handset.bridge.script(source, { target: handset.target, inputs: { it: 's3cret pass' } });
      expect(box.filesHolding('s3cret pass')).toEqual([]);
      expect(await handset.call('hide-keyboard')).toMatchObject({ wasVisible: true, visible: false });
      const { nodes } = await handset.call('uia-tree', { classFilter: 'button' });
      await handset.call('tap-uia', { targetRef: nodes[0].targetRef });
      await handset.call('wait-text', {
        targetText: 'Welcome, Ada',
        absentText: ['Sign in'],
        requireActivity: '.HomeActivity',
      });
      expect(await handset.attempt('wait-text', { requireText: ['Welcome'], timeoutMs: 1 })).toMatchObject({
        error: 'deadline_exceeded',
        matched: false,
      });

      await handset.call('tap', { tapX: 200, tapY: 300 });
      expect((await handset.call('tap-native', { selector: { testId: 'add' } })).summary.changes).toMatchObject({
        changed: [{ text: 'Count: 2' }],
      });
      await handset.call('swipe', { startX: 400, startY: 1200, endX: 400, endY: 600 });
      expect(namesOf(await handset.observe())).not.toContain('Item 1');
      await handset.call('native-gesture', {
        payload: { action: 'scroll', selector: { testId: 'items' }, direction: 'up' },
      });
      expect(app.widget('items').scroll?.y).toBeLessThan(50);
      await handset.call('tap-uia-text', { targetText: 'Profile' });
      await handset.call('keyevent');
      expect(app.screen.name).toBe('.HomeActivity');

      const extract = { mode: 'regex', pattern: 'Count: (\\d)', inputPath: '' };
      expect(await handset.bridge.envelope('uia-tree', handset.target)).toMatchObject({
        kind: 'text',
        value: says('<hierarchy'),
      });
      expect(await handset.bridge.envelope('uia-tree', handset.target, { extract })).toMatchObject({
        kind: 'json',
        value: [{ groups: ['2'] }],
      });
      expect(phone.helperRunning).toBe(helperInstalled);
    },
  );

test("logs are the app's own, placed by action whatever the phone's clock says, and a crash is an event", async ({
  lab,
}) => {
  const { app, phone, handset } = await lab.android();
  phone.clockSkew = -3_600_000;
  phone.log('I', 'Shop', 'before');
  phone.log('I', 'Other', 'not ours', phone.device.run('system_server'));
  const { items, nextCursor } = await handset.call('logs');
  expect(items).toMatchObject([{ tag: 'Shop', text: 'before' }]);

  app.widget('submit').onTap = () => phone.log('W', 'Shop', 'tapped');
  const { actionId } = await handset.call('tap-text', { targetText: 'Sign in' });
  expect((await handset.call('logs', { factCursor: nextCursor })).items).toMatchObject([
    { text: 'tapped', level: 'warn' },
  ]);
  expect((await handset.call('logs', { afterActionId: actionId })).items).toMatchObject([{ text: 'tapped' }]);

  const pid = phone.device.run(app.id);
  phone.log(
    'E',
    'AndroidRuntime',
    `FATAL EXCEPTION: main\nProcess: ${app.id}, PID: ${pid}\njava.lang.IllegalStateException: boom\n\tat Shop.pay(Shop.kt:7)`,
  );
  phone.device.stop(app.id);
  expect((await handset.call('events')).items).toMatchObject([{ type: 'crash', text: says('Shop.kt:7') }]);
  for (const stream of ['network', 'state'])
    expect(await handset.attempt(stream)).toMatchObject({ error: 'unsupported', message: says('h5') });

  expect(await handset.call('logcat', { tag: 'Shop', level: 'w' })).toMatch(/^[^\n]*tapped\n$/);
  expect(await handset.call('logcat', { grep: 'NOT OURS' })).toContain('not ours');
  expect(await handset.call('logcat', { clear: true })).toMatchObject({
    ok: true,
    text: expect.not.stringContaining('tapped'),
  });
});

test('the helper is installed on request, and is then the way in', async ({ lab }) => {
  const { phone, handset } = await lab.android(loginApp(), { helperInstalled: false });
  expect(await handset.call('uia-runtime', { operation: 'status' })).toMatchObject({
    installed: false,
    backend: 'stock',
  });
  expect(await handset.call('uia-runtime', { operation: 'start' })).toMatchObject({ installed: true, running: true });
  expect(await handset.type({ testId: 'email' }, '你好')).toMatchObject({ ok: true });

  const before = phone.roundTrips;
  expect(await handset.tap({ text: 'Sign in' })).toMatchObject({
    summary: { changes: { appeared: [{ text: 'Wrong email or password' }] } },
  });
  expect(phone.roundTrips - before).toBeLessThanOrEqual(4);

  phone.device.stop('io.appium.uiautomator2.server');
  expect(await handset.type({ testId: 'email' }, '再见')).toMatchObject({ ok: true });
  expect(await handset.call('uia-runtime', { operation: 'stop' })).toMatchObject({ running: false, backend: 'stock' });
  expect(namesOf(await handset.observe())).toContain('Sign in');
  expect(phone.helperRunning).toBe(false);
});

describe('install-apk', () => {
  const install = ({ bridge, target }: Handset, args = {}) =>
    bridge.envelope('install-apk', { serial: target.serial, apkPath: APK, ...args });

  test('ends by itself once the same bytes are on the device', async ({ lab }) => {
    const { phone, handset } = await lab.android(loginApp(), { helperInstalled: false });
    const { value, control } = await install(handset);
    const { artifact } = value.installation;
    expect(value).toMatchObject({
      command: 'intent',
      status: 'completed',
      installation: {
        phase: 'completed',
        verified: true,
        before: { installed: false },
        after: { identityMatches: true },
      },
    });
    expect(phone.files.get(phone.packages.get(artifact.packageName)?.path ?? '')?.equals(readFileSync(APK))).toBe(true);
    expect(
      await handset.bridge.call('intent', { operation: 'status', operationId: control.operationId }),
    ).toMatchObject({ installation: { verified: true } });
  });

  test("fails with the package manager's reason, or when another file is installed", async ({ lab }) => {
    const { phone, handset } = await lab.android(loginApp(), { helperInstalled: false });
    phone.installFailure = 'INSTALL_FAILED_VERSION_DOWNGRADE';
    expect((await install(handset)).value).toMatchObject({
      ok: false,
      status: 'failed',
      error: 'package_install_failed',
      message: says('allowDowngrade'),
    });
    phone.installFailure = undefined;
    phone.intercept('sha256sum', { stdout: `${'0'.repeat(64)}  base.apk\n`, always: true });
    expect((await install(handset, { apkPath: OTHER_APK })).value).toMatchObject({
      error: 'installed_apk_identity_mismatch',
      installation: { requestSucceeded: true, verified: false },
    });
  });

  test("leaves the device's prompt to the agent, and holds the device until it is done", async ({ lab }) => {
    const { phone, handset } = await lab.android(loginApp(), { helperInstalled: false });
    phone.installPrompt = true;
    const intent = new RemoteIntent(handset.bridge, (await install(handset)).value);
    expect(intent.last).toMatchObject({ status: 'waiting_for_decision', installation: { phase: 'installing' } });
    expect(namesOf(intent.last.summary)).toContain('Install');
    expect(await handset.attempt('keyevent')).toMatchObject({ error: 'target_busy' });
    expect(await intent.decide({ agentDecision: 'complete' })).toMatchObject({ error: 'completion_not_verified' });
    expect(await intent.attempt({ action: 'back' })).toMatchObject({ error: 'invalid_argument' });
    expect(await intent.act({ action: 'tap', selector: { text: 'Install' } })).toMatchObject({
      status: 'completed',
      installation: { verified: true },
    });
    expect(await handset.attempt('keyevent')).toMatchObject({ ok: true });
  });
});

describe('permission-dialog', () => {
  const ANSWERS = [
    ['allow', { action: 'tap', selector: { text: 'While using the app' } }, 'completed'],
    ['allow-once', { action: 'tap', selector: { testId: 'permission_allow_one_time_button' } }, 'completed'],
    ['deny', { action: 'tap', selector: { text: "Don't allow" } }, 'completed'],
    ['dismiss', { action: 'back' }, 'completed'],
    ['allow', { action: 'tap', selector: { text: 'Only this time' } }, 'failed'],
  ] as const;

  for (const [outcome, action, status] of ANSWERS)
    test(
      `for ${outcome}, ${JSON.stringify(action)} ends it as ${status}`,
      releaseIf(outcome !== 'allow'),
      async ({ lab }) => {
        const { app, phone, handset } = await lab.android();
        const dialog = phone.askPermission(app.id, CAMERA);
        const intent = new RemoteIntent(
          handset.bridge,
          await handset.call('permission-dialog', { permission: CAMERA, outcome }),
        );
        expect([intent.last.status, dialog.taps]).toEqual(['waiting_for_decision', []]);
        expect(await intent.attempt(action)).toMatchObject({
          status,
          error: status === 'failed' ? 'permission_outcome_mismatch' : null,
          permissionDialog: { verified: status === 'completed', dialogClosed: true, actionCount: 1 },
        });
      },
    );

  test('completes while the dialog stays up for the next permission', async ({ lab }) => {
    const { app, phone, handset } = await lab.android();
    const dialog = phone.askPermission(app.id, CAMERA);
    const started = await handset.call('permission-dialog', { permission: CAMERA, outcome: 'allow' });
    const allow = dialog.widget('While using the app');
    const grant = allow.onTap;
    allow.onTap = () => {
      grant?.();
      phone.askPermission(app.id, 'android.permission.RECORD_AUDIO');
    };
    const intent = new RemoteIntent(handset.bridge, started);
    expect(await intent.act({ action: 'tap', selector: { text: 'While using the app' } })).toMatchObject({
      status: 'completed',
      permissionDialog: { verified: true, dialogClosed: false },
    });
  });

  test('needs a dialog, and proves nothing when someone else answers it', async ({ lab }) => {
    const { app, phone, handset } = await lab.android();
    const request = { permission: CAMERA, outcome: 'allow' };
    expect(await handset.attempt('permission-dialog', request)).toMatchObject({ error: 'permission_dialog_not_found' });
    const dialog = phone.askPermission(app.id, CAMERA);
    const intent = new RemoteIntent(handset.bridge, await handset.call('permission-dialog', request));
    dialog.widget('While using the app').onTap?.();
    expect(await intent.send('observe')).toMatchObject({
      status: 'failed',
      error: 'permission_changed_without_owned_action',
    });
  });
});
