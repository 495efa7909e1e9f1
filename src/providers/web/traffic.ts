import type { Protocol } from 'devtools-protocol';
import type { ActionClock } from '../../apps/model/capture-log.ts';
import { shorten } from '../../apps/model/text.ts';
import type { CdpSession } from '../../browser/cdp.ts';
import { type Deadline, now } from '../../core/deadline.ts';
import {
  type HttpExchange,
  MAX_BODY_BYTES,
  MAX_FETCHED_BYTES,
  NetworkLog,
  type PendingRequest,
  shownHeaders,
  shownUrl,
} from '../network-log.ts';
import { ProblemTally } from '../problem-tally.ts';
import { Polls } from './polls.ts';

/** The browser reports no end for a response that the page never reads, so silence stands for it. */
const SILENCE_MS = { readable: 30, streamed: 400 };

const BODIES_MS = 1000;
const MAX_LOADED = 100;

const AWAITED_TYPES = ['XHR', 'Fetch', 'Document', 'Script', 'Stylesheet'];
const DATA_TYPES = ['XHR', 'Fetch'];
const STREAM_MIME_TYPES = /event-stream|ndjson|x-mixed-replace/;
const BODY_TYPES = ['XHR', 'Fetch', 'Document'];

/** The browser asks for a page's icon by itself, under the type `Other`. */
const ICON = /^[^?]*(?:favicon|\.(?:ico|png|svg|gif|jpe?g|webp)(?:$|\?))/i;

const FAILED_URL_LENGTH = 120;

interface OpenRequest extends PendingRequest {
  session: CdpSession;
  frameId: string | undefined;
  loaderId: string;
  /** The address of the document that asked for it. */
  documentURL: string;
  /** No action waits for it. */
  isBackground: boolean;
  receivedBytes: number;
  expectedBytes?: number;
  silence?: NodeJS.Timeout;
  /** Nothing more is expected of it, though it isn't in the log yet. */
  idle?: boolean;
  /** Resolves when it is in the log. */
  ending?: Promise<void>;
}

/** A tab's requests: those in flight, for settling, and those that have ended, for the network stream. */
export class Traffic extends NetworkLog<OpenRequest> {
  /** The status code of the last page that each frame was sent. */
  readonly statusOf = new Map<string, number>();
  /** When the latest of its own scripts reached each frame, by the steady clock. */
  readonly scriptAtMs = new Map<string, number>();
  readonly failures = new ProblemTally();
  readonly #polls = new Polls();
  /** The documents that the latest action to load any has loaded. */
  #loaded = { action: 0, loaderIds: new Set<string>() };

  constructor(
    private readonly clock: ActionClock,
    private readonly onChange: () => void,
    /** What a rule did with a request, which is said only once. */
    private readonly takeMark: (id: string, url: string) => Pick<HttpExchange, 'mocked' | 'blocked'> | undefined,
  ) {
    super(clock);
  }

