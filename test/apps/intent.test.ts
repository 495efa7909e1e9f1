import { readdirSync } from 'node:fs';
import { describe, expect, onTestFinished } from 'vitest';
import { releaseIf } from '../support/release.ts';
import { Bridge, Page, refsOf, sameTabTest as test, textsOf } from '../support/web.ts';

const COUNTER = '<p id="count">0</p><button id="add" onclick="count.textContent++">Add</button>';
const ADD = { action: 'tap', selector: { text: 'Add' } };
const UNTOUCHED = { ok: false, dispatched: false, ambiguous: false };

/** Starts an Intent whose time may run out at any step, and gives its status once it has ended. */
async function endOf({ bridge, target }: Page, args: object) {
  const { operationId } = await bridge.attempt('intent', { operation: 'start', goal: 'Hurry', target, ...args });
  const status = () => bridge.attempt('intent', { operation: 'status', operationId });
  await expect.poll(async () => (await status()).terminalEvidenceId).toEqual(expect.any(String));
  return status();
}

test('each decision is bound to its revision, and an id is spent once', async ({ visit, site }) => {
  const intent = await (await visit(COUNTER)).intent({ operationId: 'counting' });
  expect(intent.last).toMatchObject({
    operationId: 'counting',
    status: 'waiting_for_decision',
    revision: 1,
    provider: 'h5',
    lastAction: null,
  });
  expect(await intent.act(ADD)).toMatchObject({
    revision: 2,
    lastAction: { actionId: 'counting:d1', mechanicalStatus: 'ok', dispatched: true },
  });
  const again = (fields: object) => intent.decide({ agentDecision: 'act', action: ADD, ...fields });
  expect(await again({ basedOnRevision: 1 })).toMatchObject({ ...UNTOUCHED, error: 'reobserve_required', revision: 2 });
  expect(await again({ decisionId: 'd1' })).toMatchObject({ ...UNTOUCHED, error: 'duplicate_decision' });
  expect(await intent.send('observe')).toMatchObject({ revision: 3 });
  expect(await intent.decide({ agentDecision: 'complete', basedOnRevision: 2 })).toMatchObject({
    error: 'reobserve_required',
    status: 'waiting_for_decision',
  });
  expect(site.reports).toEqual(['add']);
});

test('of two decisions that race on one revision, one acts', async ({ visit, site }) => {
  const intent = await (await visit(COUNTER)).intent();
  const replies = await Promise.all([intent.attempt(ADD), intent.attempt(ADD)]);
  expect(replies.map(({ ok }) => ok).sort()).toEqual([false, true]);
  expect(site.reports).toEqual(['add']);
});

test('a refused action keeps the revision and lists candidates, within 12 KB', async ({ visit }) => {
  const page = await visit(
    Array.from({ length: 300 }, (_, n) => `<li>A long line of text about item ${n} <button>Open</button></li>`).join(
      '',
    ),
  );
  const { operationId } = (await page.intent()).last;
  const decision = {
    decisionId: 'a',
    basedOnRevision: 1,
    agentDecision: 'act',
    action: { action: 'tap', selector: { text: 'Open' } },
  };
  const envelope = await page.bridge.envelope('intent', { operation: 'decide', operationId, decision });
  expect(envelope).toMatchObject({
    failureStage: 'execution',
    execution: { ...UNTOUCHED, error: 'target_ambiguous' },
    control: { status: 'waiting_for_decision', revision: 1, lastAction: { mechanicalStatus: 'failed' } },
    value: { matchCount: 300, candidates: { length: 6 } },
  });
  expect(Buffer.byteLength(JSON.stringify(envelope))).toBeLessThanOrEqual(12_000);
});

test('a decision made on one page does nothing on the next', async ({ visit, site }) => {
  const page = await visit(COUNTER);
  const intent = await page.intent();
  await page.call('web-navigate', { url: site.page('<button id="other">Add</button>') });
  expect(await intent.attempt(ADD)).toMatchObject({ ...UNTOUCHED, error: 'reobserve_required' });
  expect(site.reports).toEqual([]);
});

