import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { sharedTest as labTest, NATIVE_PATHS } from '../support/lab.ts';
import { releaseIf } from '../support/release.ts';
import type { Sandbox } from '../support/sandbox.ts';
import type { Site } from '../support/site.ts';
import { Page, runtimeTest, textsOf } from '../support/web.ts';
import { Win } from '../support/window.ts';

const PASSWORD = 'Zebra p@ss"w0rd\\ü&Quokka';
const TRACE = /Zebra|Quokka|WmVicm|plYnJh|aZWJyY/;
const FIELD = { selector: { css: '#f' } };

/** It sends the field off in every way, under names that tell nothing, and repeats it wherever a page can. */
const LOUD = `<input id="f" name="q7" type="password"><button onclick="send(f.value)">Send</button><p id="out"></p><script>
  async function send(it) {
    const post = (body, headers) => fetch('/echo', { method: 'POST', body, headers });
    const form = new FormData();
    form.append('q7', it);
    const basic = btoa('ada:' + it);
    post(new URLSearchParams({ user: 'ada', q7: it }));
    post(JSON.stringify({ user: 'ada', q7: it, nested: JSON.stringify({ it }) }));
    post(form);
    post('<login><q7>' + it.replaceAll('&', '&amp;') + '</q7></login>');
    post(basic, { authorization: 'Basic ' + basic, 'x-q7': encodeURIComponent(it) });
    fetch('/missing?user=ada&q7=' + encodeURIComponent(it));
    console.log('sending', it, { padded: '-'.repeat(42) + ' ' + it + ' ' + '-'.repeat(80) });
    localStorage.last = it;
    history.pushState(null, '', '?q7=' + encodeURIComponent(it));
    setTimeout(() => { throw new Error('refused ' + it); });
  }
</script>`;

const STREAMS = ['web-network', 'web-logs', 'web-events', 'web-state'];

/** All that an agent can read of a page, in replies that are also saved. */
async function everything({ bridge, target }: Page): Promise<string> {
  const replies = [];
  for (const command of [...STREAMS, 'web-observe', 'web-dom', 'web-sessions']) {
    const args = command === 'web-sessions' ? {} : target;
    replies.push((await bridge.envelope(command, args, { extract: { mode: 'select', path: '' } })).value);
  }
  return JSON.stringify(replies);
}

