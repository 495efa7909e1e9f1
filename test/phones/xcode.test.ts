import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Attempt } from '../../src/apps/model/attempt.ts';
import { Deadline } from '../../src/core/deadline.ts';
import { pidExists } from '../../src/process/identity.ts';
import { Xcode } from '../../src/providers/ios/xcode.ts';
import { scratchFolder } from '../support/folder.ts';
import { recording } from '../support/recordings.ts';
import { RELEASE } from '../support/release.ts';
import { installXcrun, type XcrunState } from '../support/xcrun.ts';

const APP = 'com.example.shop';
const soon = (ms = 20_000) => new Deadline(ms);
const attempt = (ms?: number) => new Attempt(soon(ms));
const failure = (code: string, message = /./) => ({ code, message: expect.stringMatching(message) });

const simulators = (state: string) => ({
  devices: {
    'com.apple.CoreSimulator.SimRuntime.iOS-26-5': [{ udid: 'SIM', name: 'iPhone 17', state, isAvailable: true }],
  },
});

const phone = (
  { udid = 'PHONE', reality = 'physical', mode = 'enabled', ...connection } = {} as Record<string, string>,
) => ({
  identifier: `CORE-${udid}`,
  hardwareProperties: { udid, platform: 'iOS', reality },
  deviceProperties: { name: 'Test iPhone', osVersionNumber: '18.2', developerModeStatus: mode },
  connectionProperties: { pairingState: 'paired', tunnelState: 'disconnected', ...connection },
});

function mac(state: XcrunState = {}) {
  const folder = scratchFolder();
  const apps = { [APP]: { executable: 'Runner', pid: 71 }, 'com.example.other': { executable: 'Runner', pid: 72 } };
  const xcrun = installXcrun(folder, { simulators: simulators('Booted'), phones: [phone()], apps, ...state });
  const xcode = new Xcode({ PATH: xcrun.path });
  const log = (device = 'SIM') => xcode.logOf(device, APP, soon());
  return { folder, xcrun, xcode, log };
}

test('without Xcode, each call says that a wdaUrl needs none', async (context) => {
  const xcode = new Xcode({ PATH: scratchFolder() });
  context.skip(process.platform === 'darwin', 'every Mac has /usr/bin/xcrun');
  expect(xcode.isInstalled).toBe(false);
  await expect(xcode.devices(soon())).rejects.toMatchObject(failure('xcode_not_found', /wdaUrl/));
  await expect(xcode.launch('SIM', APP, false, attempt())).rejects.toMatchObject(failure('xcode_not_found'));
});

test('the command-line tools alone are no Xcode', async () => {
  const { xcode } = mac({ failures: { simctl: 'xcrun: error: unable to find utility "simctl"' } });
  await expect(xcode.devices(soon())).rejects.toMatchObject(failure('xcode_not_found', /xcode-select/));
});

describe('devices', () => {
  test.for([
    ['devices-recent', 11, 3, 'iOS 26.5'],
    ['devices-unavailable', 16, 0, 'iOS 12.1'],
    ['all', 48, 0, 'iOS 11.2'],
  ] as const)('are read from simctl-list-%s.json, with no devicectl', async ([name, count, ready, os], context) => {
    const listed = JSON.parse(recording(context, `ios/simctl-list-${name}.json`));
    const devices = await mac({ simulators: listed, phones: undefined }).xcode.devices(soon());
    expect(devices).toHaveLength(count);
    expect(devices.filter((device) => device.ready)).toHaveLength(ready);
    expect(devices.map((device) => device.os)).toContain(os);
  });

  test('include phones in both shapes, and no simulator twice', async () => {
    const properties = {
      hardware: { udid: 'NEW', platform: 'iOS', reality: 'physical' },
      state: { name: 'New iPhone', developerModeStatus: { disabled: {} } },
      software: { osVersionNumber: { stringValue: '27.0' } },
      connection: { pairingState: 'paired', state: 'connected' },
    };
    const { xcode } = mac({
      phones: [{ identifier: 'N', properties }, phone(), phone({ udid: 'SIM', reality: 'simulated' })],
    });
    expect(await xcode.devices(soon())).toMatchObject([
      { deviceId: 'SIM', kind: 'simulator', ready: true },
      { deviceId: 'PHONE', kind: 'device', ready: true, os: 'iOS 18.2', identifier: 'CORE-PHONE' },
      { deviceId: 'NEW', name: 'New iPhone', state: 'developerModeOff', ready: false, os: 'iOS 27.0' },
    ]);
  });

  test('are listed though devicectl hangs', RELEASE, async () => {
    const { xcode, xcrun } = mac({ hangsOn: 'devicectl' });
    expect(await xcode.devices(soon(4000))).toMatchObject([{ deviceId: 'SIM' }]);
    await expect.poll(() => xcrun.pids().filter(pidExists)).toEqual([]);
  });

  test('are found by either id and remembered', async () => {
    const { xcode, xcrun } = mac();
    expect(await xcode.find('core-phone', soon())).toBe(await xcode.find('PHONE', soon()));
    expect(xcrun.calls()).toHaveLength(2);
    await expect(xcode.find('--help', soon())).rejects.toMatchObject({
      ...failure('device_not_found', /SIM \(iPhone 17, Booted\)/),
      details: { candidates: [{ deviceId: 'SIM' }, { deviceId: 'PHONE' }] },
    });
  });
});