test('a decision answers only the dialog that it saw, and goes back only from the page that it saw', async ({
  visit,
  site,
}) => {
  const page = await visit(`<button onclick="confirm('Keep the draft?'); report(confirm('Delete all?'))">Add</button>`);
  const intent = await page.intent();
  await intent.act(ADD);
  await page.call('web-dialog', { accept: true });
  expect(await intent.attempt({ action: 'dialog', accept: true })).toMatchObject({
    ...UNTOUCHED,
    error: 'reobserve_required',
  });
  await intent.send('observe');
  await intent.act({ action: 'dialog', accept: false });
  expect(site.reports).toEqual(['nothing', 'false']);
  await page.call('web-navigate', { url: site.page(COUNTER) });
  expect(await intent.attempt({ action: 'back' })).toMatchObject({ ...UNTOUCHED, error: 'reobserve_required' });
});

test('a decision to complete is not overtaken by a cancel', async ({ visit }) => {
  const intent = await (await visit(COUNTER)).intent();
  expect(await Promise.all([intent.decide({ agentDecision: 'complete' }), intent.send('cancel')])).toMatchObject([
    { status: 'completed' },
    { status: 'completed' },
  ]);
});

test('a typed password is in no record, however a request encodes it', async ({ visit, shared: { box } }) => {
  const page = await visit(
    `<input id="f" type="password"><button onclick="for (const body of [new URLSearchParams({ pw: f.value }), JSON.stringify({ pw: f.value })]) fetch('/login', { method: 'POST', body })">Add</button>`,
  );
  const intent = await page.intent({ require: { streams: ['network'] } });
  await intent.act({ action: 'inputText', selector: { css: '#f' }, value: 'Zebra p@ss"w0rd!' });
  expect(JSON.stringify((await intent.act(ADD)).capture)).toMatch(/^(?!.*Zebra).*pw=\[redacted]/);
  expect(box.filesHolding('Zebra').filter((path) => !path.includes('/browsers/'))).toEqual([]);
});

test.for([
  [{ agentDecision: 'act' }, 'missing_argument', 'decision.action'],
  [{ agentDecision: 'complete', action: ADD }, 'invalid_argument', 'decision.action'],
  [{ agentDecision: 'act', action: { action: 'tap' } }, 'missing_argument', 'decision.action.selector'],
  [{ agentDecision: 'act', action: { action: 'tap', selector: {} } }, 'invalid_argument', 'decision.action.selector'],
  [
    { agentDecision: 'act', action: { action: 'tap', selector: { name: 'Add' } } },
    'unsupported_argument',
    'decision.action.selector.name',
  ],
  [{ agentDecision: 'act', action: { ...ADD, clickCount: '2' } }, 'invalid_argument', 'decision.action.clickCount'],
  [
    { agentDecision: 'act', action: { ...ADD, provider: 'native' } },
    'observation_provider_mismatch',
    'decision.action.provider',
  ],
  [
    { agentDecision: 'act', action: { action: 'keyevent', keyCode: 4 } },
    'unsupported_action',
    'decision.action.action',
  ],
] as const)(
  'the decision %j is refused by its field, and spends nothing',
  async ([fields, error, field], { visit, site }) => {
    const intent = await (await visit(COUNTER)).intent();
    expect(await intent.decide({ decisionId: 'same', ...fields })).toMatchObject({ ...UNTOUCHED, error, field });
    expect(site.reports).toEqual([]);
    expect(await intent.decide({ decisionId: 'same', agentDecision: 'act', action: ADD })).toMatchObject({ ok: true });
  },
);

