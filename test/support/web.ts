import { join } from 'node:path';
import { expect, type TestContext } from 'vitest';
import type { Agent } from './agent.ts';
import { missing, needs } from './needs.ts';
import { ROOT, Sandbox, test as sandboxTest, sharedTest as sharedSandboxTest } from './sandbox.ts';
import { Site } from './site.ts';

type Args = Record<string, unknown>;

export const TODOMVC = join(ROOT, 'node_modules/todomvc/examples');

export interface Node {
  nodeRef: string;
  role: string;
  text?: string;
  label?: string;
  [field: string]: unknown;
}

export const textsOf = ({ nodes }: { nodes: Node[] }) => nodes.flatMap(({ text }) => text ?? []);

/** The references of the nodes with this text or label. */
export const refsOf = ({ nodes }: { nodes: Node[] }, name: string) =>
  nodes.filter(({ text, label }) => text === name || label === name).map(({ nodeRef }) => ({ nodeRef }));

/** The `run` tool of an MCP client. */
export class Bridge {
  constructor(readonly agent: Agent) {}

  envelope(command: string, args: Args = {}, more: Args = {}) {
    return this.agent.attempt('run', { command, arguments: args, extract: null, ...more });
  }

  /** The command's result, failed or not. */
  async attempt(command: string, args: Args = {}) {
    return (await this.envelope(command, args)).value;
  }

  async call(command: string, args: Args = {}) {
    const envelope = await this.envelope(command, args);
    if (envelope.failureStage) throw new Error(`${command} failed: ${JSON.stringify(envelope)}`);
    return envelope.value;
  }

  async open(url: string, args: Args = {}): Promise<Page> {
    const { target, summary } = await this.call('web-open', { url, ...args });
    return new Page(this, target, summary);
  }

  /** Starts a Script, and waits for its end or its first question. */
  script(source: string, spec: Args = {}, args: Args = {}) {
    const script = { schemaVersion: 'aab.code-script/v1', language: 'javascript', source, ...spec };
    return this.call('script', { operation: 'start', script, waitMs: 45_000, ...args });
  }
}

/** One tab, and what it last showed. */
export class Page {
  constructor(
    readonly bridge: Bridge,
    readonly target: Args,
    public summary: { nodes: Node[] } & Record<string, never>,
  ) {}

  async attempt(command: string, args: Args = {}) {
    const result = await this.bridge.attempt(command, { ...this.target, ...args });
    this.summary = result.summary ?? this.summary;
    return result;
  }

  async call(command: string, args: Args = {}) {
    const result = await this.attempt(command, args);
    if (!result.ok) throw new Error(`${command} failed: ${JSON.stringify(result)}`);
    return result;
  }

  click(selector: object | undefined, args: Args = {}) {
    return this.attempt('web-click', { selector, ...args });
  }

  /** Runs one action, as the only decision of an Intent. */
  async act(action: Args) {
    const intent = await this.intent();
    return intent.act(action).finally(() => intent.send('cancel'));
  }

  async evaluate(script: string) {
    return (await this.call('web-eval', { script })).result;
  }

  async intent(args: Args = {}): Promise<RemoteIntent> {
    return new RemoteIntent(
      this.bridge,
      await this.bridge.call('intent', { operation: 'start', goal: 'Test it', target: this.target, ...args }),
    );
  }
}

/** An Intent, and its latest snapshot. */
export class RemoteIntent {
  #decisions = 0;

  constructor(
    private readonly bridge: Bridge,
    public last: Awaited<ReturnType<Bridge['call']>>,
  ) {}

  get id(): string {
    return this.last.operationId;
  }

  async send(operation: string, args: Args = {}) {
    const result = await this.bridge.attempt('intent', { operation, operationId: this.id, ...args });
    if (result.revision !== undefined) this.last = result;
    return result;
  }

  decide(fields: Args) {
    return this.send('decide', {
      decision: { decisionId: `d${++this.#decisions}`, basedOnRevision: this.last.revision, ...fields },
    });
  }

  attempt(action: Args) {
    return this.decide({ agentDecision: 'act', action });
  }

  async act(action: Args) {
    const result = await this.attempt(action);
    expect(result, JSON.stringify(result)).toMatchObject({ ok: true });
    return result;
  }
}

async function provideSite({ task, skip }: Pick<TestContext, 'task' | 'skip'>, use: (site: Site) => Promise<void>) {
  needs({ task, skip }, 'chromium');
  const site = await Site.start(TODOMVC);
  await use(site);
  await site.close();
}

/** `test`, with a `site` and a `bridge` in a sandbox of its own. */
export const test = sandboxTest.extend<{ site: Site; bridge: Bridge }>({
  site: provideSite,
  bridge: async ({ agent }, use) => use(new Bridge(agent)),
});

/** Like `test`, but a file's tests have the same runtime. The browsers that a test opens are closed after it. */
export const runtimeTest = sharedSandboxTest.extend<{ site: Site; bridge: Bridge }>({
  site: provideSite,
  bridge: async ({ agent }, use) => {
    const bridge = new Bridge(agent);
    await use(bridge);
    const { sessions } = await bridge.call('web-sessions');
    await Promise.all(sessions.map(({ sessionId }: Args) => bridge.call('web-close', { sessionId })));
  },
});

/** `test`, for what one page does. A file's tests share a browser, and `visit` gives each a tab of its own. */
export const pageTest = test.extend<{
  shared: { box: Sandbox; browser?: Page };
  visit(body: string): Promise<Page>;
}>({
  shared: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const box = new Sandbox();
      await use({
        box,
        browser: missing('chromium') ? undefined : await new Bridge(await box.agent()).open('about:blank'),
      });
      await box.dispose();
    },
    { scope: 'file' },
  ],
  visit: async ({ shared: { browser }, site }, use) => {
    if (!browser) throw new Error('There is no browser.');
    const { bridge, target } = browser;
    await use(async (body) => {
      const url = /^https?:/.test(body) ? body : site.page(body);
      const opened = await bridge.call('web-tabs', { ...target, operation: 'open', url });
      return new Page(bridge, opened.target, opened.summary);
    });
    const { tabs } = await bridge.call('web-tabs', { ...target, operation: 'list' });
    for (const { targetId } of tabs.slice(1))
      await bridge.attempt('web-tabs', { ...target, operation: 'close', targetId });
  },
});

/** Like `pageTest`, and quicker: `visit` loads each page in the same tab, which keeps its pointer, history and streams. */
export const sameTabTest = pageTest.extend<{ visit(body: string): Promise<Page> }>({
  visit: async ({ shared: { browser }, site }, use) => {
    if (!browser) throw new Error('There is no browser.');
    await use(async (body) => {
      const { summary } = await browser.call('web-navigate', { url: site.page(body) });
      return new Page(browser.bridge, browser.target, summary);
    });
  },
});
