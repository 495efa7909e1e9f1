import { expect } from 'vitest';
import { namesOf, test } from '../support/lab.ts';

test('the helper gets no port for its screen stream, also when it starts again, and leaves none open', async ({
  lab,
  box,
}) => {
  box.settings({ apps: { helperIdleSeconds: 2 } });
  const { phone, handset } = await lab.android();
  for (const _ of [1, 2]) {
    await handset.observe();
    expect(Object.fromEntries(phone.listeners)).toEqual({ 6790: '::', 7810: '127.0.0.1' });
    await expect.poll(() => phone.listeners.size).toBe(0);
  }
});

test('on a phone with no netcat the helper still works, and its stream shows nothing', async ({ lab }) => {
  const { phone, handset } = await lab.android();
  phone.intercept('toybox netcat', { stderr: 'toybox: Unknown command netcat\n', code: 127, always: true });
  expect(namesOf(await handset.observe())).toContain('Sign in to Shop');
  expect(phone.helper.settings).toMatchObject({ mjpegScalingFactor: 1, mjpegServerScreenshotQuality: 1 });
});

test('the stream of a helper that Appium started is left as it is', async ({ lab }) => {
  const { phone, handset } = await lab.android();
  void phone.helper.start();
  await handset.observe();
  expect(phone.helper.settings).toMatchObject({ enableMultiWindows: true, mjpegScalingFactor: 50 });
});