test('every way to end is a call that succeeded, with the outcome in status', async ({ visit }) => {
  const page = await visit(COUNTER);
  const endings = {
    failed: ['decide', 'fail', 'agent_declared_failure'],
    inconclusive: ['decide', 'inconclusive', 'agent_declared_inconclusive'],
    cancelled: ['cancel', '', null],
    intervention_required: ['intervene', '', 'A captcha'],
  };
  for (const [status, [operation, agentDecision, error]] of Object.entries(endings)) {
    const intent = await page.intent();
    const ended = await (agentDecision
      ? intent.decide({ agentDecision })
      : intent.send(`${operation}`, error ? { reason: error } : {}));
    expect(ended).toMatchObject({ ok: true, status, error, terminalEvidenceId: expect.any(String) });
    expect(await intent.attempt(ADD)).toMatchObject({ ...UNTOUCHED, error: 'not_waiting_for_decision', status });
    expect(await intent.send('cancel')).toMatchObject({ ok: true, status });
  }
  expect(await endOf(page, { timeoutMs: 200 })).toMatchObject({
    ok: true,
    status: 'timeout',
    error: 'deadline_exceeded',
  });
});

test('a paused Intent takes no decision, and cancel ends a wait that is under way', async ({ visit }) => {
  const intent = await (await visit(COUNTER)).intent();
  expect(await intent.send('pause')).toMatchObject({ ok: true, status: 'paused' });
  expect(await intent.attempt(ADD)).toMatchObject({ error: 'not_waiting_for_decision' });
  expect(await intent.send('resume')).toMatchObject({ status: 'waiting_for_decision', revision: 1 });
  const waiting = intent.attempt({ action: 'wait', targetText: 'Never', timeoutMs: 30_000 });
  await expect.poll(() => intent.send('status')).toMatchObject({ pendingOperations: 1 });
  expect(await intent.send('pause')).toMatchObject({ error: 'operation_busy' });
  expect(await intent.send('cancel')).toMatchObject({ ok: true, status: 'cancelled', pendingOperations: 0 });
  expect(await waiting).toMatchObject({ ok: false, error: 'operation_stopped' });
});

test('history comes in pages that miss and repeat nothing, in the order of writing', async ({ visit }) => {
  const intent = await (await visit(COUNTER)).intent();
  await intent.act(ADD);
  await intent.decide({ agentDecision: 'complete' });
  const items = [];
  for (let page = { lastSequence: 0, hasMore: true, items: [] }; page.hasMore; items.push(...page.items)) {
    page = (await intent.send('status', { afterSequence: page.lastSequence, limit: 3 })).history;
    expect(page.items.length).toBeLessThanOrEqual(3);
  }
  expect(items.map(({ sequence }) => sequence)).toEqual(items.map((_, index) => index + 1));
  expect(items.map(({ kind }) => kind).filter((kind) => kind !== 'attachment')).toEqual(
    'checkpoint observation summary decision dispatch-marker action-receipt observation summary decision checkpoint'.split(
      ' ',
    ),
  );
});

test('observe searches the page, and a failed switch of tab leaves it waiting where it was', async ({ visit }) => {
  const intent = await (await visit(`${COUNTER}<p style="margin-top:3000px">Needle</p>`)).intent();
  expect(textsOf((await intent.send('observe', { find: 'needle' })).summary)).toContain('Needle');
  expect(await intent.send('observe', { observationTarget: { targetId: 'tab-999' } })).toMatchObject({
    ok: false,
    status: 'waiting_for_observation',
    revision: 2,
    observationTarget: null,
    observationFailure: { revision: 3, response: { error: 'tab_not_found' } },
  });
  expect(await intent.attempt(ADD)).toMatchObject({ error: 'not_waiting_for_decision' });
  expect(await intent.send('observe')).toMatchObject({
    status: 'waiting_for_decision',
    revision: 4,
    observationFailure: null,
  });
});

