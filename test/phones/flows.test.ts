import { describe, expect } from 'vitest';
import { DartApp } from '../support/dart.ts';
import { type Handset, type Lab, NATIVE_PATHS, namesOf, sharedTest as test } from '../support/lab.ts';
import type { App } from '../support/mobile/app.ts';
import { flutter, webView } from '../support/mobile/hybrids.ts';
import { needs } from '../support/needs.ts';
import { releaseIf } from '../support/release.ts';
import { refsOf } from '../support/web.ts';

const PASSWORD = 's3cret pass';

interface Path {
  handset: Handset;
  /** Absent where the app is a page. */
  app?: App;
}

type Context = Parameters<typeof needs>[0];

const PATHS: Record<string, (lab: Lab, context: Context) => Promise<Path>> = {
  ...Object.fromEntries(Object.entries(NATIVE_PATHS).map(([name, open]) => [name, (lab: Lab) => open(lab)])),
  'a WebView': webView,
  Flutter: flutter,
};

const LOGIN_SCRIPT = `module.exports = async (ctx) => {
  const act = async (action) => {
    const reply = await ctx.call('act', { action });
    if (!reply.ok) throw new Error(reply.result.message);
  };
  await act({ action: 'inputText', selector: { testId: 'email' }, value: 'ada@example.com' });
  await act({ action: 'inputText', selector: { testId: 'password' }, value: ctx.inputs.password });
  await act({ action: 'tap', selector: { text: 'Sign in' } });
  await act({ action: 'tap', selector: { text: 'Add one' } });
  const { ok, evidence } = await ctx.call('wait-for', { selector: { text: 'Count: 1' } });
  await ctx.assert({ name: 'It counted', condition: ok, evidence });
};`;

describe.each(Object.entries(PATHS))('one login flow on %s', (path, open) => {
  const isFirst = path === 'Android with the helper';

  test('passes as an Intent, whose export passes again', releaseIf(!isFirst), async ({ lab, box, task, skip }) => {
    const { handset, app } = await open(lab, { task, skip });
    const intent = await handset.intent();
    expect(namesOf(intent.last.summary)).toContain('Sign in to Shop');
    expect(intent.last.summary.foreground).toMatchObject({ status: 'match' });

    await intent.act({ action: 'inputText', selector: { testId: 'email' }, value: 'ada@example.com' });
    await intent.act({ action: 'inputText', selector: { testId: 'password' }, value: PASSWORD });
    await intent.act({ action: 'tap', selector: refsOf(intent.last.summary, 'Sign in')[0] });
    expect(namesOf(intent.last.summary)).toContain('Welcome, Ada');
    expect(await intent.attempt({ action: 'tap', selector: { text: 'Delete' } })).toMatchObject({
      error: 'target_ambiguous',
      dispatched: false,
    });
    await intent.act({ action: 'tap', selector: { text: 'Delete', within: { text: 'Item 2' } } });
    expect(namesOf(intent.last.summary)).not.toContain('Item 2');
    expect(await intent.decide({ agentDecision: 'complete' })).toMatchObject({ ok: true, status: 'completed' });
    expect(box.filesHolding(PASSWORD)).toEqual([]);

    for (const language of ['javascript', 'python']) {
      if (language === 'python') needs({ task, skip }, 'python3');
      if (app) app.reset();
      else await handset.act({ action: 'reload' });
      const { source, requiredInputs, warnings } = await intent.send('export', { language });
      expect([requiredInputs, warnings]).toEqual([['secret1'], undefined]);
      const again = await handset.bridge.script(source, { language, inputs: { secret1: PASSWORD } });
      expect(again, JSON.stringify(again)).toMatchObject({ status: 'completed' });
      expect(namesOf(await handset.observe())).toContain('Welcome, Ada');
    }
  });

  test('passes as a Script', releaseIf(path !== 'iOS'), async ({ lab, box, task, skip }) => {
    const { handset } = await open(lab, { task, skip });
    const ran = await handset.bridge.script(LOGIN_SCRIPT, { target: handset.target, inputs: { password: PASSWORD } });
    expect(ran, JSON.stringify(ran)).toMatchObject({
      status: 'completed',
      rollingSummary: { assertions: { passed: 1, failed: 0, inconclusive: 0 } },
    });
    expect(box.filesHolding(PASSWORD)).toEqual([]);

    const { operationId } = ran;
    await handset.bridge.call('evidence', { operation: 'export', namespace: 'script', operationId, outputDir: path });
    expect(box.read(`${path}/report.html`)).toContain('data:image/jpeg;base64,');
  });
});

