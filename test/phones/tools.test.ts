import { describe, expect } from 'vitest';
import { AppTools, refIn } from '../support/app-tools.ts';
import { NATIVE_PATHS, test as ownTest, sharedTest as test } from '../support/lab.ts';
import { releaseIf } from '../support/release.ts';

const PASSWORD = 's3cret pass';

describe.each(Object.entries(NATIVE_PATHS))('the three tools on %s', (path, open) => {
  test('launch an app, sign in, and export that', releaseIf(path.includes('stock')), async ({ lab, box }) => {
    const started = await open(lab);
    const { app, handset } = started;
    const { bridge, target } = handset;
    const tools = new AppTools(bridge.agent);
    await handset.call('wda' in started ? 'ios-stop-app' : 'stop-app');
    const screen = await tools.open({ app: app.id, device: target.deviceId, wdaUrl: target.wdaUrl });
    expect(screen).toContain('"Sign in to Shop"');

    const changes = await tools.act(
      { action: 'inputText', selector: { testId: 'email' }, value: 'ada@example.com' },
      { action: 'inputText', selector: { testId: 'password' }, value: PASSWORD },
      { action: 'tap', selector: refIn(screen, 'button "Sign in"') },
    );
    expect(changes).toContain('"Welcome, Ada"');
    const counted = await tools.act({ action: 'tap', selector: { text: 'Add one' } });
    expect(counted).toContain('"Count: 1"');
    expect(Buffer.byteLength(counted)).toBeLessThan(300);
    const actions = [{ action: 'tap', selector: { text: 'Delete' } }];
    const ambiguous = await tools.attempt('act', { actions, screenshot: true });
    expect(ambiguous.images).toHaveLength(1);
    expect(ambiguous.text).toMatch(/^refused: target_ambiguous .*\n {2}candidate button "Delete" \[\w+\] in "/);
    const { text, images } = await tools.attempt('look', { find: 'Item 2', screenshot: true });
    expect(text).toContain('"Item 2"');
    expect(images).toHaveLength(1);
    expect((await bridge.call('wda' in started ? 'ios-tree' : 'tree')).ok).toBe(true);

    const { script, requiredInputs } = await bridge.call('intent', { operation: 'export' });
    expect(requiredInputs).toEqual(['secret1']);
    await handset.call('wda' in started ? 'ios-stop-app' : 'stop-app');
    app.reset();
    const run = await bridge.script(script.source, { inputs: { secret1: PASSWORD } });
    expect(run).toMatchObject({ status: 'completed', rollingSummary: { assertions: { failed: 0, inconclusive: 0 } } });
    expect(run.rollingSummary.assertions.passed).toBeGreaterThan(0);
    expect(box.filesHolding(PASSWORD)).toEqual([]);
  });
});

ownTest('a phone is not held between calls, and one of several must be named', async ({ lab }) => {
  const { app, handset } = await lab.android();
  const tools = new AppTools(handset.bridge.agent);
  const tap = { action: 'tap', selector: { testId: 'email' } };
  await tools.open({ app: app.id });
  await tools.act(tap);
  const other = await lab.otherRuntime();
  expect(await other.bridge.attempt('act', { target: handset.target, action: tap })).toMatchObject({ ok: true });

  const { phone } = await lab.android();
  const { text, isError } = await tools.attempt('open', { app: app.id });
  expect({ text, isError }).toEqual({ text: expect.stringContaining(phone.serial), isError: true });
  expect((await tools.attempt('open', { app: app.id, profile: 'work' })).text).toContain('does not go with app');
});