test('a simulator installs, launches, grants and shows its screen', async () => {
  const { xcode, xcrun, folder } = mac();
  const app = join(folder, "-My 'App'; $x.app");
  await expect(xcode.install('SIM', app, attempt())).rejects.toMatchObject(failure('invalid_app'));
  mkdirSync(app);
  expect(await xcode.install('SIM', app, attempt())).toEqual({ deviceId: 'SIM', appPath: app });
  expect(await xcode.launch('SIM', APP, true, attempt())).toEqual({ pid: 71 });
  await xcode.privacy('SIM', 'grant', 'photos', APP, attempt());
  expect((await xcode.screenshot('SIM', soon())).toString('latin1', 1, 4)).toBe('PNG');
  expect(xcrun.calls()).toEqual(
    expect.arrayContaining([
      ['simctl', 'install', 'SIM', app],
      ['simctl', 'launch', '--terminate-running-process', 'SIM', APP],
      ['simctl', 'privacy', 'SIM', 'grant', 'photos', APP],
    ]),
  );
  xcrun.update({ screenshot: '' });
  await expect(xcode.screenshot('SIM', soon())).rejects.toMatchObject(failure('xcode_failed', /no picture/));
});

test('a phone installs and launches, and says what it lacks', async () => {
  const { xcode, xcrun, folder } = mac();
  expect(await xcode.install('PHONE', folder, attempt())).toMatchObject({ bundleId: APP });
  expect(await xcode.launch('PHONE', APP, true, attempt())).toEqual({ pid: 71 });
  expect(xcrun.calls().at(-1)?.slice(-4)).toEqual(['--device', 'CORE-PHONE', '--terminate-existing', APP]);
  await expect(xcode.screenshot('PHONE', soon())).rejects.toMatchObject(failure('unsupported', /WebDriverAgent/));
  await expect(xcode.privacy('PHONE', 'reset', 'all', APP, attempt())).rejects.toMatchObject(failure('unsupported'));
  await expect(xcode.logOf('PHONE', APP, soon())).rejects.toMatchObject(failure('unsupported', /Console/));
});

