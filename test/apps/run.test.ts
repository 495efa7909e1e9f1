import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { PLATFORMS, providersOf, stepsOf } from '../../src/apps/model/actions.ts';
import { needs } from '../support/needs.ts';
import { recording } from '../support/recordings.ts';
import { finish, ROOT, sharedTest } from '../support/sandbox.ts';
import { sameTabTest, test } from '../support/web.ts';

const BUTTON = '<p>Order 17 of 250</p><button id="buy">Buy</button>';
const BUY = { selector: { text: 'Buy' } };
const code = (source: string, language = 'javascript') => ({ mode: 'script', language, source });

describe('capabilities', () => {
  sharedTest('narrows by domain, command, operation and action, and starts no runtime', async ({ agent, box }) => {
    const ask = (args: Record<string, unknown>) => agent.call('capabilities', args);
    expect(Object.keys((await ask({})).domains)).toEqual(
      'execution evidence core app action flutter webview ios web diagnostics advanced'.split(' '),
    );
    expect((await ask({ domain: 'evidence' })).domains).toEqual({
      evidence: ['evidence', 'response'].map((command) => ({ command, summary: expect.any(String) })),
    });
    expect(await ask({ command: 'web-click' })).toMatchObject({
      script: { permission: 'app.interact' },
      execution: { kind: 'mutation' },
      options: expect.arrayContaining(['selector', 'x', 'y', 'requestId']),
      inputSchema: { additionalProperties: false },
    });
    expect(await ask({ command: 'web-eval' })).toMatchObject({ inputSchema: { required: ['script'] } });
    expect(await ask({ command: 'script', operation: 'result' })).toMatchObject({
      options: ['operation', 'operationId'],
      runtime: 'trusted-local-code',
    });
    const selection = { operation: 'decide', platform: 'android', provider: 'native', action: 'tap' };
    const narrow = await ask({ command: 'intent', ...selection });
    expect(narrow).toMatchObject({ selection, executablePlatforms: ['web', 'android', 'ios'] });
    expect(JSON.stringify(narrow.inputSchema).match(/"const":"\w+"/g)).toEqual(['"const":"decide"', '"const":"tap"']);
    for (const { command } of Object.values<{ command: string }[]>((await ask({})).domains).flat())
      await ask({ command });
    for (const domain of Object.keys((await ask({})).domains))
      expect((await ask({ domain, includeOptions: true })).domains[domain].length, domain).toBeGreaterThan(0);
    expect(box.runtimePid).toBeUndefined();
  });

  sharedTest(
    "has each command of AI App Bridge's catalogue in its domain, but those that need a library inside the app",
    async ({ agent, task, skip }) => {
      const catalogue = recording({ task, skip }, '../reference/app-bridge.md').split(/^## [67]\./m)[1] ?? '';
      const { domains } = await agent.call('capabilities', {});
      const manual = readFileSync(join(ROOT, 'docs/app-reference.md'), 'utf8');
      const names = catalogue
        .split(/^\| \*\*/m)
        .slice(1)
        .flatMap(
          (rows) =>
            rows
              .match(/^\| `[^|]+/gm)
              ?.join()
              .match(/[\w-]+/g)
              ?.map((name) => [rows.split('*')[0] ?? '', name] as const) ?? [],
        );
      expect(names).toHaveLength(123);
      const all = Object.values<{ command: string }[]>(domains).flat();
      const present = names.filter(([, name]) => all.some(({ command }) => command === name));
      expect(present).toHaveLength(102);
      for (const [domain, command] of present) {
        expect(domains[domain]).toContainEqual(expect.objectContaining({ command }));
        expect(manual).toMatch(new RegExp(`^\\| \\[?\`${command}\``, 'm'));
      }
    },
  );

  sharedTest("gives any one of act's actions by its name alone", async ({ agent }) => {
    const mock = await agent.call('capabilities', { action: 'mock' });
    expect(mock).toMatchObject({ platforms: ['web'], inputSchema: { required: ['action', 'url'] } });
    expect(JSON.stringify(mock).length).toBeLessThan(1000);
    expect(await agent.call('capabilities', { command: 'act', action: 'mock' })).toEqual(mock);
    const names = PLATFORMS.flatMap((platform) => providersOf(platform).flatMap((it) => stepsOf(platform, it)));
    for (const action of new Set([...names, 'evaluate', 'close']))
      expect(JSON.stringify(await agent.call('capabilities', { action }))).toContain(`"const":"${action}"`);
    expect((await agent.attempt('capabilities', { action: 'click' })).message).toContain('Use tap.');
  });

  sharedTest('refuses a filter that does not fit, and a query that is too wide', async ({ agent }) => {
    const cases = [
      [{ domain: 'android' }, 'unknown_domain'],
      [{ command: 'intent', domain: 'web' }, 'invalid_argument'],
      [{ operation: 'start' }, 'invalid_argument'],
      [{ command: 'intent', operation: 'start', platform: 'web' }, 'invalid_argument'],
      [{ command: 'intent', operation: 'decide', platform: 'web', provider: 'uia' }, 'invalid_argument'],
      [{ command: 'intent', operation: 'decide', platform: 'web', action: 'swipe' }, 'invalid_argument'],
      [{ command: 'web-clik' }, 'unknown_command'],
      [{ verbose: true }, 'unsupported_argument'],
      [{ includeOptions: true }, 'discovery_output_too_large'],
    ] as const;
    for (const [args, error] of cases)
      expect(await agent.attempt('capabilities', args), JSON.stringify(args)).toMatchObject({ ok: false, error });
  });
});

sameTabTest('a bad request names its field, in the envelope, and dispatches nothing', async ({ visit, site }) => {
  const { bridge, target } = await visit(BUTTON);
  const good = { command: 'web-click', arguments: { ...target, ...BUY }, extract: null };
  const withArgs = (args: object) => ({ ...good, arguments: { ...good.arguments, ...args } });
  const deep = JSON.parse(`${'['.repeat(70)}${']'.repeat(70)}`);
  const cases: [object, string, string?][] = [
    [{ ...good, extract: undefined, selector: {} }, 'unsupported_argument', 'selector'],
    [{ ...good, extract: undefined, command: 'nonsense' }, 'missing_argument', 'extract'],
    [{ ...good, extract: { mode: 'javascript' }, command: 'nonsense' }, 'invalid_argument', 'extract.mode'],
    [{ ...good, extract: { mode: 'regex', pattern: '(', inputPath: '' } }, 'invalid_argument', 'extract.pattern'],
    [{ ...good, extract: { mode: 'regex', pattern: 'a', inputPath: 'text' } }, 'invalid_argument', 'extract.inputPath'],
    [
      { ...good, extract: { mode: 'regex', pattern: 'a', inputPath: '', flags: 'g' } },
      'invalid_argument',
      'extract.flags',
    ],
    [{ ...good, extract: code('let = =') }, 'extraction_syntax_error'],
    [{ ...good, extract: code('export default (') }, 'extraction_syntax_error'],
    [
      { ...good, extract: { ...code(''), source: undefined, sourcePath: 'absent.js' } },
      'extraction_source_unavailable',
      'extract.sourcePath',
    ],
    [{ ...good, extract: { ...code(''), sourcePath: 'a.js' } }, 'invalid_argument', 'extract.sourcePath'],
    [{ ...good, output: { maxBytes: 100 } }, 'invalid_argument', 'output.maxBytes'],
    [{ ...good, command: 'capabilities' }, 'unknown_command', 'command'],
    [withArgs({ selector: undefined }), 'missing_argument', 'selector'],
    [withArgs({ timeoutMs: '500' }), 'invalid_argument', 'timeoutMs'],
    [withArgs({ extract: null }), 'unsupported_argument', 'extract'],
    [withArgs({ selector: { css: 'button[' } }), 'invalid_argument', 'selector.css'],
    [withArgs({ selector: deep }), 'invalid_argument', 'selector'],
    [{ ...good, command: 'intent', arguments: { operation: 'begin' } }, 'invalid_argument', 'operation'],
    [
      { ...good, command: 'intent', arguments: { operation: 'status', operationId: '../x' } },
      'invalid_argument',
      'operationId',
    ],
  ];
  for (const [request, error, field] of cases) {
    const failure = { ok: false, error, dispatched: false, ambiguous: false, ...(field && { field }) };
    expect(await bridge.agent.attempt('run', { ...request }), JSON.stringify(request)).toMatchObject({
      failureStage: 'validation',
      execution: failure,
      value: failure,
    });
  }
  expect(await bridge.attempt('web-click', { ...target, ...BUY, runtimeEpoch: 'other' })).toMatchObject({
    error: 'runtime_epoch_mismatch',
    dispatched: false,
  });
  expect(site.reports).toEqual([]);
});

describe('extraction', () => {
  sameTabTest(
    'selects, matches, and runs JavaScript or Python that sees only its inputs',
    async ({ visit, task, skip }) => {
      needs({ task, skip }, 'python3');
      const { bridge, target } = await visit(BUTTON);
      const extracted = async (extract: object) => {
        const { value, extraction, failureStage } = await bridge.envelope('web-observe', target, { extract });
        expect({ failureStage, ...extraction }).toMatchObject({ failureStage: undefined, status: 'succeeded' });
        return value;
      };
      expect(await extracted({ mode: 'select', path: '/summary/nodes', offset: 1, limit: 5 })).toMatchObject([
        { text: 'Buy' },
      ]);
      expect(await extracted({ mode: 'select', path: '/summary/omitted' })).toBe(0);
      expect(
        await extracted({ mode: 'regex', inputPath: '/summary/nodes/0/text', pattern: '(?<n>\\d+)( OF)?', flags: 'i' }),
      ).toEqual([
        { match: '17 of', groups: ['17', ' of'], namedGroups: { n: '17' } },
        { match: '250', groups: ['250', null], namedGroups: { n: '250' } },
      ]);
      const seen = [['inputs'], ['control', 'execution', 'kind', 'response'], 'Buy'];
      expect(
        await extracted(
          code(
            'exports.main = async (ctx) => [Object.keys(ctx), Object.keys(ctx.inputs), ctx.inputs.response.summary.nodes[1].text]',
          ),
        ),
      ).toEqual(seen);
      expect(
        await extracted(
          code(
            'def main(ctx):\n  print("aside")\n  return [list(vars(ctx)), list(ctx.inputs), ctx.inputs["response"]["summary"]["nodes"][1]["text"]]',
            'python',
          ),
        ),
      ).toEqual(seen);
      const many = Array.from({ length: 6 }, (_, n) => extracted(code(`module.exports = () => ${n ? n : 'null'}`)));
      expect(await Promise.all(many)).toEqual([null, 1, 2, 3, 4, 5]);
    },
  );

  sameTabTest(
    'that failed is repaired through response read, and the page counts one click',
    async ({ visit, site, shared: { box } }) => {
      const { bridge, target } = await visit(BUTTON);
      const failed = await bridge.envelope(
        'web-click',
        { ...target, ...BUY },
        { extract: code('module.exports = (ctx) => ctx.inputs.response.nodes.length') },
      );
      expect(failed).toMatchObject({
        failureStage: 'extraction',
        execution: { ok: true, dispatched: true },
        extraction: { status: 'failed', error: 'extraction_failed', diagnostic: { name: 'TypeError' } },
        delivery: { status: 'reference', reason: 'extraction_failed' },
      });
      expect(failed).not.toHaveProperty('value');
      const { source } = failed.control;
      await box.run('runtime', 'status');
      const read = (ref: object, extract: object | null) =>
        bridge.envelope('response', { operation: 'read', ref }, { extract });
      expect(
        await read(
          source.ref,
          code('module.exports = ({ inputs }) => [inputs.response.summary.nodes.length, inputs.execution.dispatched]'),
        ),
      ).toMatchObject({
        value: [2, true],
        execution: { ok: true, dispatched: false },
        control: { source, origin: { command: 'web-click', execution: { dispatched: true } } },
      });
      expect(site.reports).toEqual(['buy']);

      const errorOf = async (change: object) => (await read({ ...source.ref, ...change }, null)).execution.error;
      expect(await errorOf({ checksum: '0'.repeat(64) })).toBe('response_checksum_mismatch');
      expect(await errorOf({ operationId: '../../settings' })).toBe('response_not_found');
      expect(await errorOf({ namespace: 'intent' })).toBe('response_namespace_mismatch');
      const archive = await bridge.call('evidence', {
        operation: 'export',
        namespace: 'response',
        operationId: source.responseId,
        outputDir: 'reply',
      });
      await bridge.call('evidence', {
        operation: 'verify',
        archiveDir: 'reply',
        manifestSha256: archive.manifestSha256,
      });
    },
  );

  sameTabTest.for([
    [{ mode: 'select', path: '/result/0' }, 'extraction_path_not_found'],
    [{ mode: 'regex', pattern: 'a', inputPath: '' }, 'extraction_input_type'],
    [{ mode: 'regex', pattern: 'a', inputPath: '/result' }, 'extraction_match_limit'],
    [{ mode: 'regex', pattern: '(a+)+b', inputPath: '/result', timeoutMs: 500 }, 'extraction_timeout'],
    [{ ...code('module.exports = () => { for (;;); }'), timeoutMs: 500 }, 'extraction_timeout'],
    [code('module.exports = () => process.exit()'), 'extraction_worker_exited'],
    [code('module.exports = () => "x".repeat(300000)'), 'extraction_output_too_large'],
    ...['undefined', '2 ** 60', '[, 1]', 'new Map()', '{ a: 1n }', '((a) => (a.a = a))({})'].map((value) => [
      code(`module.exports = () => (${value})`),
      'extraction_type_error',
    ]),
    [code('def main(ctx): return {1: 2}', 'python'), 'extraction_type_error'],
  ] as [{ language?: string }, string][])(
    '%j fails as %s, apart from its command',
    async ([extract, error], { shared: { browser }, site: _, task, skip }) => {
      if (extract.language === 'python') needs({ task, skip }, 'python3');
      const envelope = await browser?.bridge.envelope(
        'web-eval',
        { ...browser.target, script: '"a".repeat(2000)' },
        { extract: { timeoutMs: 'path' in extract ? undefined : 10_000, ...extract } },
      );
      expect(envelope).toMatchObject({
        failureStage: 'extraction',
        execution: { ok: true },
        extraction: { error },
        control: { source: { persisted: true } },
      });
    },
  );

  sameTabTest('runs on a failed command, and cannot clear its failure', async ({ visit }) => {
    const { bridge, target } = await visit(BUTTON);
    const envelope = await bridge.envelope(
      'web-click',
      { ...target, selector: { text: 'Sell' } },
      { extract: { mode: 'select', path: '/error' } },
    );
    expect(envelope).toMatchObject({ failureStage: 'execution', value: 'target_not_found', execution: { ok: false } });
  });
});

sameTabTest('a reply over its budget is saved whole, and never cut', async ({ visit }) => {
  const { bridge, target } = await visit(BUTTON);
  const over = await bridge.envelope('web-eval', { ...target, script: '"é".repeat(60000)' });
  expect(over).toMatchObject({
    failureStage: 'delivery',
    execution: { ok: true },
    delivery: { status: 'reference', reason: 'output_budget_exceeded', limitBytes: 98_304 },
  });
  const read = { operation: 'read', ref: over.control.source.ref };
  expect((await bridge.envelope('response', read, { output: { maxBytes: 262_144 } })).value.result).toHaveLength(
    60_000,
  );
  expect((await bridge.envelope('web-observe', target)).control.source).toMatchObject({
    persisted: false,
    reason: 'not_requested',
  });
});

sameTabTest('a requestId acts once, even when its repeat overtakes it', async ({ visit, site }) => {
  const page = await visit(BUTTON);
  const [first, second] = await Promise.all(
    [1, 2].map(() => page.attempt('web-click', { ...BUY, requestId: 'order-1' })),
  );
  expect(second).toEqual(first);
  expect(await page.attempt('web-click', { requestId: 'order-1', selector: { css: '#buy' } })).toMatchObject({
    error: 'idempotency_conflict',
    dispatched: false,
  });
  expect(site.reports).toEqual(['buy']);
});

test('saved replies and evidence keep to their budgets, and say what was dropped', async ({ bridge, box }) => {
  box.settings({ apps: { responsesMiB: 1, evidenceMiB: 1 } });
  const script = {
    schemaVersion: 'aab.code-script/v1',
    language: 'javascript',
    source: 'module.exports = () => "x ".repeat(200000)',
  };
  const replies = [];
  for (const operationId of ['a', 'b', 'c', 'd'])
    replies.push(await bridge.envelope('script', { operation: 'start', operationId, script, waitMs: 30_000 }));
  const read = (reply: (typeof replies)[0]) =>
    bridge.envelope(
      'response',
      { operation: 'read', ref: reply.control.source.ref },
      { extract: { mode: 'select', path: '/status' } },
    );
  await expect.poll(async () => (await read(replies[0])).execution.error).toBe('response_not_found');
  await expect
    .poll(() => bridge.attempt('script', { operation: 'status', operationId: 'a' }))
    .toMatchObject({ error: 'unknown_operation', dropped: true });
  expect((await read(replies[3])).value).toBe('completed');
  expect(await bridge.attempt('script', { operation: 'status', operationId: 'd' })).toMatchObject({
    status: 'completed',
  });
});

describe('tiller app', () => {
  sameTabTest(
    'prints one line, converts flags by their schema, and exits 0, 1 or 2',
    async ({ visit, site, shared: { box } }) => {
      const { target } = await visit(`${BUTTON}<input>`);
      const ids = [
        '--session-id',
        `${target.sessionId}`,
        '--runtime-epoch',
        `${target.runtimeEpoch}`,
        '--target-id',
        `${target.targetId}`,
      ];
      const app = async (...words: string[]) => {
        const { code, stdout, stderr } = await box.run('app', ...words);
        expect({ stderr, lines: stdout.split('\n').length }).toEqual({ stderr: '', lines: 2 });
        return { code, ...JSON.parse(stdout) };
      };
      const click = ['web-click', ...ids, '--selector', '{"text":"Buy"}'];
      expect(await app(...click, '--timeout-ms', '9000', '--extract', 'null')).toMatchObject({
        code: 0,
        value: { ok: true },
      });
      expect(
        await app('web-input', ...ids, '--selector', '{"role":"input"}', '--keystrokes', '--value', '007'),
      ).toMatchObject({ code: 0, value: { element: { value: '007' } } });
      expect(await app(...click, '--extract', '{"mode":"select","path":"/nothing"}')).toMatchObject({
        code: 2,
        failureStage: 'extraction',
      });
      const refusals = [
        ['unsupported_argument', 'again'],
        ['invalid_argument', '--target-id', 'x'],
        ['invalid_argument', '--timeout-ms=soon'],
        ['unsupported_argument', '--force'],
        ['invalid_argument', '--request-id', '--json'],
      ];
      for (const [error, ...words] of refusals)
        expect(await app(...click, ...words)).toMatchObject({ code: 1, failureStage: 'validation', value: { error } });
      expect(await app('web-click', ...ids, '--selector', '{text:Buy}')).toMatchObject({
        code: 1,
        value: { field: 'selector' },
      });
      expect(site.reports).toEqual(['buy', 'buy']);
    },
  );

  test('gives help, also through a link named ai-app-bridge, and needs no runtime for that or for its status', async ({
    box,
  }) => {
    symlinkSync(`${box.tiller[1]}`, box.path('ai-app-bridge'));
    box.tiller = [process.execPath, box.path('ai-app-bridge')];
    expect((await box.cli()).stdout).toMatch(/web-open +Open a URL/);
    expect((await box.cli('--version')).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
    const schema = JSON.parse((await box.cli('--help', 'intent', '--operation', 'intervene')).stdout);
    expect(schema.required).toEqual(['operation', 'operationId', 'reason']);
    expect(await box.cli('--help', 'nonsense')).toMatchObject({ code: 1 });
    const status = await finish(
      box.spawn(['runtime', '--operation', 'status', '--extract', '{"mode":"select","path":"/status"}']),
    );
    expect(JSON.parse(status.stdout)).toMatchObject({
      value: 'stopped',
      control: { source: { persisted: false, reason: 'offline' } },
    });
    box.tiller = [process.execPath, join(ROOT, 'dist/tiller.cjs')];
    expect(box.runtimePid).toBeUndefined();
  });

  test("an agent's runtime stop asks first when it would end a terminal", async ({ bridge, agent, box }) => {
    await agent.open();
    expect(await bridge.attempt('runtime', { operation: 'stop' })).toMatchObject({ error: 'confirmation_required' });
    expect(await bridge.call('runtime', { operation: 'stop', confirm: true })).toMatchObject({ status: 'stopped' });
    expect(box.runtimePid).toBeUndefined();
  });
});

sameTabTest(
  'page text stays text in the report, and an archive refuses strays and links',
  async ({ visit, site, shared: { box } }) => {
    const HOSTILE = `</title></pre><img src=x onerror="report('ran')"><script>document.title = 'ran'</script>`;
    const page = await visit(
      `<p></p><button>Go</button><script>document.title = document.querySelector('p').textContent = ${JSON.stringify(HOSTILE).replaceAll('<', '\\x3c')}</script>`,
    );
    const intent = await page.intent({ goal: HOSTILE });
    await intent.attempt({ action: 'tap', selector: { text: `${HOSTILE}!` } });
    await intent.act({ action: 'tap', selector: { text: HOSTILE } });
    await intent.decide({ agentDecision: 'complete', reason: HOSTILE });
    const request = { operation: 'export', namespace: 'intent', operationId: intent.id, outputDir: 'hostile' };
    const { reportPath, archiveDir, manifestSha256 } = await page.bridge.call('evidence', request);

    await page.call('web-navigate', { url: `file://${encodeURI(reportPath)}` });
    expect(
      await page.evaluate(
        "[document.querySelector('h1').textContent, document.scripts.length, [...document.images].every((it) => it.naturalWidth > 1000), document.images.length > 1]",
      ),
    ).toEqual([HOSTILE, 0, true, true]);
    expect(site.reports).toEqual(['nothing']);

    const verify = async () =>
      (await page.bridge.attempt('evidence', { operation: 'verify', archiveDir, manifestSha256 })).error;
    expect(readdirSync(archiveDir).sort()).toEqual(['manifest.json', 'records.json', 'report.html']);
    expect(await page.bridge.attempt('evidence', request)).toMatchObject({ error: 'output_exists' });
    expect(await page.bridge.attempt('evidence', { ...request, operationId: 'absent' })).toMatchObject({
      error: 'operation_not_found',
    });
    expect(await verify()).toBeUndefined();
    writeFileSync(join(archiveDir, 'extra.html'), '');
    expect(await verify()).toBe('invalid_archive_file');
    symlinkSync(archiveDir, box.path('link'));
    expect(
      await page.bridge.attempt('evidence', { operation: 'verify', archiveDir: 'link', manifestSha256 }),
    ).toMatchObject({ error: 'invalid_archive_file' });
  },
);

describe('keys', () => {
  const BODY = 'Zq7Lm2Xv9Kd4Rt8Wn3Bc6Hj1Fy5Gs0Pa2Ue7';
  const KEY = `ghp_${BODY}`;

  /** Any six of its characters in a row. */
  const PIECE = new RegExp(Array.from({ length: BODY.length - 5 }, (_, at) => BODY.slice(at, at + 6)).join('|'));

  sameTabTest(
    'no cut and no extraction gives an agent a piece of a key, and the person sees it',
    async ({ visit, site, shared: { box } }) => {
      site.route('/config', (_, response) =>
        response.writeHead(200, { 'content-type': 'text/plain' }).end(`use ${KEY}`),
      );
      const page = await visit(
        `<p>${'word '.repeat(54)}${KEY}</p><button onclick="fetch('/config').then((it) => it.text())">Go</button>`,
      );
      const { bridge } = page;
      await page.click({ text: 'Go' });
      const { sessionId, runtimeEpoch, targetId } = page.target;
      const ids = ['--session-id', `${sessionId}`, '--runtime-epoch', `${runtimeEpoch}`, '--target-id', `${targetId}`];
      const theirs = JSON.parse(
        (await box.run('app', 'web-dom', ...ids, '--extract', '{"mode":"select","path":"/dom/bodyText"}')).stdout,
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
        replies.push(
          await bridge.envelope('response', { operation: 'read', ref: theirs.control.source.ref }, { extract }),
        );
      }
      expect(replies.filter((reply) => reply.failureStage)).toEqual([]);
      expect(JSON.stringify(replies)).not.toMatch(PIECE);
    },
  );

  sameTabTest(
    "nor does a Script's cut error or output, an extractor's own reading, or a refusal that needs no runtime",
    async ({ visit, shared: { box } }) => {
      const { bridge } = await visit(BUTTON);
      const reading = `const it = require('node:fs').readFileSync(${JSON.stringify(box.write('key.txt', KEY))}, 'utf8');`;
      const extracting = (body: string) => ({
        extract: { ...code(`${reading} module.exports = () => { ${body} }`), timeoutMs: 10_000 },
      });
      const source = `module.exports = (ctx) => {
    require('node:fs').writeSync(1, ctx.inputs.it + ' ' + '.'.repeat(8160));
    throw new Error(' '.repeat(1975) + ctx.inputs.it);
  }`;
      const replies = [
        await bridge.script(source, { inputs: { it: KEY } }),
        await bridge.envelope('web-sessions', {}, extracting('console.log(it); return it')),
        await bridge.envelope('web-sessions', {}, extracting('throw new Error(it)')),
        await bridge.envelope(KEY),
        await bridge.envelope('evidence', { operation: 'verify', archiveDir: KEY, manifestSha256: '0'.repeat(64) }),
        await bridge.agent.attempt('capabilities', { command: KEY }),
        await box.runWith(['app', 'web-open', KEY], { CLAUDECODE: '1' }),
      ];
      expect(replies.slice(0, 3)).toMatchObject([
        { status: 'failed' },
        { extraction: { status: 'succeeded' } },
        { extraction: { status: 'failed' } },
      ]);
      expect(JSON.stringify(replies)).not.toMatch(PIECE);
    },
  );

  sameTabTest("nor does the repeat of a person's request", async ({ visit, shared: { box } }) => {
    const { bridge, target } = await visit(`<p>${KEY}</p>`);
    const theirs = await box.run('app', 'observe', '--target', JSON.stringify(target), '--request-id', 'look');
    expect(theirs.stdout).toContain(KEY);
    expect(JSON.stringify(await bridge.call('observe', { target, requestId: 'look' }))).not.toMatch(PIECE);
  });
});