test('an Intent adds the streams that it requires, and records each step in a folder', async ({
  visit,
  shared: { box },
}) => {
  const sinceMs = Date.now();
  const page = await visit(
    '<script>console.log("loaded")</script><button onclick="console.log(\'clicked\')">Add</button>',
  );
  const intent = await page.intent({ require: { streams: ['logs'], sinceMs }, recordingDir: 'recording' });
  expect(intent.last.capture).toMatchObject({ coverage: { status: 'complete' }, items: [{ text: 'loaded' }] });
  expect((await intent.act(ADD)).capture.items).toMatchObject([{ stream: 'logs', text: 'clicked' }]);
  expect(readdirSync(box.path('recording')).filter((name) => name.endsWith('screenshot.json'))).toHaveLength(2);
  await expect(page.intent({ recordingDir: 'recording' })).rejects.toThrow('output_exists');
  await expect(page.intent({ operationId: intent.id })).rejects.toThrow('operation_exists');
  await expect(page.intent({ provider: 'uia' })).rejects.toThrow('web has only h5');
});

test('an Intent that was started over MCP is continued from the CLI after that client has gone', async ({
  visit,
  site,
  shared: { box },
}) => {
  const { target, summary } = await visit(COUNTER);
  const agent = await box.agent();
  const intent = await new Page(new Bridge(agent), target, summary).intent();
  await agent.close();
  const decide = (decision: object) =>
    box.run(
      'app',
      'intent',
      '--operation',
      'decide',
      '--operation-id',
      intent.id,
      '--decision',
      JSON.stringify(decision),
    );
  const acted = await decide({
    decisionId: 'a',
    basedOnRevision: 1,
    agentDecision: 'act',
    action: { action: 'tap', selector: refsOf(intent.last.summary, 'Add')[0] },
  });
  expect(acted).toMatchObject({ code: 0, stderr: '' });
  expect(textsOf(JSON.parse(acted.stdout).value.summary)).toEqual(['1', 'Add']);
  expect(
    JSON.parse((await decide({ decisionId: 'b', basedOnRevision: 2, agentDecision: 'complete' })).stdout).control
      .status,
  ).toBe('completed');
  expect(site.reports).toEqual(['add']);
});

describe('an autonomous Intent', () => {
  /** A stand-in for a model: it adds until the page shows 3. */
  const AGENT = `({ revision, summary }) => ({ decisionId: 'd' + revision, basedOnRevision: revision,
    ...(summary.nodes[0].text === '3' ? { agentDecision: 'complete' } : { agentDecision: 'act', action: ${JSON.stringify(ADD)} }) })`;
  const fly = async (page: Page, agentModule: string, budget?: object) =>
    page.intent({ mode: 'autonomous', agentModule, budget });

  test.for([`module.exports = ${AGENT}`, `export const decide = ${AGENT}`])(
    'is taken to its goal by %.20s',
    async (source, { visit, site, shared: { box } }) => {
      expect((await fly(await visit(COUNTER), box.write('agent.js', source))).last).toMatchObject({
        status: 'completed',
        agentCalls: 4,
        actionSteps: 3,
      });
      expect(site.reports).toHaveLength(3);
    },
  );

  test.for([
    [{ maxSteps: 2 }, 'max_steps', 2],
    [{ maxAgentCalls: 1 }, 'max_agent_calls', 1],
    [{ allowlist: ['scroll'] }, 'action_not_allowed', 0],
  ] as const)('stops at its budget %j', async ([budget, error, clicks], { visit, site, shared: { box } }) => {
    const intent = await fly(await visit(COUNTER), box.write('agent.js', `module.exports = ${AGENT}`), budget);
    expect(intent.last).toMatchObject({ status: 'intervention_required', error });
    expect(site.reports).toHaveLength(clicks);
  });

  test('ends when its agent loops for ever, and waits for someone when its agent fails', async ({
    visit,
    shared: { box },
  }) => {
    const page = await visit(COUNTER);
    const agentModule = box.write('endless.js', 'module.exports = () => { for (;;); }');
    const endless = await endOf(page, { mode: 'autonomous', agentModule, budget: { maxDurationMs: 600 } });
    expect(endless).toMatchObject({ status: 'intervention_required', error: 'max_duration' });
    for (const body of ['throw new Error("No model")', 'return { agentDecision: "act" }', 'process.exit(3)']) {
      const intent = await fly(page, box.write('failing.js', `module.exports = () => { ${body} }`));
      expect(intent.last).toMatchObject({ status: 'waiting_for_decision', error: 'agent_adapter_failed' });
      expect(await intent.decide({ agentDecision: 'complete' })).toMatchObject({ status: 'completed' });
    }
    await expect(fly(page, 'absent.js')).rejects.toThrow('agent_adapter_unavailable');
  });

  test('drops the answer that a pause overtook, and goes on after resume', async ({ visit, site, shared: { box } }) => {
    const gate = site.gate('/think');
    const source = `let first = true; module.exports = async (input) => { if (first) { first = false; await fetch('${site.origin}/think'); } return (${AGENT})(input); }`;
    const page = await visit(COUNTER);
    const started = page.intent({
      operationId: 'paused',
      mode: 'autonomous',
      agentModule: box.write('slow.js', source),
    });
    await gate.asked;
    await page.bridge.call('intent', { operation: 'pause', operationId: 'paused' });
    gate.open();
    const intent = await started;
    expect(intent.last).toMatchObject({ status: 'paused', actionSteps: 0 });
    await intent.send('resume');
    expect(await intent.send('wait')).toMatchObject({ status: 'completed', agentCalls: 5, actionSteps: 3 });
  });
});

