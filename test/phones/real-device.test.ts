// The same checks on the stand-ins, and on a real device where one is named. See docs/phones.md.
import { readFileSync } from 'node:fs';
import { PNG } from 'pngjs';
import { describe, expect } from 'vitest';
import { Handset, type Lab, NATIVE_PATHS, namesOf, test } from '../support/lab.ts';
import { App, type Widget } from '../support/mobile/app.ts';
import { Bridge, type Node } from '../support/web.ts';

const { TILLER_TEST_SERIAL: serial, TILLER_TEST_WDA_URL: wdaUrl } = process.env;

/** Like the system's settings: a first screen from which a search field is reached. */
function settings(): App {
  return new App('com.example.settings', (app) => {
    const field: Widget = { kind: 'field', hint: 'Search', box: [20, 100, 380, 150] };
    const onTap = () => app.push({ name: '.Search', widgets: [field] });
    return { name: '.Main', widgets: [{ kind: 'button', text: 'Search settings', box: [20, 100, 380, 150], onTap }] };
  });
}

async function real(lab: Lab, target: Record<string, unknown>): Promise<Handset> {
  const adb = Object.entries(process.env).filter(([name]) => /^(ADB|ANDROID)_/.test(name));
  lab.box.variables = Object.fromEntries(adb) as Record<string, string>;
  return new Handset(new Bridge(await lab.box.agent()), target);
}

const SUBJECTS: [string, (lab: Lab) => Promise<Handset>][] = Object.entries(NATIVE_PATHS).map(([name, open]) => [
  `a stand-in for ${name}`,
  async (lab) => (await open(lab, settings())).handset,
]);
if (serial)
  SUBJECTS.push([serial, (lab) => real(lab, { platform: 'android', serial, packageName: 'com.android.settings' })]);
if (wdaUrl)
  SUBJECTS.push([
    wdaUrl,
    (lab) => real(lab, { platform: 'ios', deviceId: 'real', bundleId: 'com.apple.Preferences', wdaUrl }),
  ]);

async function launched(handset: Handset) {
  if (handset.target.platform === 'ios') await handset.call('ios-launch-app', { terminateExisting: true });
  else await handset.call('stop-app').then(() => handset.call('launch-app'));
  await handset.bridge.call('wait-for', { target: handset.target, targetText: 'Se' });
  return handset.bridge.envelope('observe', { target: handset.target });
}

describe.each(SUBJECTS)('%s', (_, open) => {
  test('shows its app in 12 KB, and gives a picture of it', async ({ lab }) => {
    const handset = await open(lab);
    const envelope = await launched(handset);
    expect(envelope.value.summary.foreground.status).toBe('match');
    expect(namesOf(envelope.value.summary).length).toBeGreaterThan(0);
    expect(Buffer.byteLength(JSON.stringify(envelope))).toBeLessThanOrEqual(12_000);
    const { path, width } = await handset.call(handset.target.platform === 'ios' ? 'ios-screenshot' : 'screenshot');
    expect(PNG.sync.read(readFileSync(path)).width).toBe(width);
  });

  test('takes a tap and typed text, refuses what is stale, and is freed by force-stop', async ({ lab }) => {
    const handset = await open(lab);
    await launched(handset);
    const intent = await handset.intent();
    const find = (test: (node: Node) => boolean) => ({ nodeRef: intent.last.summary.nodes.find(test)?.nodeRef });
    const search = find(({ text, label, placeholder }) => /^search/i.test(String(text ?? label ?? placeholder)));
    await intent.act({ action: 'tap', selector: search });
    await intent.act({ action: 'wait', selector: { role: 'input' } });
    for (const value of ['a; $(b) 100%s', '设置']) {
      const typed = await intent.attempt({ action: 'inputText', selector: { role: 'input' }, value });
      if (typed.error === 'input_unsupported') expect([value, typed.dispatched]).toEqual(['设置', false]);
      else expect(typed.summary.nodes).toContainEqual(expect.objectContaining({ role: 'input', value }));
    }
    expect(await intent.attempt({ action: 'tap', selector: search })).toMatchObject({ error: 'reobserve_required' });

    const { serial, deviceId } = handset.target;
    expect(await handset.bridge.call('device-ownership', { operation: 'force-stop', serial, deviceId })).toMatchObject({
      ownershipReleased: true,
    });
    await expect.poll(() => intent.send('status')).toMatchObject({ error: 'force_stopped' });
    expect((await launched(handset)).execution.ok).toBe(true);
  });
});
