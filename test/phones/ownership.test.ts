import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, vi } from 'vitest';
import { Handset, type Lab, test as ownTest, sharedTest as test } from '../support/lab.ts';
import { App } from '../support/mobile/app.ts';
import { RELEASE, releaseIf } from '../support/release.ts';

const PAY = { text: 'Pay' };

const till = () => new App('com.example.till', [{ kind: 'button', text: 'Pay', box: [20, 200, 380, 250] }]);

const ownership = ({ bridge, target }: Handset, operation: string, args = {}) =>
  bridge.attempt('device-ownership', { operation, serial: target.serial, deviceId: target.deviceId, ...args });

/** A phone or iPhone on which the next tap takes effect, and its answer is lost. */
const CUT = {
  'the helper': async (lab: Lab) => {
    const rig = await lab.android(till());
    rig.phone.cutAfter('gestures/click');
    return { ...rig, reconnected: async () => (await lab.adb()).plug(rig.phone) };
  },
  'the stock tools': async (lab: Lab) => {
    const rig = await lab.android(till(), { helperInstalled: false });
    rig.phone.cutAfter('input tap');
    return { ...rig, reconnected: async () => (await lab.adb()).plug(rig.phone) };
  },
  WebDriverAgent: async (lab: Lab) => {
    const rig = await lab.ios(till());
    rig.wda.cutAfter(/POST .*(tap|actions)/);
    return { ...rig, reconnected: async () => {} };
  },
};

describe.each(Object.entries(CUT))('a connection to %s that is cut mid-tap', (path, open) => {
  test(
    'is ambiguous, counts one tap, and stops writes until the screen is observed',
    releaseIf(path !== 'the helper'),
    async ({ lab }) => {
      const { app, handset, reconnected } = await open(lab);
      const intent = await handset.intent();
      expect(await intent.attempt({ action: 'tap', selector: PAY })).toMatchObject({
        ok: false,
        ambiguous: true,
        status: 'waiting_for_observation',
      });
      await reconnected();
      const { control, value } = await handset.bridge.envelope('act', {
        target: handset.target,
        action: { action: 'tap', selector: PAY },
      });
      expect(value).toMatchObject({ error: 'device_ownership_unresolved', dispatched: false });
      expect(control.recoveryHint).toMatchObject({
        command: 'device-ownership',
        arguments: { operation: 'force-stop' },
      });
      expect(await ownership(handset, 'status')).toMatchObject({
        phase: 'unresolved',
        ownership: { pending: [{ kind: 'tap' }] },
      });
      expect(app.taps).toEqual(['Pay']);

      await intent.send('observe');
      await intent.act({ action: 'tap', selector: PAY });
      await intent.send('cancel');
      expect(app.taps).toEqual(['Pay', 'Pay']);
      expect(await ownership(handset, 'status')).toMatchObject({ phase: 'idle', active: 0 });
    },
  );
});

test('a tap is not sent again when a read finds the helper broken meanwhile', async ({ lab }) => {
  const { app, phone, handset } = await lab.android(till());
  const isClick = vi.fn((line: string) => line.includes('gestures/click'));
  phone.intercept(isClick, { hang: true });
  const tapping = handset.tap(PAY);
  await expect.poll(() => isClick).toHaveReturnedWith(true);
  const value = { error: 'unknown error', message: 'UiAutomation not connected!' };
  phone.intercept('GET /source', { status: 500, body: { value } });
  await handset.call('wait-text', { targetText: 'Pay' });
  expect(await tapping).toMatchObject({ ok: false, dispatched: true, ambiguous: true });
  expect(app.taps).toEqual([]);
});

test('a thaw that fails after it has thawed the app says that the device was reached', async ({ lab }) => {
  const { phone, handset } = await lab.android(till());
  await handset.call('freeze-app');
  expect(await handset.attempt('thaw-app', { pid: 1 })).toMatchObject({
    error: 'app_process_not_found',
    dispatched: true,
  });
  expect(phone.frozen).toEqual([]);
});

ownTest('an unknown outcome outlives its runtime, until it is reconciled', async ({ lab, box }) => {
  const { app, phone, handset } = await lab.android(till(), { helperInstalled: false });
  phone.intercept('input tap', { hang: true });
  const tapping = handset.tap(PAY);
  await expect.poll(() => phone.commands.some(([name]) => name === 'input')).toBe(true);
  await box.killRuntime();
  expect(await tapping).toMatchObject({ ambiguous: true });
  await expect.poll(async () => (await ownership(handset, 'status')).phase).toBe('unresolved');

  await handset.observe();
  expect(await handset.tap(PAY)).toMatchObject({
    error: 'device_ownership_unresolved',
    message: expect.stringContaining('reconcile'),
  });
  expect(await ownership(handset, 'reconcile')).toMatchObject({
    phase: 'idle',
    recovered: true,
    settlement: { outcome: 'unknown', abandoned: [{ kind: 'tap' }] },
  });
  expect(app.taps).toEqual([]);
  expect(await handset.tap(PAY)).toMatchObject({ ok: true });
});

