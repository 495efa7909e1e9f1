import type { Protocol } from 'devtools-protocol';
import type { ActionClock } from '../../apps/model/capture-log.ts';
import type { CapturePage, CaptureQuery } from '../../apps/model/provider.ts';
import type { CdpSession } from '../../browser/cdp.ts';
import type { Deadline } from '../../core/deadline.ts';
import {
  type HttpExchange,
  MAX_BODY_BYTES,
  MAX_FETCHED_BYTES,
  NetworkLog,
  type PendingRequest,
  shownHeaders,
  shownUrl,
} from '../network-log.ts';

/** The browser reports no end for a response that the page never reads, so silence stands for it. */
const SILENCE_MS = { readable: 30, streamed: 400 };

const BODIES_MS = 1000;

const AWAITED_TYPES = ['XHR', 'Fetch', 'Document', 'Script', 'Stylesheet'];
const BODY_TYPES = ['XHR', 'Fetch', 'Document'];

interface OpenRequest extends PendingRequest {
  session: CdpSession;
  frameId: string | undefined;
  loaderId: string;
  receivedBytes: number;
  expectedBytes?: number;
  silence?: NodeJS.Timeout;
  /** Nothing more is expected of it, though it isn't in the log yet. */
  idle?: boolean;
  ending?: boolean;
}

/** A tab's requests: those in flight, for settling, and those that have ended, for the network stream. */
export class Traffic {
  readonly #log: NetworkLog<OpenRequest>;
  readonly #flights: Map<string, OpenRequest>;
  readonly #writing = new Set<Promise<void>>();
  /** The status code of the last page that each frame was sent. */
  readonly statusOf = new Map<string, number>();

  constructor(
    private readonly clock: ActionClock,
    private readonly onChange: () => void,
  ) {
    this.#log = new NetworkLog(clock);
    this.#flights = this.#log.pending;
  }

  follow(session: CdpSession): void {
    session.on('Network.requestWillBeSent', (event) => this.#begin(session, event));
    session.on('Network.responseReceived', ({ requestId, response }) => this.#respond(session, requestId, response));
    session.on('Network.dataReceived', ({ requestId, dataLength }) => this.#receive(requestId, dataLength));
    session.on('Network.loadingFinished', ({ requestId }) => this.#end(requestId, undefined, session));
    session.on('Network.loadingFailed', ({ requestId, errorText }) => this.#end(requestId, errorText));
    session.tell('Network.enable', { maxPostDataSize: MAX_BODY_BYTES });
  }

  /** The addresses of the requests that began with the latest action or since, and that the page may yet act on. */
  awaited(): string[] {
    const { action } = this.clock.now();
    return [...this.#flights.values()]
      .filter(({ stamp, exchange, idle }) => stamp.action >= action && !idle && AWAITED_TYPES.includes(exchange.type))
      .map(({ exchange }) => exchange.url);
  }

  /** Whether a new page has been asked for in place of the one that the frame has. */
  isReplacing(frameId: string, loaderId: string): boolean {
    return [...this.#flights.values()].some(
      (flight) =>
        flight.exchange.type === 'Document' &&
        flight.frameId === frameId &&
        flight.loaderId !== loaderId &&
        !flight.ending,
    );
  }

  /** A page that goes takes its requests with it, and the browser says no more of them. */
  abandon(isGone: (flight: { frameId: string | undefined; loaderId: string }) => boolean): void {
    for (const [id, flight] of this.#flights) if (isGone(flight)) this.#end(id, 'the page was left');
  }

  async read(query: CaptureQuery, deadline: Deadline): Promise<CapturePage> {
    for (const [id, { idle, session }] of this.#flights) if (idle) this.#end(id, undefined, session);
    // A page that is stuck, or behind a dialog, hands over no bodies.
    await deadline.tryWithin(BODIES_MS, Promise.all(this.#writing));
    return this.#log.read(query);
  }

  #begin(session: CdpSession, event: Protocol.Network.RequestWillBeSentEvent): void {
    const { requestId, request, redirectResponse, type = 'Other', frameId, loaderId } = event;
    const earlier = this.#flights.get(requestId);
    if (earlier && redirectResponse)
      this.#record(earlier, {
        statusCode: redirectResponse.status,
        responseHeaders: shownHeaders(redirectResponse.headers),
      });
    if (/^(data|blob):/.test(request.url)) return;
    const exchange = {
      method: request.method,
      url: shownUrl(request.url),
      type,
      requestHeaders: shownHeaders(request.headers),
      requestBody: request.postData,
    };
    const stamp = earlier?.stamp ?? this.clock.now();
    this.#flights.set(requestId, { exchange, stamp, session, frameId, loaderId, receivedBytes: 0 });
    this.onChange();
  }

  #respond(session: CdpSession, id: string, { status, mimeType, headers }: Protocol.Network.Response): void {
    const flight = this.#flights.get(id);
    if (!flight) return;
    const responseHeaders = shownHeaders(headers);
    Object.assign(flight.exchange, { statusCode: status, mimeType, responseHeaders });
    flight.session = session;
    if (flight.exchange.type === 'Document' && flight.frameId) this.statusOf.set(flight.frameId, status);
    const length = responseHeaders['content-encoding'] ? undefined : responseHeaders['content-length'];
    flight.expectedBytes = status === 204 ? 0 : length === undefined ? undefined : Number(length);
    this.#receive(id, 0);
  }

  #receive(id: string, bytes: number): void {
    const flight = this.#flights.get(id);
    if (!flight) return;
    flight.receivedBytes += bytes;
    flight.idle = false;
    clearTimeout(flight.silence);
    if (flight.exchange.type !== 'Fetch') return;
    const isWhole = flight.receivedBytes >= (flight.expectedBytes ?? Number.POSITIVE_INFINITY);
    const giveUp = () => {
      flight.idle = true;
      this.onChange();
    };
    flight.silence = setTimeout(giveUp, isWhole ? SILENCE_MS.readable : SILENCE_MS.streamed);
  }

  #end(id: string, error: string | undefined, session?: CdpSession): void {
    const flight = this.#flights.get(id);
    if (!flight || flight.ending) return;
    clearTimeout(flight.silence);
    Object.assign(flight, { ending: true, idle: true });
    flight.exchange.durationMs = Date.now() - flight.stamp.atMs;
    // A response with no body is reported as cut short, though nothing is missing.
    const failure = flight.exchange.statusCode !== undefined && error === 'net::ERR_ABORTED' ? undefined : error;
    const writing = bodyOf(id, flight, session).then((body) => {
      this.#record(flight, { error: failure, ...body });
      if (this.#flights.get(id) === flight) this.#flights.delete(id);
      this.#writing.delete(writing);
    });
    this.#writing.add(writing);
    this.onChange();
  }

  #record({ exchange, stamp }: OpenRequest, more: Partial<HttpExchange>): void {
    this.#log.add({ ...exchange, ...more }, stamp);
  }
}

async function bodyOf(requestId: string, flight: OpenRequest, session: CdpSession | undefined) {
  if (!session || !BODY_TYPES.includes(flight.exchange.type) || flight.expectedBytes === 0) return {};
  if (flight.receivedBytes > MAX_FETCHED_BYTES) return { bodyOmitted: 'too large' };
  try {
    const { body, base64Encoded } = await session.send('Network.getResponseBody', { requestId });
    return base64Encoded ? { bodyOmitted: 'not text' } : { responseBody: body };
  } catch {
    return { bodyOmitted: 'the page did not read it, or has gone' };
  }
}
