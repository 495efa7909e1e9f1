import type { Site } from '../../test/support/site.ts';
import { type Caller, type Outcome, toldBy } from '../caller.ts';
import type { Run } from '../run.ts';
import { Lane } from './lane.ts';

const BUTTONS_A_PAGE = 16;

/** What a kill of a browser, its host or the runtime makes of the next call. */
const GONE = ['browser_lost', 'session_not_found', 'browser_start_failed', 'not_waiting_for_decision'];

interface Target {
  sessionId: string;
  runtimeEpoch: string;
  targetId: string;
}

interface Clicked {
  element?: { text: string };
  revision: number;
  status: string;
}

interface IntentAccount {
  operationId: string;
  /** The actions whose receipts were given. */
  actionIds: string[];
}

/** Keeps one browser, and clicks each button of a page once: by an Intent's decision, or by a single command. */
export class BrowserLane extends Lane {
  readonly #intents: IntentAccount[] = [];
  #target: Target | undefined;

  constructor(
    run: Run,
    caller: Caller,
    name: string,
    private readonly site: Site,
    /** A named profile outlives its browsers, and so must be usable after each kill. */
    private readonly profile?: string,
  ) {
    super(run, caller, name);
  }

  async step(): Promise<void> {
    const tokens = Array.from({ length: BUTTONS_A_PAGE }, () => this.token());
    const url = this.site.page(tokens.map((id) => `<button id="${id}">${id}</button>`).join(''), `/${this.name}`);
    await this.#closeStrays();
    const target = await this.#show(url);
    if (!target) return;
    const isSound = await (this.random.below(3) ? this.#decideEach(target, tokens) : this.#clickEach(target, tokens));
    if (!isSound) this.#target = undefined;
  }

  async audit(): Promise<void> {
    for (const intent of this.#intents) await this.#readBack(intent);
  }

  async finish(): Promise<void> {
    this.#target = undefined;
    await this.#closeStrays();
  }

  #app<Reply>(command: string, args: object, expected = GONE): Promise<Outcome<Reply>> {
    return this.caller.call<Reply>('run', { command, arguments: args, extract: null }, expected);
  }

  async #show(url: string): Promise<Target | undefined> {
    if (this.#target) {
      if (!(await this.#app('web-navigate', { ...this.#target, url })).ok) this.#target = undefined;
      return this.#target;
    }
    const args = { url, headless: true, profile: this.profile };
    const opened = await this.#app<Target>('web-open', args, [...GONE, 'profile_in_use']);
    if (opened.ok && this.ledger.matchReply(this.name, opened)) {
      const { sessionId, runtimeEpoch, targetId } = opened;
      this.#target = { sessionId, runtimeEpoch, targetId };
    } else if (!opened.ok && opened.error === 'profile_in_use') {
      await this.#app('web-close', { sessionId: opened.details.sessionId });
    }
    return this.#target;
  }

  /** A browser outlives the client that was killed while opening it. */
  async #closeStrays(): Promise<void> {
    const list = await this.#app<{ sessions: { sessionId: string; url?: string }[] }>('web-sessions', {});
    for (const { sessionId, url } of list.ok ? list.sessions : []) {
      if (url?.endsWith(`/${this.name}`) && sessionId !== this.#target?.sessionId)
        await this.#app('web-close', { sessionId });
    }
  }

  async #click(token: string, command: string, args: object): Promise<Clicked | undefined> {
    this.ledger.told(token, 'unknown');
    const reply = await this.#app<Clicked>(command, args);
    this.ledger.told(token, toldBy(reply));
    if (!reply.ok) return undefined;
    this.ledger.matchReply(this.name, { ...reply, clicked: reply.element?.text }, { clicked: token });
    this.worked();
    return reply;
  }

  async #clickEach(target: Target, tokens: string[]): Promise<boolean> {
    for (const text of tokens)
      if (!(await this.#click(text, 'web-click', { ...target, selector: { text } }))) return false;
    return true;
  }

  async #decideEach(target: Target, tokens: string[]): Promise<boolean> {
    const operationId = this.token();
    const start = {
      operation: 'start',
      goal: 'Click each button',
      operationId,
      target: { platform: 'web', ...target },
    };
    const started = await this.#app<Clicked>('intent', start);
    if (!started.ok || !this.ledger.matchReply(this.name, started, { operationId })) return false;
    const intent: IntentAccount = { operationId, actionIds: [] };
    this.#intents.push(intent);
    let last: Clicked | undefined = started;
    for (const text of tokens) {
      const action = { action: 'tap', selector: { text } };
      const decision: object = { decisionId: text, basedOnRevision: last.revision, agentDecision: 'act', action };
      last = await this.#click(text, 'intent', { operation: 'decide', operationId, decision });
      if (last) intent.actionIds.push(`${operationId}:${text}`);
      if (last?.status !== 'waiting_for_decision') break;
    }
    await this.#readBack(intent);
    await this.caller.insist(
      'run',
      { command: 'intent', arguments: { operation: 'cancel', operationId }, extract: null },
      ['unknown_operation'],
    );
    return last?.status === 'waiting_for_decision';
  }

  async #readBack({ operationId, actionIds }: IntentAccount): Promise<void> {
    type History = { items: { kind: string; actionId?: string }[]; lastSequence: number; hasMore: boolean };
    const history: History = { items: [], lastSequence: 0, hasMore: true };
    while (history.hasMore) {
      const status = { operation: 'status', operationId, afterSequence: history.lastSequence };
      const request = { command: 'intent', arguments: status, extract: null };
      const reply = await this.caller.insist<{ history: History }>('run', request, ['unknown_operation']);
      if (!reply.ok) {
        const wasDropped = this.run.storesMayDrop && reply.details.dropped === true;
        this.ledger.check('lost', wasDropped, () => `${operationId} gave ${JSON.stringify(reply)}`);
        return;
      }
      if (!this.ledger.matchReply(this.name, reply, { operationId })) return;
      Object.assign(history, reply.history, { items: [...history.items, ...reply.history.items] });
    }
    const receipts = history.items.flatMap(({ kind, actionId }) => (kind === 'action-receipt' && actionId) || []);
    this.ledger.settleRecords(`the receipts of ${operationId}`, actionIds, receipts);
  }
}
