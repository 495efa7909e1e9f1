import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Protocol } from 'devtools-protocol';
import type { ActionOf } from '../../../apps/model/actions.ts';
import type { CdpSession } from '../../../browser/cdp.ts';
import { contentTypeOf } from '../../../browser/content-types.ts';
import { invalidArgument, messageOf } from '../../../core/errors.ts';
import { shownUrl } from '../../network-log.ts';
import { matchesUrl } from './url-pattern.ts';

const MAX_RULES = 200;
const MAX_BODIES_MIB = 64;

/** A worker's requests are in no capture, so nobody comes for their marks. */
const MAX_MARKS = 2000;

type PausedRequest = Protocol.Fetch.RequestPausedEvent;
type Mark = { mocked: true } | { blocked: true };

export interface Rule {
  step: ActionOf<'mock' | 'block'>;
  timesLeft: number;
  /** In base64. */
  body: string;
  byCheck?: boolean;
}

export function ruleOf(step: Rule['step']): Rule {
  const body = step.action === 'mock' ? bodyOf(step).toString('base64') : '';
  return { step, timesLeft: step.times ?? Number.POSITIVE_INFINITY, body };
}

function bodyOf({ body = '', json, file }: ActionOf<'mock'>): Buffer {
  if (file === undefined) return Buffer.from(json === undefined ? body : JSON.stringify(json));
  try {
    return readFileSync(file);
  } catch (error) {
    throw invalidArgument('file', `can't be read (${messageOf(error)}).`);
  }
}

/** The requests that are answered in the server's place, or made to fail. */
export class Rules {
  #rules: Rule[] = [];
  #answering = 0;
  readonly #marks = new Map<string, Mark>();

  /** `onSpent` is called when a rule may have had its last use. */
  constructor(private readonly onSpent: () => void) {}

  get all(): readonly Rule[] {
    return this.#rules;
  }

  /** Ending the interception would let a request that waits for its answer go on to the server. */
  get areActive(): boolean {
    return this.#rules.length > 0 || this.#answering > 0;
  }

  assertRoom(rule: Rule): void {
    if (this.#rules.length >= MAX_RULES)
      throw invalidArgument('url', `there are ${MAX_RULES} rules, which is the limit. unmock removes them.`);
    const bytes = [...this.#rules, rule].reduce((sum, { body }) => sum + Buffer.byteLength(body, 'base64'), 0);
    if (bytes > MAX_BODIES_MIB * 2 ** 20)
      throw invalidArgument('body', `the mocks would hold over ${MAX_BODIES_MIB} MiB in all. unmock removes them.`);
  }

  add(rule: Rule): void {
    this.#rules.push(rule);
  }

  /** Says how many there were. */
  remove(url: string | undefined): number {
    const { length } = this.#rules;
    this.#rules = this.#rules.filter(({ step }) => url !== undefined && step.url !== url);
    return length - this.#rules.length;
  }

  /** What a rule did with a request. The hops of a redirect share an id, and differ in their URL. */
  takeMark(requestId: string, url: string): Mark | undefined {
    const key = `${requestId} ${url}`;
    const mark = this.#marks.get(key);
    this.#marks.delete(key);
    return mark;
  }

  async answer(session: CdpSession, paused: PausedRequest): Promise<void> {
    const { requestId, request } = paused;
    const announced = request.method === 'OPTIONS' ? headerOf(paused, 'access-control-request-method') : undefined;
    const method = (announced ?? request.method).toUpperCase();
    const rule = this.#rules.findLast(
      ({ step }) => (step.method?.toUpperCase() ?? method) === method && matchesUrl(step.url, request.url),
    );
    if (!rule) return session.tell('Fetch.continueRequest', { requestId });
    const { step, body } = rule;
    this.#mark(paused, step.action === 'block' && !announced ? { blocked: true } : { mocked: true });
    if (announced) return session.tell('Fetch.fulfillRequest', preflightAnswer(paused, announced));

    if (--rule.timesLeft === 0) this.#rules = this.#rules.filter((other) => other !== rule);
    this.#answering++;
    if (step.action === 'block') session.tell('Fetch.failRequest', { requestId, errorReason: 'BlockedByClient' });
    else {
      if (paused.resourceType === 'Document') await keepLocalAccess(session, request.url);
      if (step.delayMs) await sleep(step.delayMs);
      const answer = { ...mockAnswer(paused, step), body };
      // The browser refuses a status that it has no words for.
      await session
        .send('Fetch.fulfillRequest', answer)
        .catch(() => session.tell('Fetch.fulfillRequest', { ...answer, responsePhrase: 'Unknown' }));
    }
    if (--this.#answering === 0 && !this.areActive) this.onSpent();
  }

  #mark({ networkId, request }: PausedRequest, mark: Mark): void {
    this.#marks.set(`${networkId} ${shownUrl(request.url)}`, mark);
    const [oldest = ''] = this.#marks.keys();
    if (this.#marks.size > MAX_MARKS) this.#marks.delete(oldest);
  }
}

/** A page that came from no address counts as a public one, and a local one would lose its way to other local servers. */
async function keepLocalAccess(session: CdpSession, url: string): Promise<void> {
  const { origin, hostname } = new URL(url);
  if (!/^(127(\.\d+){3}|\[::1\]|(.+\.)?localhost)$/.test(hostname)) return;
  // The permission was split in two, and a browser refuses the names that it doesn't know.
  const grant = (name: string) =>
    session.send('Browser.setPermission', { origin, permission: { name }, setting: 'granted' });
  await Promise.allSettled(['local-network-access', 'local-network', 'loopback-network'].map(grant));
}

const headerOf = ({ request }: PausedRequest, wanted: string) =>
  Object.entries(request.headers).find(([name]) => name.toLowerCase() === wanted)?.[1];

/** An answer that a page of any origin may read. */
function answerTo(paused: PausedRequest, responseCode: number, own: Record<string, string | undefined>) {
  const headers = {
    'access-control-allow-origin': headerOf(paused, 'origin'),
    'access-control-allow-credentials': headerOf(paused, 'origin') && 'true',
    ...own,
  };
  const responseHeaders = Object.entries(headers).flatMap(([name, value]) =>
    value === undefined ? [] : { name, value },
  );
  return { requestId: paused.requestId, responseCode, responseHeaders };
}

const preflightAnswer = (paused: PausedRequest, method: string) =>
  answerTo(paused, 204, {
    'access-control-allow-methods': method,
    'access-control-allow-headers': headerOf(paused, 'access-control-request-headers'),
    // The permission must not outlast the rule.
    'access-control-max-age': '0',
  });

function mockAnswer(paused: PausedRequest, { status = 200, headers = {}, json, file }: ActionOf<'mock'>) {
  const given = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  const plain = paused.resourceType === 'Document' ? 'text/html' : 'text/plain';
  const type =
    json === undefined ? (contentTypeOf(file ?? new URL(paused.request.url).pathname) ?? plain) : 'application/json';
  return answerTo(paused, status, {
    'content-type': type.startsWith('text/') ? `${type}; charset=utf-8` : type,
    'cache-control': 'no-store',
    'access-control-expose-headers': given.map(([name]) => name).join() || undefined,
    ...Object.fromEntries(given),
  });
}