test('one config folder writes to a device at a time, and any may read', async ({ lab, box }) => {
  const { app, handset } = await lab.android(till());
  const other = new Handset((await lab.otherRuntime()).bridge, handset.target);
  const intent = await handset.intent();
  expect(await other.tap(PAY)).toMatchObject({ ok: true });
  await intent.act({ action: 'tap', selector: PAY });

  const busy = { error: 'target_busy', dispatched: false, ownership: { config: box.config, operationId: intent.id } };
  expect(await other.tap(PAY)).toMatchObject(busy);
  expect(await other.attempt('clear-app-data')).toMatchObject(busy);
  expect(await ownership(other, 'reconcile')).toMatchObject(busy);
  expect(await ownership(other, 'status')).toMatchObject({ phase: 'owned', active: 1, maxActive: 1 });
  expect((await other.observe()).nodes).toHaveLength(1);

  await intent.decide({ agentDecision: 'complete' });
  expect(await other.tap(PAY)).toMatchObject({ ok: true });
  expect(app.taps).toHaveLength(3);
});

test('a running Script keeps others off, and one that waits for an answer does not', async ({ lab }) => {
  const { handset } = await lab.android(till());
  const source = `module.exports = async (ctx) => {
    await ctx.call('tap-text', { targetText: 'Pay' });
    await ctx.askAgent('Go on?');
    await new Promise(() => setInterval(() => {}, 1000));
  };`;
  const { operationId, pendingQuestion } = await handset.bridge.script(source, { target: handset.target });
  expect(await handset.tap(PAY)).toMatchObject({ ok: true });
  const { requestId, revision } = pendingQuestion;
  await handset.bridge.call('script', { operation: 'decide', operationId, requestId, revision, decision: true });
  expect(await handset.tap(PAY)).toMatchObject({ error: 'target_busy', ownership: { operationId } });

  expect(await ownership(handset, 'force-stop')).toMatchObject({ ok: true });
  const status = () => handset.bridge.call('script', { operation: 'status', operationId });
  await expect.poll(status).toMatchObject({ status: 'cancelled', error: 'force_stopped' });
  expect(await handset.tap(PAY)).toMatchObject({ ok: true });
});

ownTest(
  'force-stop frees a device whose host and runtime hang, while a terminal and another device go on',
  async ({ lab, box }) => {
    const { app, phone, handset } = await lab.android(till());
    const second = await lab.ios(till());
    const bystander = await second.handset.intent();
    const shell = await handset.bridge.agent.open();
    await shell.run('kept=yes');
    const intent = await handset.intent();
    // A write is pending before it is sent, so only the phone can tell that the tap hangs.
    let hasArrived = false;
    const isTap = (line: string) => {
      hasArrived ||= line.includes('gestures/click');
      return hasArrived;
    };
    phone.intercept(isTap, { hang: true });
    const tapping = intent.attempt({ action: 'tap', selector: PAY });
    await expect.poll(() => hasArrived).toBe(true);
    expect((await ownership(handset, 'status')).ownership.pending).toHaveLength(1);
    const { hostPid } = (await ownership(handset, 'status')).ownership;
    const runtimePid = box.runtimePid ?? 0;
    for (const pid of [hostPid, runtimePid]) process.kill(pid, 'SIGSTOP');

    const stopping = box.cli('app', 'device-ownership', '--operation', 'force-stop', '--serial', phone.serial);
    const { code, stdout } = await stopping.finally(() => process.kill(runtimePid, 'SIGCONT'));
    expect([code, JSON.parse(stdout).value]).toMatchObject([
      0,
      {
        phase: 'idle',
        ownershipReleased: true,
        remoteResetPending: false,
        stoppedHostPids: [hostPid],
        abandoned: [{ kind: 'tap' }],
      },
    ]);
    expect(phone.helperRunning).toBe(false);
    expect(await tapping).toMatchObject({ error: 'force_stopped', ambiguous: true });
    await expect.poll(() => intent.send('status')).toMatchObject({ status: 'cancelled', error: 'force_stopped' });

    expect(await handset.tap(PAY)).toMatchObject({ ok: true });
    expect(app.taps).toEqual(['Pay']);
    expect((await shell.run('echo $kept')).output).toContain('yes');
    await bystander.act({ action: 'tap', selector: PAY });
  },
);