describe('export', () => {
  for (const language of ['javascript', 'python'])
    test(
      `to ${language} keeps a password out, follows a new tab, and takes text as text`,
      releaseIf(language === 'python'),
      async ({ visit, site, shared: { box } }) => {
        const NOTE = "a \"quote\" ''' `${x}` \\ */ 日本";
        const popup = site.page(
          `<button id="allow" onclick="out.textContent = 'Allowed'">Allow</button><p id="out"></p>`,
        );
        const page =
          await visit(`<input aria-label="Note" id="note"><input type="password" aria-label="Password" id="word">
      <a id="in" target="_blank" href="${popup}" onclick="report(note.value + '|' + word.value)">Sign in</a>`);
        const intent = await page.intent({ goal: 'Sign in\nprocess.exit(1)' });
        await intent.act({ action: 'inputText', selector: { label: 'Note' }, value: NOTE });
        await intent.act({ action: 'inputText', selector: { label: 'Password' }, value: 'hunter2' });
        await intent.attempt({ action: 'tap', selector: { text: 'Missing' } });
        const { openedTabs } = await intent.act({ action: 'tap', selector: { text: 'Sign in' } });
        onTestFinished(() => page.call('web-tabs', { operation: 'close', targetId: openedTabs[0] }));
        await intent.send('observe', { observationTarget: { targetId: openedTabs[0] } });
        await intent.act({ action: 'wait', targetText: 'Allow' });
        await intent.act({ action: 'tap', selector: refsOf(intent.last.summary, 'Allow')[0] });

        const { script, requiredInputs, stepCount } = await intent.send('export', { language });
        expect({ requiredInputs, stepCount }).toEqual({ requiredInputs: ['secret1'], stepCount: 5 });
        const run = await page.bridge.call('script', {
          operation: 'start',
          script: { ...script, inputs: { secret1: 'hunter2' } },
          waitMs: 45_000,
        });
        expect(run.status).toBe('completed');
        const { events } = await page.bridge.call('script', { operation: 'status', operationId: run.operationId });
        expect(events).toContainEqual(
          expect.objectContaining({ type: 'assertion_passed', name: 'The page shows Allowed' }),
        );
        const once = ['in', `${NOTE}|hunter2`, 'allow'];
        expect(site.reports).toEqual([...once, ...once]);
        expect(box.filesHolding('hunter2').filter((path) => !path.includes('/browsers/'))).toEqual([]);
      },
    );
});