/** A browser's own profile is not Tiller's record. */
const stored = (box: Sandbox, text: string) =>
  box.filesHolding(text).filter((it) => !/\/(browsers|profiles)\//.test(it));

const test = runtimeTest.extend<{ site: Site }>({
  site: async ({ site }, use) => {
    const headers = { 'content-type': 'text/plain; charset=utf-8' };
    site.route('/echo', (request, response) => request.pipe(response.writeHead(200, headers)));
    await use(site);
  },
});

for (const how of [{}, { keystrokes: true }])
  test(
    `a typed password is in no reply, however the page passes it on (${JSON.stringify(how)})`,
    releaseIf('keystrokes' in how),
    async ({ bridge, site, box }) => {
      const page = await bridge.open(site.page(LOUD));
      await page.call('web-input', { ...FIELD, value: PASSWORD, ...how });
      const replies = [await page.click({ text: 'Send' })];
      await page.evaluate(`out.textContent = 'x'.repeat(290) + ' ' + f.value; document.title = f.value; 0`);
      replies.push(await page.attempt('web-eval', { script: 'throw new Error(f.value)' }));
      for (const bodyMaxBytes of [16, 18]) replies.push(await page.call('web-network', { bodyMaxBytes }));
      const seen = JSON.stringify(replies) + (await everything(page));
      expect(seen).not.toMatch(TRACE);
      for (const kept of ['user=ada&q7=[redacted]', 'sending [redacted]', 'refused [redacted]', '<q7>[redacted]</q7>'])
        expect(seen).toContain(kept);
      expect((await page.call('web-logs', { grep: 'Zebra' })).items).toEqual([]);
      expect(stored(box, 'Zebra')).toEqual([]);
    },
  );

test('nor is one that the page filled in, showed, kept in a frame, or sent by leaving', async ({ bridge, site }) => {
  const frame = site.page('<form action="/echo"><input name="q7" type="password" value="Zebra-in-frame"></form>');
  const page = await bridge.open(
    site.page(`<input id="f" type="password" hidden><iframe src="${frame}" hidden></iframe>
    <input id="g" name="g" type="password"><button onclick="g.outerHTML = '<input id=g name=g value=' + g.value + '>'">Show</button>
    <input id="dots" style="-webkit-text-security: disc">`),
  );
  await page.evaluate(
    `f.value = 'Zebra-autofilled'; fetch('/echo?x=' + f.value); frames[0].document.forms[0].submit(); 0`,
  );
  await page.call('web-input', { selector: { css: '#g' }, value: 'abc' });
  await page.click({ text: 'Show' });
  await page.call('web-input', { selector: { css: '#g' }, value: 'Quokka-shown' });
  await page.call('web-input', { selector: { css: '#dots' }, value: 'Quokka-dotted' });
  await page.evaluate('console.log(g.value, dots.value)');
  await expect.poll(() => everything(page)).toContain('/echo?q7=[redacted]');
  expect(await everything(page)).not.toMatch(TRACE);
});

test("nor does a caller's own JavaScript bring one back, or into a saved reply", async ({ bridge, site, box }) => {
  const page = await bridge.open(site.page(`${LOUD}<input id="g" type="password" hidden>`));
  await page.call('web-input', { ...FIELD, value: PASSWORD });
  const script = `g.value = 'hunter'; ({ path: f.value, all: [g.value, 'sent ' + f.value], name: f.name })`;
  const extract = { mode: 'select', path: '/result' };
  const { value, control } = await bridge.envelope('web-eval', { ...page.target, script }, { extract });
  expect(value).toEqual({ path: '[redacted]', all: ['[redacted]', 'sent [redacted]'], name: 'q7' });
  expect(control.source.persisted).toBe(true);
  expect(stored(box, 'Zebra')).toEqual([]);
});

for (const value of ['e', 'abc', 'admin', 'password', '1234'])
  test(
    `the password ${value} is masked as a value, and spoils no other text`,
    releaseIf(value !== 'admin'),
    async ({ bridge, site }) => {
      const words = 'Reset the admin password of abcd, order 912345';
      const page = await bridge.open(site.page(`${LOUD}<p>${words}</p>`, '/admin/password'));
      await page.call('web-input', { ...FIELD, value, keystrokes: true });
      await page.click({ text: 'Send' });
      expect(textsOf(page.summary)).toContain(words);
      expect(page.summary).toMatchObject({ page: { url: `${site.origin}/admin/password?q7=[redacted]` } });
      const { items } = await page.call('web-network', { method: 'POST' });
      expect(items.map(({ requestBody }: { requestBody: string }) => requestBody)).toEqual(
        expect.arrayContaining([
          'user=ada&q7=[redacted]',
          '{"user":"ada","q7":"[redacted]","nested":"{\\"it\\":\\"[redacted]\\"}"}',
          expect.stringContaining('name="q7"\r\n\r\n[redacted]\r\n'),
        ]),
      );
    },
  );

test('a screenshot has dots for a password that the page shows, and the page is left as it was', async ({
  bridge,
  site,
}) => {
  const page = await bridge.open(
    site.page('<input id="f" type="password" oninput="type = \'text\'; blur()" spellcheck="false">'),
  );
  const pictures = [];
  for (const value of ['Zebra-42', 'Quokka-7']) {
    await page.call('web-input', { ...FIELD, value });
    pictures.push((await page.call('web-screenshot')).artifact.sha256);
  }
  expect(pictures[0]).toBe(pictures[1]);
  expect(await page.evaluate('[f.type, f.hasAttribute("style")]')).toEqual(['text', false]);
});

test('fields with secret names are masked though nobody typed them', async ({ bridge, site }) => {
  const page = await bridge.open(site.page(''));
  await page.evaluate(`const form = new FormData(); form.append('user[password]', 'Zebra');
    Promise.all([form, '{"client_secret":"Zebra","pin":7391,"page":2}', 'user%5Bpassword%5D=Zebra&n=1'].map((body) =>
      fetch('/echo?access_token=Zebra&n=1', { method: 'POST', body, headers: { 'x-db-password': 'Zebra' } }).then((it) => it.text())))`);
  const seen = JSON.stringify((await page.call('web-network', { method: 'POST' })).items);
  expect(seen).not.toMatch(/Zebra|:7391/);
  for (const kept of ['access_token=[redacted]&n=1', '\\"page\\":2', '%5D=[redacted]&n=1'])
    expect(seen).toContain(kept);
});

test('evidence loses a password that its goal or source quoted, or that was typed key by key', async ({
  bridge,
  site,
  box,
}) => {
  const page = await bridge.open(site.page(LOUD));
  const intent = await page.intent({ goal: 'Sign in with Zebra-42', recordingDir: 'film' });
  await intent.act({ action: 'inputText', ...FIELD, value: 'Zebra-42' });
  await intent.act({ action: 'pressKey', key: 'Ж' });
  await intent.decide({ agentDecision: 'complete', reason: 'Zebra-42 worked' });
  const script = await bridge.script(
    `module.exports = async (ctx) => {
      await ctx.call('web-input', { selector: { css: '#f' }, value: 'Quokka-42' });
      await ctx.call('web-key', { selector: { css: '#f' }, key: ctx.inputs.key });
      return (await ctx.call('web-eval', { script: 'f.value.length' })).result.result;
    }`,
    { target: page.target, inputs: { key: 'Ж' }, permissions: ['app.interact', 'app.test'] },
  );
  expect(script.result).toBe(10);
  const archive = { operation: 'export', namespace: 'script', operationId: script.operationId, outputDir: 'proof' };
  expect(await bridge.call('evidence', archive)).toMatchObject({ ok: true });
  expect(['Zebra', 'Quokka', 'Ж'].flatMap((it) => stored(box, it)).filter((it) => !it.endsWith('.jpg'))).toEqual([]);
  for (const folder of ['film', 'proof'].map((name) => box.path(name)))
    for (const name of readdirSync(folder))
      expect(readFileSync(join(folder, name), 'utf8')).not.toMatch(/Zebra|Quokka/);
});

test("what the person types in a page block is kept from agents and from the window's files", async ({
  bridge,
  site,
  box,
}) => {
  const win = new Win(box);
  await win.open();
  const form =
    '<form action="/done"><input name="q7" type="password" style="position:fixed;inset:0;height:60px"></form>';
  site.page('<script>document.title = "Done"</script>', '/done');
  const { block } = await win.do(`page.open:${site.page(form)}`);
  await win.run('click', 'page.screen', '20,20');
  await win.run('type', 'page.screen', 'Zebra 42!\n');
  await win.run('wait', 'tabs.0.blocks.1.title', 'Done');
  const seen = await everything(new Page(bridge, Object((await win.block(block)).target), Object({})));
  expect(seen).toContain('/done?q7=[redacted]');
  expect(seen + (await win.run('state'))).not.toContain('Zebra');
  await win.run('quit');
  expect(stored(box, 'Zebra')).toEqual([]);
});

for (const [path, start] of Object.entries(NATIVE_PATHS))
  labTest(
    `${path}: a password stays masked when its field is shown`,
    releaseIf(path.includes('stock')),
    async ({ lab }) => {
      const { app, handset } = await start(lab);
      await handset.type({ testId: 'password' }, 'Zebra-42');
      app.widget('password').password = false;
      expect((await handset.observe()).nodes).toContainEqual(expect.objectContaining({ value: '[redacted]' }));
      app.setValue(app.widget('password'), 'Quokka, by hand');
      expect(JSON.stringify(await handset.observe())).not.toContain('Quokka');
    },
  );

labTest("and in a phone's log, also for a later host", async ({ lab, box }) => {
  const { phone, handset } = await lab.android();
  await handset.type({ testId: 'password' }, 'Zebra 42!');
  phone.log('D', 'OkHttp', 'POST /login q7=Zebra+42%21');
  const { serial } = handset.target;
  const read = async () =>
    JSON.stringify([await handset.call('logs'), await handset.bridge.call('logcat', { serial })]);
  expect((await read()).match(/q7=\[redacted]/g)).toHaveLength(2);

  const hosts = readdirSync(box.path('.local/state/tiller/devices')).flatMap(
    (name) => /\.host-(\d+)/.exec(name)?.[1] ?? [],
  );
  process.kill(Number(hosts[0]), 'SIGKILL');
  await expect.poll(() => read().catch(() => '')).toContain('q7=');
  expect(await read()).not.toContain('Zebra');
});
