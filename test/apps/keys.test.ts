import { expect } from 'vitest';
import { finish } from '../support/sandbox.ts';
import { test } from '../support/web.ts';

const BODY = 'Zq7Lm2Xv9Kd4Rt8Wn3Bc6Hj1Fy5Gs0Pa2Ue7';
const KEY = `ghp_${BODY}`;

/** Any six of its characters in a row. */
const PIECE = new RegExp(Array.from({ length: BODY.length - 5 }, (_, at) => BODY.slice(at, at + 6)).join('|'));

test('no cut and no extraction gives an agent a piece of a key, and the person sees it', async ({
  bridge,
  site,
  box,
}) => {
  site.route('/config', (_, response) => response.writeHead(200, { 'content-type': 'text/plain' }).end(`use ${KEY}`));
  const page = await bridge.open(
    site.page(
      `<p>${'word '.repeat(54)}${KEY}</p><button onclick="fetch('/config').then((it) => it.text())">Go</button>`,
    ),
  );
  await page.click({ text: 'Go' });
  const { sessionId, runtimeEpoch } = page.target;
  const ids = ['--session-id', `${sessionId}`, '--runtime-epoch', `${runtimeEpoch}`];
  const theirs = JSON.parse(
    (await box.cli('app', 'web-dom', ...ids, '--extract', '{"mode":"select","path":"/dom/bodyText"}')).stdout,
  );
  expect(theirs.value).toContain(KEY);

  const replies = [page.summary, await page.call('web-network', { bodyMaxBytes: 30 })];
  for (const extract of [
    { mode: 'select', path: '/dom/bodyText', offset: 275 },
    { mode: 'regex', inputPath: '/dom/bodyText', pattern: '\\w{30}' },
    {
      mode: 'script',
      language: 'javascript',
      source: 'module.exports = (ctx) => ctx.inputs.response.dom.bodyText.slice(-30)',
      timeoutMs: 10_000,
    },
  ]) {
    replies.push(await bridge.envelope('web-dom', page.target, { extract }));
    replies.push(await bridge.envelope('response', { operation: 'read', ref: theirs.control.source.ref }, { extract }));
  }
  expect(replies.filter((reply) => reply.failureStage)).toEqual([]);
  expect(JSON.stringify(replies)).not.toMatch(PIECE);
});

test("nor does a Script's cut error or output, or a refusal that needs no runtime", async ({ bridge, box }) => {
  const source = `module.exports = (ctx) => {
    require('node:fs').writeSync(1, ctx.inputs.it + ' ' + '.'.repeat(8160));
    throw new Error(' '.repeat(1975) + ctx.inputs.it);
  }`;
  const replies = [
    await bridge.script(source, { inputs: { it: KEY } }),
    await bridge.envelope(KEY),
    await bridge.envelope('evidence', { operation: 'verify', archiveDir: KEY, manifestSha256: '0'.repeat(64) }),
    await bridge.agent.attempt('capabilities', { command: KEY }),
    await finish(box.spawn(['app', 'web-open', KEY], { CLAUDECODE: '1' })),
  ];
  expect(replies[0]).toMatchObject({ status: 'failed' });
  expect(JSON.stringify(replies)).not.toMatch(PIECE);
});