test('an Intent switches provider and app through observe', async ({ lab, task, skip }) => {
  const { handset, phone } = await webView(lab, { task, skip });
  const intent = await handset.through('native').intent();
  expect(await intent.attempt({ action: 'tap', provider: 'h5', selector: { css: 'button' } })).toMatchObject({
    error: 'observation_provider_mismatch',
  });
  expect(await intent.send('observe', { provider: 'h5' })).toMatchObject({
    provider: 'h5',
    summary: { page: { title: 'Test page' }, executionTarget: { packageName: 'com.example.shop', provider: 'h5' } },
  });
  await intent.act({ action: 'tap', selector: { css: 'button' } });
  expect(namesOf(intent.last.summary)).toContain('Wrong email or password');

  // A switch that fails leaves the Intent where it was.
  const other = { packageName: phone.askPermission('com.example.shop', 'android.permission.CAMERA').id };
  expect(await intent.send('observe', { observationTarget: other })).toMatchObject({
    ok: false,
    status: 'waiting_for_observation',
    observationTarget: null,
  });
  const { control } = await handset.bridge.envelope('intent', {
    operation: 'observe',
    operationId: intent.id,
    provider: 'uia',
  });
  expect(control.warnings).toMatchObject([{ code: 'foreground_package_mismatch' }]);
  expect(control.foregroundObservations).toMatchObject([{ status: 'mismatch', actual: other }]);
  expect((await intent.send('observe', { observationTarget: other })).summary.foreground.status).toBe('match');
  await intent.act({ action: 'tap', selector: { text: "Don't allow" } });
  expect(phone.foreground).toBe('com.example.shop');
  expect(await intent.send('observe', { observationTarget: { targetId: 'main' } })).toMatchObject({
    field: 'observationTarget.targetId',
  });
});

test("a WebView's own commands read, act and listen", async ({ lab, task, skip }) => {
  const { handset, phone } = await webView(lab, { task, skip });
  const { pages } = await handset.call('webview-pages');
  expect(pages).toMatchObject([{ title: 'Test page', visible: true }]);
  const { pageRef, dom } = await handset.call('h5-dom', { webViewId: pages[0].webViewId });
  const element = dom.controls.find(({ label }: { label: string }) => label === 'Email');
  await handset.call('flutter-h5-input', {
    selector: { ariaLabel: 'Email' },
    text: '你好 $(id)',
    expectedTarget: { pageRef, element },
  });
  const read = await handset.call('h5-eval', {
    script: 'document.querySelector("input").value',
    expectedPage: pageRef,
  });
  expect(read.result).toBe('你好 $(id)');
  await handset.call('h5-click', { selector: { text: 'Sign in' } });
  expect(await handset.call('h5-wait', { targetText: 'Wrong email' })).toMatchObject({ matched: true });

  const script = 'console.warn("hello"), localStorage.cart = "2", fetch("/nowhere").then((it) => it.status)';
  expect(await handset.call('webview-network', { script, durationMs: 0, urlFilter: 'nowhere' })).toMatchObject({
    scriptResult: 404,
    requests: [{ statusCode: 404 }],
    console: expect.arrayContaining([expect.objectContaining({ text: 'hello' })]),
  });
  expect((await handset.call('state')).items).toMatchObject([{ key: 'cart', value: '2' }]);
  const sneaking = `module.exports = async (ctx) => (await ctx.call('webview-console', { script: '1', durationMs: 0 })).error`;
  expect((await handset.bridge.script(sneaking, { target: handset.target })).result).toBe(
    'command_not_in_default_allowlist',
  );

  await handset.call('stop-app');
  phone.launch('com.example.shop');
  expect(await handset.attempt('h5-dom')).toMatchObject({
    ok: false,
    message: expect.stringContaining('setWebContentsDebuggingEnabled'),
  });
  expect((await (await lab.adb()).adb('forward', '--list')).stdout.trim()).toBe('');
});

test("a Flutter app's service is found in its log, and gives widgets, logs and hot reload", async ({
  lab,
  task,
  skip,
}) => {
  const { handset, dart } = await flutter(lab, { task, skip });
  expect(JSON.stringify(await handset.call('flutter-tree'))).toContain('Scaffold');
  await handset.call('logs');
  await dart.tell('print from dart');
  await expect.poll(async () => (await handset.call('logs', { grep: 'from dart' })).items.length).toBe(1);

  expect(await handset.attempt('flutter-reload')).toMatchObject({
    ok: false,
    message: expect.stringContaining('flutter run'),
  });
  const tool = await dart.attachTool();
  await handset.call('flutter-reload');
  expect(tool.calls.reloadSources).toBe(1);

  await handset.call('input-flutter-text', { selector: { testId: 'email' }, text: 'ada@example.com' });
  await handset.call('input-flutter-text', { selector: { testId: 'password' }, text: PASSWORD, hideKeyboard: true });
  await handset.call('tap-flutter-text', { targetText: 'Sign in' });
  await handset.call('scroll-flutter', { targetText: 'Item 30' });
  expect(namesOf((await handset.call('flutter-nodes')).summary)).toContain('Item 30');
});

test("a Flutter app on iOS is touched through WebDriverAgent, and read at its service's URL", async ({
  lab,
  task,
  skip,
}) => {
  needs({ task, skip }, 'dart');
  const dart = lab.own(await DartApp.start(lab.box.home));
  const { handset, app } = await lab.ios();
  expect(await handset.attempt('ios-flutter-tree')).toMatchObject({ error: 'vm_service_not_found' });
  expect(JSON.stringify(await handset.call('ios-flutter-tree', { vmServiceUrl: dart.url }))).toContain('Scaffold');
  await handset.call('ios-tap-flutter', { selector: { text: 'Sign in' } });
  expect(app.taps).toEqual(['Sign in']);
});
