// @module-tag release
// The same checks on the stand-ins, and on a real device where one is named. See docs/phones.md.
import { readFileSync } from 'node:fs';
import { PNG } from 'pngjs';
import { describe, expect } from 'vitest';
import { Handset, type Lab, NATIVE_PATHS, namesOf, test as ownTest, sharedTest } from '../support/lab.ts';
import { App, type Widget } from '../support/mobile/app.ts';
import { flutter, webView } from '../support/mobile/hybrids.ts';
import type { needs } from '../support/needs.ts';
import { Bridge, type Node } from '../support/web.ts';

const { TILLER_TEST_SERIAL: serial, TILLER_TEST_WDA_URL: wdaUrl } = process.env;
const { TILLER_TEST_WEBVIEW_APP: webViewApp, TILLER_TEST_FLUTTER_APP: flutterApp } = process.env;

/** A real device is reached through this machine's adb server, which takes a runtime with that environment. */
const test = serial || wdaUrl ? ownTest : (sharedTest as unknown as typeof ownTest);

type Context = Parameters<typeof needs>[0];
type Subject = [name: string, open: (lab: Lab, context: Context) => Promise<Handset>];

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

async function realAndroid(lab: Lab, packageName: string, helper: 'start' | 'stop' = 'start'): Promise<Handset> {
  const handset = await real(lab, { platform: 'android', serial, packageName });
  await handset.call('uia-runtime', { operation: helper });
  return handset;
}

const SUBJECTS = Object.entries(NATIVE_PATHS).map(
  ([name, open]): Subject => [`a stand-in for ${name}`, async (lab) => (await open(lab, settings())).handset],
);
const WEBVIEWS: Subject[] = [['a stand-in', async (lab, context) => (await webView(lab, context)).handset]];
const FLUTTER_APPS: Subject[] = [['a stand-in', async (lab, context) => (await flutter(lab, context)).handset]];

if (serial) {
  SUBJECTS.push([`${serial}, Android with the helper`, (lab) => realAndroid(lab, 'com.android.settings')]);
  SUBJECTS.push([`${serial}, Android with the stock tools`, (lab) => realAndroid(lab, 'com.android.settings', 'stop')]);
  if (webViewApp) WEBVIEWS.push([webViewApp, async (lab) => (await realAndroid(lab, webViewApp)).through('h5')]);
  if (flutterApp)
    FLUTTER_APPS.push([flutterApp, async (lab) => (await realAndroid(lab, flutterApp)).through('flutter')]);
}
if (wdaUrl)
  SUBJECTS.push([
    wdaUrl,
    (lab) => real(lab, { platform: 'ios', deviceId: 'real', bundleId: 'com.apple.Preferences', wdaUrl }),
  ]);

const SEARCH_SCRIPT = `module.exports = async (ctx) => {
  const { result } = await ctx.call('observe', {});
  const { nodeRef } = result.summary.nodes.find((it) => /^search/i.test(it.text ?? it.label ?? it.placeholder));
  await ctx.call('act', { action: { action: 'tap', selector: { nodeRef } } });
  await ctx.call('wait-for', { selector: { role: 'input' } });
  const { ok, evidence } = await ctx.call('act', { action: { action: 'inputText', selector: { role: 'input' }, value: 'wifi' } });
  await ctx.assert({ name: 'It took the text', condition: ok, evidence });
};`;

async function launched(handset: Handset) {
  if (handset.target.platform === 'ios') await handset.call('ios-launch-app', { terminateExisting: true });
  else await handset.call('stop-app').then(() => handset.call('launch-app'));
  await handset.bridge.call('wait-for', { target: handset.target, targetText: 'Se' });
  return handset.bridge.envelope('observe', { target: handset.target });
}

describe.each(SUBJECTS)('%s', (name, open) => {
  test('shows its app in 12 KB, and gives a picture of it', async ({ lab, task, skip }) => {
    const handset = await open(lab, { task, skip });
    const envelope = await launched(handset);
    expect(envelope.value.summary.foreground.status).toBe('match');
    expect(namesOf(envelope.value.summary).length).toBeGreaterThan(0);
    expect(Buffer.byteLength(JSON.stringify(envelope))).toBeLessThanOrEqual(12_000);
    const { path, width } = await handset.call(handset.target.platform === 'ios' ? 'ios-screenshot' : 'screenshot');
    expect(PNG.sync.read(readFileSync(path)).width).toBe(width);
  });

  test('runs a Script', async ({ lab, task, skip }) => {
    const handset = await open(lab, { task, skip });
    await launched(handset);
    expect(await handset.bridge.script(SEARCH_SCRIPT, { target: handset.target })).toMatchObject({
      status: 'completed',
      rollingSummary: { assertions: { passed: 1, failed: 0, inconclusive: 0 } },
    });
  });

  if (name.includes('Android'))
    test('tells of its app, its permissions and its log', async ({ lab, task, skip }) => {
      const handset = await open(lab, { task, skip });
      await launched(handset);
      expect((await handset.call('status')).app).toMatchObject({
        installed: true,
        pids: expect.arrayContaining([expect.any(Number)]),
      });
      expect(await handset.call('permission-state', { permission: 'android.permission.INTERNET' })).toMatchObject({
        granted: true,
      });
      expect(await handset.call('logs')).toMatchObject({ stream: 'logs', nextCursor: expect.any(String) });
      expect(await handset.attempt('launch-activity', { activity: '.NoSuchActivity' })).toMatchObject({
        error: 'launch_failed',
      });
    });

  test('takes a tap and typed text, refuses what is stale, and is freed by force-stop', async ({ lab, task, skip }) => {
    const handset = await open(lab, { task, skip });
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

test.for(WEBVIEWS)('the WebView of %s is read, and heard', async ([, open], { lab, task, skip }) => {
  const handset = await open(lab, { task, skip });
  expect(namesOf(await handset.observe()).length).toBeGreaterThan(0);
  await handset.call('h5-eval', { script: 'console.log("from the test")' });
  await expect
    .poll(async () => (await handset.call('logs', { grep: 'from the test' })).items.length)
    .toBeGreaterThan(0);
});

test.for(FLUTTER_APPS)(
  'the Flutter app of %s gives its screen and its widgets',
  async ([, open], { lab, task, skip }) => {
    const handset = await open(lab, { task, skip });
    expect(namesOf(await handset.observe()).length).toBeGreaterThan(0);
    expect(JSON.stringify(await handset.call('flutter-tree'))).toMatch(/(Material|Cupertino|Widgets)App/);
  },
);