describe('refusals', () => {
  test('follow a simulator that is booted and shut down', async () => {
    const { xcode, xcrun } = mac({ simulators: simulators('Shutdown') });
    const notBooted = failure('simulator_not_booted', /simctl bootstatus '?SIM'? -b/);
    await expect(xcode.launch('SIM', APP, false, attempt())).rejects.toMatchObject(notBooted);
    xcrun.update({ simulators: simulators('Booted') });
    expect(await xcode.launch('SIM', APP, false, attempt())).toEqual({ pid: 71 });
    xcrun.update({ simulators: simulators('Shutdown') });
    await expect(xcode.launch('SIM', APP, false, attempt())).rejects.toMatchObject(notBooted);
    expect(await xcode.find('SIM', soon())).toMatchObject({ ready: false });
  });

  test.for<[string, RegExp, XcrunState]>([
    ['device_not_paired', /devicectl manage pair/, { phones: [phone({ pairingState: 'unpaired' })] }],
    ['developer_mode_off', /Privacy & Security/, { phones: [phone({ mode: 'disabled' })] }],
    ['developer_mode_off', /restart/, { failures: { launch: 'It failed because Developer Mode is disabled.' } }],
    ['device_unavailable', /cable/, { phones: [phone({ tunnelState: 'unavailable' })] }],
    ['device_locked', /Unlock/, { failures: { launch: 'The device was not, or could not be, unlocked.' } }],
    ['app_not_installed', /devicectl device install app/, { apps: {} }],
    ['launch_failed', /invalid code signature.*trusted/, { failures: { launch: 'It has an invalid code signature.' } }],
  ])('name the remedy for a phone: %s', async ([code, message, state]) => {
    await expect(mac(state).xcode.launch('PHONE', APP, false, attempt())).rejects.toMatchObject(failure(code, message));
  });

  test('name an app that a simulator lacks', async () => {
    const { xcode } = mac({ apps: {} });
    const missing = failure('app_not_installed', /simctl install/);
    await expect(xcode.launch('SIM', APP, false, attempt())).rejects.toMatchObject(missing);
    await expect(xcode.privacy('SIM', 'grant', 'photos', APP, attempt())).rejects.toMatchObject(missing);
    await expect(xcode.logOf('SIM', APP, soon())).rejects.toMatchObject(missing);
  });

  test('keep a word that begins with a dash from the tools', async () => {
    const { xcode, xcrun } = mac();
    await expect(xcode.launch('SIM', '--console', false, attempt())).rejects.toThrow(/bundleId/);
    await expect(xcode.privacy('SIM', 'grant', '--help', APP, attempt())).rejects.toThrow(/service/);
    expect(xcrun.calls().map((args) => args[1])).toEqual(['list', 'list']);
  });

  test('say that a launch which timed out may yet happen', async () => {
    const { xcode, xcrun } = mac({ hangsOn: 'simctl launch' });
    await xcode.find('SIM', soon());
    await expect(attempt(500).run((it) => xcode.launch('SIM', APP, false, it))).rejects.toMatchObject({
      ...failure('timeout', /simctl launch/),
      details: { ambiguous: true },
    });
    await expect.poll(() => xcrun.pids().filter(pidExists)).toEqual([]);
  });
});

describe("a simulator's log", () => {
  const lines = [
    { eventMessage: 'an earlier run', processID: 70, messageType: 'Default' },
    { eventMessage: 'another Runner', processID: 72, messageType: 'Default' },
    { eventMessage: 'no total\n日本', processID: 71, messageType: 'Fault' },
  ];

  test("is followed without other apps' lines, until its stream ends", async () => {
    const { log, xcrun } = mac({ log: lines });
    const items: object[] = [];
    const following = await (await log()).follow((item) => items.push(item), soon());
    const stream = xcrun.pids()[xcrun.calls().findIndex((args) => args.includes('stream'))] ?? Number.NaN;
    onTestFinished(() => void (following.ended || process.kill(stream)));
    await expect
      .poll(() => items)
      .toEqual([
        { level: 'log', text: 'an earlier run', process: 'Runner', pid: 70 },
        { level: 'error', text: 'no total\n日本', process: 'Runner', pid: 71 },
      ]);
    expect(following.ended).toBe(false);
    process.kill(stream);
    await expect.poll(() => following.ended).toBe(true);
    await expect.poll(() => xcrun.pids().filter(pidExists)).toEqual([]);
  });

  test('tells when its stream never begins', async () => {
    const source = await mac({ failures: { stream: 'log: Bad predicate' } }).log();
    await expect(source.follow(() => {}, soon())).rejects.toMatchObject(failure('xcode_failed', /Bad/));
  });

  test('is searched in the running process, and text stays text', async () => {
    const { log, xcrun } = mac({ log: lines, apps: { [APP]: { executable: 'Café "1"', pid: 71 } } });
    expect(await (await log()).recent('\\" OR "a\n', soon())).toBe('no total\n日本');
    const predicate = xcrun
      .calls()
      .find((args) => args.includes('show'))
      ?.at(-1);
    expect(predicate).toBe(String.raw`process == "Café \"1\"" AND eventMessage CONTAINS "\\\" OR \"a\u000a"`);
  });
});
