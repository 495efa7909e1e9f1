import { expect } from 'vitest';
import { namesOf, sharedTest, test } from '../support/lab.ts';
import { RELEASE } from '../support/release.ts';

test(
  'the helper gets no port for its screen stream, also when it starts again, and leaves none open',
  RELEASE,
  async ({ lab, box }) => {
    box.settings({ apps: { helperIdleSeconds: 2 } });
    const { phone, handset } = await lab.android();
    for (const _ of [1, 2]) {
      await handset.observe();
      expect(Object.fromEntries(phone.listeners)).toEqual({ 6790: '::', 7810: '127.0.0.1' });
      await expect.poll(() => phone.listeners.size).toBe(0);
    }
  },
);

sharedTest(
  'the helper gets no port for its screen stream, and leaves none open when it is stopped',
  async ({ lab }) => {
    const { phone, handset } = await lab.android();
    await handset.observe();
    expect(Object.fromEntries(phone.listeners)).toEqual({ 6790: '::', 7810: '127.0.0.1' });
    await handset.call('uia-runtime', { operation: 'stop' });
    await expect.poll(() => phone.listeners.size).toBe(0);
  },
);

sharedTest('on a phone with no netcat the helper still works, and its stream shows nothing', async ({ lab }) => {
  const { phone, handset } = await lab.android();
  phone.intercept('toybox netcat', { stderr: 'toybox: Unknown command netcat\n', code: 127, always: true });
  expect(namesOf(await handset.observe())).toContain('Sign in to Shop');
  expect(phone.helper.settings).toMatchObject({ mjpegScalingFactor: 1, mjpegServerScreenshotQuality: 1 });
});

sharedTest('the stream of a helper that Appium started is left as it is', async ({ lab }) => {
  const { phone, handset } = await lab.android();
  void phone.helper.start();
  await handset.observe();
  expect(phone.helper.settings).toMatchObject({ enableMultiWindows: true, mjpegScalingFactor: 50 });
});