test('with the phone away, force-stop says that its reset is pending, and works once it is back', async ({ lab }) => {
  const { phone, handset } = await lab.android(till());
  await handset.tap(PAY);
  phone.unplug();
  expect(await ownership(handset, 'force-stop')).toMatchObject({
    ok: false,
    ownershipReleased: true,
    remoteResetPending: true,
    remoteError: { code: expect.stringMatching(/^device_/) },
  });
  phone.replug();
  await (await lab.adb()).plug(phone);
  expect(await handset.tap(PAY)).toMatchObject({ error: 'device_reset_required', dispatched: false });
  expect(await ownership(handset, 'force-stop')).toMatchObject({ ok: true, remoteResetPending: false });
  expect(await handset.tap(PAY)).toMatchObject({ ok: true });
});

test('a host that hangs is ended, and the next command has a new one', RELEASE, async ({ lab }) => {
  const { handset } = await lab.android(till());
  await handset.observe();
  process.kill((await ownership(handset, 'status')).hostPids[0], 'SIGSTOP');
  expect(await handset.tap(PAY, { timeoutMs: 100 })).toMatchObject({ error: 'host_unresponsive', ambiguous: true });
  await handset.observe();
  expect(await handset.tap(PAY)).toMatchObject({ ok: true });
});

for (const canFreeze of [true, false])
  ownTest(
    `a frozen app is left alone, and thaws when its owner goes (system freezer: ${canFreeze})`,
    releaseIf(!canFreeze),
    async ({ lab, box }) => {
      const { app, phone, handset } = await lab.android(till());
      phone.canFreeze = canFreeze;
      expect(await handset.call('freeze-app')).toMatchObject({ method: canFreeze ? 'am-freeze' : 'signal' });
      expect(await handset.tap(PAY)).toMatchObject({ error: 'app_frozen', dispatched: false });
      expect(await ownership(handset, 'status')).toMatchObject({ phase: 'owned', ownership: { frozen: [app.id] } });
      await handset.call('thaw-app');
      expect([phone.frozen, (await ownership(handset, 'status')).phase]).toEqual([[], 'idle']);

      await handset.call('freeze-app');
      expect(await ownership(handset, 'force-stop')).toMatchObject({ phone: { thawed: [app.id] } });
      expect(phone.frozen).toEqual([]);

      await handset.call('freeze-app');
      await handset.call('uia-runtime', { operation: 'start' });
      expect([phone.frozen, phone.helperRunning]).toEqual([[app.id], true]);
      await box.killRuntime();
      await expect.poll(() => [phone.frozen, phone.helperRunning]).toEqual([[], false]);
    },
  );

test('a damaged journal stops writes until force-stop, and a newer one is left as it is', async ({ lab }) => {
  const { handset } = await lab.android(till());
  const { archivePath } = await ownership(handset, 'force-stop');
  expect(JSON.parse(readFileSync(archivePath, 'utf8'))).toMatchObject({ format: 1, abandoned: [] });
  const journal = archivePath.replace('abandoned.jsonl', 'journal.json');
  writeFileSync(journal, '{"format":1,"pend');
  expect(await handset.tap(PAY)).toMatchObject({
    error: 'device_ownership_corrupt',
    dispatched: false,
    recoveryHint: {},
  });
  await ownership(handset, 'force-stop');
  expect(await handset.tap(PAY)).toMatchObject({ ok: true });
  writeFileSync(journal, '{"format":2}');
  expect(await handset.tap(PAY)).toMatchObject({ error: 'format_too_new', dispatched: false });
});

ownTest("a reader's idle helper is not stopped under another config folder's writer", RELEASE, async ({ lab, box }) => {
  box.settings({ apps: { helperIdleSeconds: 1 } });
  const { phone, handset } = await lab.android(till());
  const bystander = await lab.android(till());
  const intent = await new Handset((await lab.otherRuntime()).bridge, handset.target).intent();
  await handset.call('uia-runtime', { operation: 'stop' });
  await handset.call('uia-runtime', { operation: 'start' });
  await intent.act({ action: 'tap', selector: PAY });
  // The other phone, used later, shows that the idle time is up.
  await bystander.handset.observe();
  await expect.poll(() => bystander.phone.helperRunning).toBe(false);
  expect(phone.helperRunning).toBe(true);
  await intent.send('cancel');
  await expect.poll(() => phone.helperRunning).toBe(false);
});