  follow(session: CdpSession): void {
    session.on('Network.requestWillBeSent', (event) => this.#begin(session, event));
    session.on('Network.responseReceived', ({ requestId, response }) => this.#respond(session, requestId, response));
    session.on('Network.dataReceived', ({ requestId, dataLength }) => this.#receive(requestId, dataLength));
    session.on('Network.loadingFinished', ({ requestId }) => this.#end(requestId, undefined, session));
    session.on('Network.loadingFailed', ({ requestId, errorText, canceled, corsErrorStatus, blockedReason }) => {
      const open = this.pending.get(requestId);
      if (open) this.#mark(requestId, open);
      const isCounted = (open?.exchange.statusCode ?? 0) >= 400;
      const cause = corsErrorStatus ? 'blocked by CORS' : errorText || `blocked by ${blockedReason}`;
      if (open && !open.ending && !isCounted && !canceled && errorText !== 'net::ERR_ABORTED') this.#fail(open, cause);
      this.#end(requestId, errorText);
    });
    session.tell('Network.enable', { maxPostDataSize: MAX_BODY_BYTES });
  }

  /** The addresses of the requests that began with the latest action or since, and that the page may yet act on. */
  awaited(): string[] {
    const { action } = this.clock.now();
    return [...this.pending.values()]
      .filter(({ stamp, idle, isBackground }) => stamp.action >= action && !idle && !isBackground)
      .map(({ exchange }) => exchange.url);
  }

  /** Whether the latest action has loaded a document. */
  get hasLoaded(): boolean {
    return this.#loaded.action === this.clock.now().action;
  }

  /** The latest action is over. */
  rest(): void {
    this.#polls.rest(this.clock.now());
  }

  /** Whether a new page has been asked for in place of the one that the frame has. */
  isReplacing(frameId: string, loaderId: string): boolean {
    const pages = [...this.pending.values()].filter(({ exchange, ending }) => exchange.type === 'Document' && !ending);
    return pages.some((page) => page.frameId === frameId && page.loaderId !== loaderId);
  }

  /** A page that goes takes its requests with it, and the browser says no more of them. */
  abandon(isGone: (open: OpenRequest) => boolean): void {
    for (const [id, open] of this.pending) if (isGone(open)) this.#end(id, 'the page was left');
  }

  /** Brings every request of which nothing more is expected into the log. */
  async flush(deadline: Deadline): Promise<void> {
    for (const [id, { idle, session }] of this.pending) if (idle) this.#end(id, undefined, session);
    // A page that is stuck, or behind a dialog, hands over no bodies.
    await deadline.tryWithin(BODIES_MS, Promise.all([...this.pending.values()].map(({ ending }) => ending)));
  }

  #begin(session: CdpSession, event: Protocol.Network.RequestWillBeSentEvent): void {
    const { requestId, request, redirectResponse, type = 'Other', frameId, loaderId, documentURL } = event;
    const earlier = this.pending.get(requestId);
    if (earlier && redirectResponse) {
      this.#mark(requestId, earlier);
      const { status: statusCode, headers } = redirectResponse;
      this.add({ ...earlier.exchange, statusCode, responseHeaders: shownHeaders(headers) }, earlier.stamp);
    }
    if (/^(data|blob):/.test(request.url)) return;
    const exchange = {
      method: request.method,
      url: shownUrl(request.url),
      type,
      requestHeaders: shownHeaders(request.headers),
      requestBody: request.postData,
    };
    const stamp = earlier?.stamp ?? this.clock.now();
    if (type === 'Document') {
      if (this.#loaded.action !== stamp.action) this.#loaded = { action: stamp.action, loaderIds: new Set() };
      if (this.#loaded.loaderIds.size < MAX_LOADED) this.#loaded.loaderIds.add(loaderId);
    }
    const open = { exchange, stamp, session, frameId, loaderId, documentURL, receivedBytes: 0 };
    this.pending.set(requestId, { ...open, isBackground: earlier?.isBackground ?? this.#isBackground(open) });
    this.onChange();
  }

  #isBackground(request: Pick<OpenRequest, 'exchange' | 'stamp' | 'loaderId'>): boolean {
    const { exchange, stamp, loaderId } = request;
    if (DATA_TYPES.includes(exchange.type)) return this.#polls.isBackground(exchange, stamp, this.#isInLoad(request));
    // A script that no document loads is a worker's, whose end a shared worker never reports to the page.
    return !AWAITED_TYPES.includes(exchange.type) || (exchange.type === 'Script' && !loaderId);
  }

  #isInLoad({ stamp, loaderId }: Pick<OpenRequest, 'stamp' | 'loaderId'>): boolean {
    return this.#loaded.action === stamp.action && this.#loaded.loaderIds.has(loaderId);
  }

  #respond(session: CdpSession, id: string, { status, mimeType, headers }: Protocol.Network.Response): void {
    const open = this.pending.get(id);
    if (!open) return;
    const responseHeaders = shownHeaders(headers);
    Object.assign(open.exchange, { statusCode: status, mimeType, responseHeaders });
    open.session = session;
    // A stream that a page opens as it loads stays open.
    open.isBackground ||= STREAM_MIME_TYPES.test(mimeType) && this.#isInLoad(open);
    if (DATA_TYPES.includes(open.exchange.type)) this.#polls.answer(open.exchange, open.stamp, this.clock.now());
    this.#mark(id, open);
    if (status >= 400) this.#fail(open, String(status));
    if (open.exchange.type === 'Document' && open.frameId) this.statusOf.set(open.frameId, status);
    if (open.exchange.type === 'Script' && open.frameId && pathOf(open)) this.scriptAtMs.set(open.frameId, now());
    const length = responseHeaders['content-encoding'] ? undefined : responseHeaders['content-length'];
    open.expectedBytes = status === 204 ? 0 : length === undefined ? undefined : Number(length);
    this.#receive(id, 0);
    if (open.isBackground) this.onChange();
  }

  #mark(id: string, { exchange }: OpenRequest): void {
    Object.assign(exchange, this.takeMark(id, exchange.url));
  }

  #fail(open: OpenRequest, cause: string): void {
    const { method, url, type, mocked, blocked } = open.exchange;
    // A preflight that fails takes its request with it.
    if (type === 'Preflight' || (type === 'Other' && ICON.test(url))) return;
    const address = (type !== 'Document' && pathOf(open)) || url;
    const outcome = blocked ? 'blocked by your rule' : mocked ? `${cause} (mocked)` : cause;
    this.failures.add(`${method} ${shorten(address, FAILED_URL_LENGTH)} ${outcome}`);
  }

  #receive(id: string, bytes: number): void {
    const open = this.pending.get(id);
    if (!open) return;
    open.receivedBytes += bytes;
    open.idle = false;
    clearTimeout(open.silence);
    if (open.exchange.type !== 'Fetch') return;
    const isWhole = open.receivedBytes >= (open.expectedBytes ?? Number.POSITIVE_INFINITY);
    const giveUp = () => {
      open.idle = true;
      this.onChange();
    };
    open.silence = setTimeout(giveUp, isWhole ? SILENCE_MS.readable : SILENCE_MS.streamed);
  }

  #end(id: string, error: string | undefined, session?: CdpSession): void {
    const open = this.pending.get(id);
    if (!open || open.ending) return;
    clearTimeout(open.silence);
    open.idle = true;
    open.exchange.durationMs = Date.now() - open.stamp.atMs;
    // A response with no body is reported as cut short, though nothing is missing.
    const failure = open.exchange.statusCode !== undefined && error === 'net::ERR_ABORTED' ? undefined : error;
    open.ending = bodyOf(id, open, session).then((body) => {
      this.add({ ...open.exchange, error: failure, ...body }, open.stamp);
      if (this.pending.get(id) === open) this.pending.delete(id);
    });
    this.onChange();
  }
}

/** Undefined for a request that leaves its document's origin. */
function pathOf({ exchange: { url }, documentURL }: OpenRequest): string | undefined {
  const origin = /^https?:\/\/[^/]+/.exec(documentURL)?.[0];
  return origin && url.startsWith(`${origin}/`) ? url.slice(origin.length) : undefined;
}

async function bodyOf(requestId: string, open: OpenRequest, session: CdpSession | undefined) {
  if (!session || !BODY_TYPES.includes(open.exchange.type) || open.expectedBytes === 0) return {};
  if (open.receivedBytes > MAX_FETCHED_BYTES) return { bodyOmitted: 'too large' };
  try {
    const { body, base64Encoded } = await session.send('Network.getResponseBody', { requestId });
    return base64Encoded ? { bodyOmitted: 'not text' } : { responseBody: body };
  } catch {
    return { bodyOmitted: 'the page did not read it, or has gone' };
  }
}
