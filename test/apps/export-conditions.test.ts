import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { AppTools } from '../support/app-tools.ts';
import { Bridge, runtimeTest as test } from '../support/web.ts';

const ACCOUNT = `<p id="out"></p><button onclick="fetch('/me').then((it) => it.json()).then(({ name, token }) => {
  report(token);
  out.textContent = 'Hello ' + name;
})">Load</button>`;

test('the secrets of a URL and a mock become inputs, and are stored nowhere', async ({ bridge, site, box }) => {
  const tools = new AppTools(bridge.agent);
  const [password, token, bearer] = ['b4sic-word', 't0ken-of-ada', 'b3arer-of-ada'];
  const url = site.page(ACCOUNT).replace('//', `//ada:${password}@`);
  await tools.open(url);
  await tools.act(
    { action: 'mock', url: '/me', json: { name: 'Ada', token }, headers: { authorization: bearer } },
    { action: 'tap', selector: { text: 'Load' } },
    { action: 'close' },
  );
  const { script, requiredInputs } = await bridge.call('intent', { operation: 'export' });
  expect(requiredInputs).toEqual(['secret1', 'secret2', 'secret3']);
  expect(script.source).toContain('// secret1 is the whole url: http://ada:[redacted]@');
  await bridge.call('evidence', { operation: 'export', namespace: 'intent', outputDir: join(box.home, 'proof') });
  const inputs = { secret1: url, secret2: bearer, secret3: token };
  expect(await bridge.script(script.source, { ...script, inputs })).toMatchObject({ status: 'completed' });
  expect(site.reports.filter((it) => it === token)).toHaveLength(2);
  expect([password, token, bearer].flatMap((word) => box.filesHolding(word))).toEqual([]);
});

test("an export finds its baseline and its mock's file in another checkout", async ({ site, box }) => {
  const cwd = dirname(box.write('shop/me.json', '{"name":"Ada"}'));
  const bridge = new Bridge(await box.agent({ cwd }));
  const tools = new AppTools(bridge.agent);
  await tools.open({ url: site.page(ACCOUNT), mock: [{ url: '/me', file: 'me.json' }] });
  const save = { action: 'saveBaseline', outFile: 'shots/hello.png', selector: { css: 'p' } };
  await tools.act({ action: 'tap', selector: { text: 'Load' } }, save, { action: 'close' });
  const { script } = await bridge.call('intent', { operation: 'export' });
  expect(script.cwd).toBe(cwd);
  renameSync(cwd, `${cwd}-copy`);
  expect(await bridge.script(script.source, { ...script, cwd: `${cwd}-copy` })).toMatchObject({
    status: 'completed',
    rollingSummary: { assertions: { passed: 2 } },
  });
});

test('an export that begins as a phone has the same window afterwards', async ({ bridge, site }) => {
  const tools = new AppTools(bridge.agent);
  const url = site.page(`<button onclick="report(innerWidth)">Measure</button>`);
  await tools.open({ url, device: 'Pixel 7' });
  await tools.act(
    { action: 'emulate', device: null },
    { action: 'tap', selector: { text: 'Measure' } },
    { action: 'close' },
  );
  const { script } = await bridge.call('intent', { operation: 'export' });
  await bridge.script(script.source, script);
  expect(site.reports.filter((it) => /^\d+$/.test(it))).toEqual(['1280', '1280']);
});

test("a Script's evidence has no login that it set or read", async ({ bridge, site, box }) => {
  const url = site.route('/in', (_, response) =>
    response.writeHead(200, { 'set-cookie': 'sid=fr0m-server' }).end('In'),
  );
  const source = `module.exports = async (ctx) => {
    const word = 'f0r-the-url';
    const { target } = (await ctx.call('web-open', { url: ctx.inputs.url.replace('//', '//ada:' + word + '@') })).result;
    await ctx.call('web-storage', { operation: 'set', area: 'cookie', key: 'own', value: 'fr0m-source' }, { target });
    await ctx.call('web-storage', { operation: 'set', area: 'cookie', key: 'me', value: 'x7Zq9' }, { target });
    await ctx.call('web-storage', { operation: 'set', area: 'cookie', key: 'PHPSESSID', value: 'qzxwvk' }, { target });
    await ctx.call('web-storage', { operation: 'set', area: 'cookie', key: 'theme', value: 'sepia' }, { target });
    await ctx.call('web-storage', { operation: 'set', area: 'local', key: 'authToken', value: 'in-st0rage' }, { target });
    await ctx.call('web-navigate', { history: 'reload' }, { target });
    await ctx.call('web-network', {}, { target });
    const { items } = (await ctx.call('web-state', {}, { target })).result;
    await ctx.call('web-close', {}, { target });
    return items.length;
  };`;
  const permissions = ['app.read', 'app.interact', 'capture.read', 'app.lifecycle', 'app.test'];
  expect(await bridge.script(source, { inputs: { url }, permissions })).toMatchObject({ result: 6 });
  const secrets = ['fr0m-server', 'fr0m-source', 'x7Zq9', 'qzxwvk', 'in-st0rage', 'f0r-the-url'];
  expect(secrets.flatMap((word) => box.filesHolding(word))).toEqual([]);
  expect(box.filesHolding('sepia')).not.toEqual([]);
});
