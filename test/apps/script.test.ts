import { symlinkSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { sha256 } from '../../src/apps/operations/evidence/record.ts';
import { sortedJson } from '../../src/core/json.ts';
import { identify } from '../../src/process/identity.ts';
import { needs } from '../support/needs.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import { type Sandbox, sharedTest } from '../support/sandbox.ts';
import { Bridge, sameTabTest } from '../support/web.ts';

const test = sharedTest.extend<{ bridge: Bridge }>({ bridge: async ({ agent }, use) => use(new Bridge(agent)) });

const COUNTER =
  '<p id="count">0</p><button id="add" onclick="count.textContent++; console.log(\'added\')">Add</button>';
const CLICK = "ctx.call('web-click', { selector: { text: 'Add' } })";

const js = (body: string) => `module.exports = async (ctx) => { ${body} }`;
const on =
  (bridge: Bridge, operationId: string) =>
  (operation: string, args: object = {}) =>
    bridge.attempt('script', { operation, operationId, ...args });

describe('the whole ctx', () => {
  const SOURCES = {
    javascript: js(`console.log('printed');
      await ctx.progress({ stage: 'adding', message: ctx.inputs.note });
      const click = await ${CLICK};
      const saved = await ctx.checkpoint('added', { count: 1 });
      const { verdict } = await ctx.assert({ name: 'one', condition: click.result.summary.nodes[0].text === '1', evidence: click.evidence });
      const answer = await ctx.askAgent({ question: 'More?' });
      const missing = await ctx.call('web-click', { selector: { text: 'Nope' } });
      return [click.execution.actionId, saved.persisted, ctx.resume(), verdict, answer, missing.error, missing.dispatched, (await ctx.controlPoint()).status];`),
    python: `def main(ctx):
    print('printed')
    ctx.progress({'stage': 'adding', 'message': ctx.inputs['note']})
    click = ctx.call('web-click', {'selector': {'text': 'Add'}})
    saved = ctx.checkpoint('added', {'count': 1})
    verdict = ctx.assert_({'name': 'one', 'condition': click['result']['summary']['nodes'][0]['text'] == '1', 'evidence': click['evidence']})['verdict']
    answer = ctx.askAgent({'question': 'More?'})
    missing = ctx.call('web-click', {'selector': {'text': 'Nope'}})
    return [click['execution']['actionId'], saved['persisted'], ctx.resume(), verdict, answer, missing['error'], missing['dispatched'], ctx.controlPoint()['status']]`,
  };

  sameTabTest.for(['javascript', 'python'] as const)('works in %s', async (language, { visit, task, skip }) => {
    if (language === 'python') needs({ task, skip }, 'python3');
    const { bridge, target } = await visit(COUNTER);
    const { operationId, ...asking } = await bridge.script(SOURCES[language], {
      language,
      target,
      inputs: { note: '日本' },
    });
    const pendingQuestion = { requestId: 'ask-1', revision: 1, request: { question: 'More?' } };
    expect(asking).toMatchObject({
      status: 'waiting_for_agent',
      pendingQuestion,
      rollingSummary: { stage: 'adding', message: '日本' },
    });
    const filtered = { operation: 'status', operationId, afterSequence: asking.eventSequence };
    const extract = { mode: 'select', path: '/events' };
    expect(await bridge.envelope('script', filtered, { extract })).toMatchObject({ control: { pendingQuestion } });

    const send = on(bridge, operationId);
    expect(await send('result')).toMatchObject({ ok: false, error: 'result_not_ready' });
    expect(await send('decide', { requestId: 'ask-1', revision: 2, decision: 1 })).toMatchObject({
      ok: false,
      error: 'stale_decide',
    });
    const answer = { requestId: 'ask-1', revision: 1, decision: null };
    const result = [
      `${operationId}:action-1`,
      true,
      { count: 1 },
      'passed',
      null,
      'target_not_found',
      false,
      'running',
    ];
    expect(await send('decide', { ...answer, waitMs: 30_000 })).toMatchObject({
      status: 'completed',
      result,
      diagnostics: { output: 'printed\n' },
    });
    expect(await send('decide', answer)).toMatchObject({ ok: true });
    expect(await send('decide', { ...answer, decision: 'other' })).toMatchObject({
      ok: false,
      error: 'invalid_argument',
    });
    expect(await send('result')).toMatchObject({
      result,
      persisted: true,
      resultRef: { representation: 'original-json' },
    });
    expect((await send('status')).events.map(({ type }: { type: string }) => type)).toEqual(
      expect.arrayContaining(
        'script_started progress call_started action_receipt call_completed checkpoint assertion_passed agent_question_created agent_decision call_failed script_completed'.split(
          ' ',
        ),
      ),
    );
  });
});

sameTabTest('an assertion about the app passes only on fresh, whole, untouched evidence', async ({ visit }) => {
  const { bridge, target } = await visit(COUNTER);
  const { result, status, rollingSummary } = await bridge.script(
    js(`const judge = async (fields) => { const { verdict, reason } = await ctx.assert({ name: 'x', condition: true, ...fields }); return reason ?? verdict; };
      const read = async (command, args) => (await ctx.call(command, args)).evidence;
      const early = await read('web-observe');
      const mark = (await ctx.call('web-logs')).result.watermarkCursor;
      await ${CLICK};
      const evidence = await read('web-observe');
      const late = await ctx.call('web-logs');
      return [
        await judge({ evidence }), await judge({ evidence, condition: false }), await judge({ scope: 'code' }),
        await judge({ evidence: await read('web-logs', { factCursor: mark }), requiredEvidence: ['logs'] }),
        await judge({}), await judge({ evidence: { ...evidence, refs: [] } }), await judge({ evidence: early }),
        await judge({ evidence, condition: 'yes' }), await judge({ evidence, scope: 'code' }), await judge({ evidence, scope: 'cloud' }),
        await judge({ evidence, requiredEvidence: ['network'] }), await judge({ evidence: late.evidence }),
        await judge({ evidence: await read('web-logs', { factCursor: late.result.watermarkCursor }) }),
        await judge({ evidence: await read('web-sessions') }),
      ];`),
    { target },
  );
  expect(result).toEqual([
    ...['passed', 'failed', 'passed', 'passed'],
    ...['evidence_not_host_issued', 'evidence_not_host_issued', 'evidence_action_window_stale'],
    ...['assertion_condition_not_boolean', 'code_assertion_cannot_claim_device_evidence', 'assertion_scope_invalid'],
    ...[
      'required_evidence_missing',
      'capture_boundary_not_host_observed',
      'capture_boundary_not_host_observed',
      'evidence_coverage_incomplete',
    ],
  ]);
  expect({ status, ...rollingSummary.assertions }).toEqual({
    status: 'completed',
    passed: 3,
    failed: 1,
    inconclusive: 10,
  });
});

sameTabTest('permissions gate ctx.call, and a refusal is a result', async ({ visit, site }) => {
  const { bridge, target } = await visit(COUNTER);
  const source = js(`const errors = [];
    for (const [command, args] of ctx.inputs.calls) errors.push((await ctx.call(command, args)).error);
    return errors;`);
  const errorsOf = async (calls: unknown[], spec: object) =>
    (await bridge.script(source, { inputs: { calls }, ...spec })).result;
  const evaluate = ['web-eval', { script: '1' }];
  expect(
    await errorsOf([evaluate, ['os_run', { command: 'true' }], ['intent', {}], ['nonsense'], ['web-click', {}]], {
      target,
    }),
  ).toEqual([
    ...[
      'command_not_in_default_allowlist',
      'permission_not_granted',
      'command_not_in_catalog',
      'command_not_in_catalog',
    ],
    ...['missing_argument'],
  ]);
  expect(
    await errorsOf([evaluate, ['web-click', { selector: { text: 'Add' } }]], { target, permissions: ['app.test'] }),
  ).toEqual([null, 'permission_not_granted']);
  expect(await errorsOf([['web-observe'], ['web-observe', target]], {})).toEqual(['target_required', null]);
  expect(site.reports).toEqual([]);
});

sameTabTest(
  'pause waits for the action under way, holds the next, and events can be followed without loss',
  async ({ visit, site }) => {
    const gate = site.gate('/slow');
    const { bridge, target } = await visit(
      `${COUNTER}<a href="/slow" download hidden></a><button onclick="const r = new XMLHttpRequest(); r.open('GET', '/slow', false); r.send()">Slow</button>`,
    );
    const { operationId } = await bridge.script(
      js(`await ctx.call('web-click', { selector: { text: 'Slow' }, timeoutMs: 30000 }); await ${CLICK};`),
      { target },
      { waitMs: undefined },
    );
    const send = on(bridge, operationId);
    await gate.asked;
    expect(await send('pause')).toMatchObject({ ok: true, status: 'pause_requested' });
    gate.open();
    const paused = await send('wait');
    expect(paused).toMatchObject({ status: 'paused_live', pauseReason: 'manual' });
    await expect
      .poll(
        async () => (await send('wait', { afterSequence: (await send('status')).eventSequence, waitMs: 400 })).timedOut,
      )
      .toBe(true);
    expect(site.reports).not.toContain('add');
    await send('resume');
    const sequences: number[] = [];
    for (
      let page = { eventSequence: 0, status: '', hasMoreEvents: true, events: [] };
      page.status !== 'completed' || page.hasMoreEvents;
    ) {
      page = await send('wait', { afterSequence: page.eventSequence, eventLimit: 2 });
      sequences.push(...page.events.map(({ sequence }) => sequence));
    }
    expect(sequences).toEqual(sequences.map((_, index) => index + 1));
    expect(site.reports).toContain('add');
  },
);

test('a Script may be CommonJS, an ES module or a coroutine, from a file that imports its neighbours', async ({
  bridge,
  box,
  task,
  skip,
}) => {
  needs({ task, skip }, 'python3');
  box.write('flows/helper.cjs', 'exports.word = "near";');
  box.write('flows/helper.py', 'word = "near"');
  const files = {
    'a.js': '\uFEFF#!/usr/bin/env node\r\nexports.main = () => require("./helper.cjs").word // no line break',
    'b.js': 'import { word } from "./helper.cjs"; await 0; export default () => word;',
    'c.mjs': 'export async function main() { return (await import("./helper.cjs")).word; }',
    'd.js': 'function main() { return require("./helper.cjs").word; }',
    'e.py': '\uFEFFimport helper\r\nasync def main(ctx):\r\n    return helper.word',
  };
  for (const [name, source] of Object.entries(files)) {
    box.write(`flows/${name}`, source);
    const spec = {
      source: undefined,
      sourcePath: `flows/${name}`,
      language: name.endsWith('py') ? 'python' : 'javascript',
    };
    expect(await bridge.script('', spec), name).toMatchObject({ status: 'completed', result: 'near' });
  }
  expect(
    await bridge.script('exports.other = () => process.cwd()', { entrypoint: 'other', cwd: 'flows' }),
  ).toMatchObject({ result: box.path('flows') });
  expect((await bridge.call('script', { operation: 'runtime-status' })).runtimes).toMatchObject({
    javascript: { available: true },
    python: { available: true },
  });
  await expect(bridge.script('', { language: 'python' }, { pythonPath: '/no/python' })).rejects.toThrow(
    'runtime_unavailable',
  );
});

test.for([
  [
    'javascript',
    js('throw new Error("Out of stock")'),
    { error: 'Out of stock', diagnostics: { frames: [expect.stringContaining('inline.js:1')] } },
  ],
  ['javascript', js('setTimeout(() => { throw new Error("Late") }); await new Promise(() => {})'), { error: 'Late' }],
  ['javascript', '\n\nlet = = 1', { error: 'syntax_error', message: expect.stringContaining('line 3') }],
  ['javascript', 'exports.x = 1', { error: 'unsupported_entrypoint' }],
  ['javascript', js('process.exit(3)'), { error: 'child_crashed', message: expect.stringContaining('code 3') }],
  ['javascript', js('return { n: NaN }'), { error: 'type_error' }],
  ['javascript', js('return "x".repeat(2e6)'), { error: 'output_too_large' }],
  [
    'javascript',
    js('require("fs").writeSync(3, "noise\\n"); await new Promise(() => {})'),
    { error: 'malformed_frame' },
  ],
  [
    'python',
    'def main(ctx):\n    return ctx.inputs["absent"]',
    { error: "KeyError: 'absent'", diagnostics: { frames: [expect.stringContaining('inline.py:2')] } },
  ],
  ['python', 'def main(ctx)\n', { error: 'syntax_error' }],
] as const)(
  'a failure in %s is told with its cause: %s',
  async ([language, source, expected], { bridge, task, skip }) => {
    if (language === 'python') needs({ task, skip }, 'python3');
    expect(await bridge.script(source, { language })).toMatchObject({ ok: true, status: 'failed', ...expected });
  },
);

test('a Script that calls without end runs out of evidence', RELEASE, async ({ bridge }) => {
  const ended = await bridge.script(js('for (;;) await ctx.call("nonsense")'));
  expect(ended).toMatchObject({ ok: true, status: 'failed', error: 'evidence_limit' });
});

test('a Script ends by its timeout', async ({ bridge }) => {
  const ended = await bridge.script(js('for (;;);'), { policy: { timeoutMs: 200 } });
  expect(ended).toMatchObject({ status: 'failed', error: 'timeout' });
});

for (const [operation, timeoutMs, ending] of [
  ['cancel', 600_000, { ok: true, status: 'cancelled' }],
  ['wait', 5000, { status: 'failed', error: 'timeout' }],
] as const) {
  const name = `an endless Script that ends as ${ending.status} takes all that it started with it, while a terminal works`;
  test(name, releaseIf(operation === 'wait'), async ({ bridge, agent, box }) => {
    const source = js(`const { pid } = require('child_process').spawn('sleep', ['300']);
      require('fs').writeFileSync('pids', pid + ' ' + process.pid); await ctx.progress({}); for (;;);`);
    const { operationId } = await bridge.script(source, { policy: { timeoutMs } }, { waitMs: undefined });
    const send = on(bridge, operationId);
    await send('wait', { afterSequence: 1 });
    expect(await agent.run('echo alive')).toMatchObject({ output: 'alive\n' });
    expect(await send(operation)).toMatchObject(ending);
    const pids = box.read('pids').split(' ').map(Number);
    await expect.poll(() => pids.flatMap((pid) => identify(pid) ?? [])).toEqual([]);
  });
}

test("a Script's terminal calls are an agent's, and pass the guard", async ({ box }) => {
  box.write('keep/file', '');
  const source =
    js(`const hello = await ctx.call('os_run', { command: 'echo hello; exit_with() { return 4; }; exit_with' });
    await ctx.assert({ name: 'greets', condition: hello.result.output === 'hello\\n', evidence: hello.evidence });
    return [hello.result.exit_code, (await ctx.call('os_run', { command: 'rm -rf keep' })).error];`);
  const script = { schemaVersion: 'aab.code-script/v1', language: 'javascript', source, permissions: ['terminal.run'] };
  const { stdout } = await box.run(
    'app',
    'script',
    '--operation',
    'start',
    '--wait-ms',
    '45000',
    '--script',
    JSON.stringify(script),
  );
  expect(JSON.parse(stdout).value).toMatchObject({
    result: [4, expect.stringMatching(/confirmation_required|guard_refused/)],
    rollingSummary: { assertions: { passed: 1 } },
  });
  expect(box.read('keep/file')).toBe('');
});

test('passwords and tokens are taken out of a result before it is stored', async ({ bridge, box }) => {
  const { result, resultRef } = await bridge.script(js('return { user: "ada", ...ctx.inputs }'), {
    inputs: { password: 'hunter2', link: '/x?token=t0ps3cret&page=2' },
  });
  expect(result).toEqual({ user: 'ada', password: '[redacted]', link: '/x?token=[redacted]&page=2' });
  expect(resultRef.representation).toBe('redacted-json');
  expect([...box.filesHolding('hunter2'), ...box.filesHolding('t0ps3cret')]).toEqual([]);
});

sameTabTest('a requestId in a call acts once, and a question arrives as it was asked', async ({ visit, site }) => {
  const { bridge, target } = await visit(COUNTER);
  const source = js(
    `for (const n of [1, 2]) await ctx.call('web-click', { selector: { text: 'Add' }, requestId: 'once' }); await ctx.askAgent('/reset?token=abc123')`,
  );
  expect((await bridge.script(source, { target })).pendingQuestion.request).toBe('/reset?token=abc123');
  expect(site.reports).toEqual(['add']);
});

describe('a Script that crashed', () => {
  const policy = { restartPolicy: 'checkpoint' };

  test('can be cancelled, which drops what was kept for its restart', async ({ bridge, box }) => {
    const { operationId } = await bridge.script(js("await ctx.checkpoint('a'); process.exit(1)"), {
      policy,
      inputs: { pin: 'kept-for-restart' },
    });
    expect(await on(bridge, operationId)('cancel')).toMatchObject({ ok: true, status: 'cancelled' });
    expect(await on(bridge, operationId)('resume')).toMatchObject({ error: 'not_resumable' });
    expect(box.filesHolding('kept-for-restart')).toEqual([]);
  });

  test('of an earlier release is resumed, though its target has fields that have gone', async ({ bridge, box }) => {
    const target = { platform: 'android', serial: 'phone', packageName: 'com.example.shop' };
    const source = js(
      `const n = ctx.resume() + 1; if (n === 3) return ctx.target; await ctx.checkpoint('a', n); process.exit(1)`,
    );
    const { operationId, hash } = await bridge.script(source, { target, policy });
    const folder = `config/data/operations/script@${operationId}`;
    const kept = JSON.parse(box.read(`${folder}/restart.json`));
    Object.assign(kept.spec.target, { port: 7000, foregroundPackages: ['com.example.pay'] });
    box.write(`${folder}/restart.json`, JSON.stringify(kept));
    box.write(
      `${folder}/records.jsonl`,
      box.read(`${folder}/records.jsonl`).replace(hash, sha256(sortedJson(kept.spec))),
    );
    const resume = () => on(bridge, operationId)('resume', { waitMs: 30_000 });
    expect(await resume()).toMatchObject({ error: 'child_crashed', resumable: true });
    expect((await resume()).result).toEqual(target);
  });

  sameTabTest('goes on from its checkpoint, and repeats nothing', async ({ visit, site }) => {
    const { bridge, target } = await visit(COUNTER);
    const source = js(
      `if (ctx.resume()) return ctx.resume(); await ${CLICK}; await ctx.checkpoint('added', { count: 1 }); process.exit(1);`,
    );
    const crashed = await bridge.script(source, { target, policy });
    expect(crashed).toMatchObject({ status: 'failed', error: 'child_crashed', resumable: true });
    expect(await on(bridge, crashed.operationId)('resume', { waitMs: 30_000 })).toMatchObject({
      status: 'completed',
      result: { count: 1 },
      restored: true,
    });
    expect(site.reports).toEqual(['add']);
  });

  sameTabTest.for([
    [`await ctx.checkpoint('start'); await ${CLICK};`, policy, 'ambiguous'],
    [`await ${CLICK};`, policy, 'not_resumable'],
    [`await ${CLICK}; await ctx.checkpoint('end');`, {}, 'not_resumable'],
  ] as const)('is not run again after %s under %j', async ([body, policy, error], { visit, site }) => {
    const { bridge, target } = await visit(COUNTER);
    const { operationId } = await bridge.script(js(`${body} process.exit(1)`), { target, policy });
    expect(await on(bridge, operationId)('resume')).toMatchObject({ ok: false, error, status: 'failed' });
    expect(site.reports).toEqual(['add']);
  });
});

describe('in a goal', () => {
  const spec = (source: string) => ({
    schemaVersion: 'aab.code-script/v1',
    language: 'javascript',
    name: 'total',
    source,
  });
  const start = (bridge: Bridge, script: object) =>
    bridge.agent.attempt('os_goal_start', {
      objective: 'Fix the total',
      acceptance_criteria: [{ text: 'It shows 3', check: { script } }],
    });

  sameTabTest(
    'a Script check refutes the broken page and verifies the mended one, whatever became of its file',
    async ({ visit, site, shared: { box } }) => {
      const { bridge, target } = await visit(COUNTER);
      const { agent } = bridge;
      const url = site.page('<p>Total: 2</p>', '/cart');
      const sourcePath = box.write(
        'check.js',
        js(`const { result, evidence } = await ctx.call('web-open', { url: '${url}' });
      await ctx.assert({ name: 'The total is 3', condition: result.summary.nodes[0].text === 'Total: 3', evidence });`),
      );
      const { goal_id } = await start(bridge, { ...spec(''), source: undefined, sourcePath });
      box.write('check.js', js("await ctx.assert({ name: 'x', condition: true, scope: 'code' })"));
      const complete = () => agent.attempt('os_goal_update', { goal_id, status: 'completed' });
      expect(await complete()).toMatchObject({
        error: 'criteria_unproven',
        criteria: [{ proof: 'refuted', detail: expect.stringContaining('failed: The total is 3') }],
      });
      site.page('<p>Total: 3</p>', '/cart');
      expect(await complete()).toMatchObject({ status: 'completed', proof: 'verified' });
      expect((await box.run('goal', 'report', goal_id)).stdout).toMatch(
        /Tiller ran the Script `total` as `script-.*It passed.*passed: The total is 3/s,
      );
      expect((await box.run('goal', 'report', goal_id, '--format', 'html')).stdout).toMatch(
        /passed: The total is 3.*<img alt="Screenshot" src="data:image\/jpeg;base64,\/9j\//s,
      );
      expect((await bridge.call('web-sessions')).sessions).toMatchObject([{ sessionId: target.sessionId }]);
    },
  );

  test.for([
    ['return true', 'made no assertion'],
    ["await ctx.assert({ name: 'x', condition: true })", '1 inconclusive'],
    ["await ctx.assert({ name: 'x', condition: true, scope: 'code' }); throw new Error('Broke')", 'Broke'],
    ["await ctx.askAgent('Is it fine?')", "can't ask"],
  ])('a check that does `%s` proves nothing', async ([body, why], { bridge, agent }) => {
    const { goal_id } = await start(bridge, spec(js(`${body}`)));
    expect(await agent.attempt('os_goal_update', { goal_id, status: 'completed' })).toMatchObject({
      criteria: [{ proof: 'refuted', detail: expect.stringContaining(`${why}`) }],
    });
  });

  test('a check that could never run is refused at the start, by its field', async ({ bridge }) => {
    expect(await start(bridge, spec('let = ='))).toMatchObject({
      error: 'invalid_argument',
      field: 'acceptance_criteria.0.check.script',
    });
    expect(await start(bridge, { ...spec(''), language: 'ruby' })).toMatchObject({
      error: 'invalid_argument',
      field: 'acceptance_criteria.0.check.script.language',
    });
  });

  test('an operation that began during the goal is evidence, and an earlier one is not', async ({ bridge, agent }) => {
    const earlier = await bridge.script(js(''));
    const { goal_id } = await agent.call('os_goal_start', {
      objective: 'Look',
      acceptance_criteria: ['It was looked at'],
    });
    const during = await bridge.script(js('throw new Error("No")'));
    const cite = ({ operationId }: { operationId: string }) =>
      agent.attempt('os_goal_update', {
        goal_id,
        evidence: [{ criterion: 0, note: 'See', operation_id: operationId }],
      });
    expect(await cite(earlier)).toMatchObject({ error: 'evidence_not_found', field: 'evidence.0.operation_id' });
    expect(await cite(during)).toMatchObject({
      criteria: [{ proof: 'claimed', detail: expect.stringContaining('was failed') }],
    });
  });
});

describe('linked code', () => {
  function linked(box: Sandbox, name: string, source: string): string {
    box.write('tools/beside.cjs', 'exports.word = "found"');
    box.write('tools/node_modules/dependency/index.js', 'exports.more = " too"');
    box.write('tools/beside.py', 'word = "found too"');
    symlinkSync(box.write(`tools/${name}`, source), box.path(name));
    return name;
  }

  test.for([
    ['main.js', 'javascript', "module.exports = () => require('./beside.cjs').word + require('dependency').more"],
    [
      'main.mjs',
      'javascript',
      "import { word } from './beside.cjs'; export const main = async () => word + (await import('dependency')).more",
    ],
    ['main.py', 'python', 'import beside\ndef main(ctx):\n    return beside.word'],
  ])(
    'a linked %s imports what is beside its target, as a Script and as an extractor',
    async (row, { bridge, box, task, skip }) => {
      const [name = '', language, source = ''] = row;
      if (language === 'python') needs({ task, skip }, 'python3');
      const sourcePath = linked(box, name, source);
      expect((await bridge.script('', { source: undefined, language, sourcePath })).result).toBe('found too');
      const extract = { mode: 'script', language, sourcePath, timeoutMs: 10_000 };
      expect((await bridge.envelope('web-sessions', {}, { extract })).value).toBe('found too');
    },
  );

  sameTabTest('so does a linked agent module', async ({ visit, shared: { box } }) => {
    const decide = `exports.decide = () => ({ decisionId: require('./beside.cjs').word, basedOnRevision: 1, agentDecision: 'complete' })`;
    const page = await visit('<p>Done</p>');
    const intent = await page.intent({ mode: 'autonomous', agentModule: linked(box, 'agent.js', decide) });
    expect(intent.last).toMatchObject({ status: 'completed', lastDecisionId: 'found' });
  });
});

test('a source file may be UTF-16, and one that is no Unicode text is refused', async ({ bridge, box }) => {
  const sourcePath = box.path('wide.js');
  const extract = { mode: 'script', language: 'javascript', sourcePath, timeoutMs: 10_000 };
  writeFileSync(sourcePath, `\uFEFF${js("return 'café'")}`, 'utf16le');
  expect((await bridge.script('', { source: undefined, sourcePath })).result).toBe('café');
  expect((await bridge.envelope('web-sessions', {}, { extract })).value).toBe('café');
  writeFileSync(sourcePath, js("return 'café'"), 'latin1');
  expect((await bridge.envelope('web-sessions', {}, { extract })).execution).toMatchObject({
    error: 'extraction_source_unavailable',
    message: expect.stringContaining('not UTF-8 text'),
  });
});
