import { type ActionClock, CaptureLog, passes, type Stamp } from '../apps/model/capture-log.ts';
import { type CapturePage, type CaptureQuery, unlessEmpty } from '../apps/model/provider.ts';
import { cutBeforeToken, shorten } from '../apps/model/text.ts';
import { hostPasswords, isSecretName, maskSecretFields, REDACTED } from '../core/redaction/index.ts';

export const MAX_BODY_BYTES = 65_536;

/** A body beyond this isn't fetched from the app at all. */
export const MAX_FETCHED_BYTES = 4 * 1024 * 1024;

const MAX_PENDING = 20;

/** A body is masked this far past its cut, so that a password which the cut would halve is still known. */
const MASK_MARGIN = 4096;

export interface HttpExchange {
  method: string;
  url: string;
  type: string;
  statusCode?: number;
  mimeType?: string;
  error?: string;
  durationMs?: number;
  requestHeaders?: Record<string, string>;
  responseHeaders?: Record<string, string>;
  requestBody?: string;
  responseBody?: string;
  bodyTruncated?: true;
  /** Why there is no `responseBody`. */
  bodyOmitted?: string;
  /** A rule answered it, or made it fail, and no server saw it. */
  mocked?: true;
  blocked?: true;
  /** On a WebSocket or an event stream. What was sent is the `requestBody`, and what was received the `responseBody`. */
  event?: 'open' | 'sent' | 'received' | 'close' | 'error';
  eventName?: string;
  binaryBytes?: number;
}

export interface PendingRequest {
  exchange: HttpExchange;
  stamp: Stamp;
}

/** The network stream of a web page or a Flutter app. */
export class NetworkLog<Pending extends PendingRequest = PendingRequest> {
  /** The requests that have begun and are not in the log yet, oldest first. */
  readonly pending = new Map<string, Pending>();
  readonly #log: CaptureLog<HttpExchange>;

  constructor(clock: ActionClock) {
    this.#log = new CaptureLog('network', clock);
  }

  add(exchange: HttpExchange, stamp: Stamp): void {
    this.#log.add(withBodies(exchange, MAX_BODY_BYTES), stamp);
  }

  addMessage(message: HttpExchange): void {
    const { method, url, type, event } = message;
    const item = withBodies(message, MAX_BODY_BYTES);
    if (event === 'sent' || event === 'received') this.#log.addChatter(item, { method, url, type });
    else this.#log.add(item);
  }

  /** Lists the newest of the pending requests, since one whose end was never reported stays among the oldest. */
  read(query: CaptureQuery): CapturePage {
    const { bodyMaxBytes = MAX_BODY_BYTES, where = {} } = query;
    const pending = [...this.pending.values()]
      .filter(({ exchange }) => passes(exchange, where))
      .slice(-MAX_PENDING)
      .map(({ exchange: { method, url, statusCode }, stamp }) => ({ method, url, statusCode, atMs: stamp.atMs }));
    return { ...this.#log.read(query, (item) => withBodies(item, bodyMaxBytes)), pending: unlessEmpty(pending) };
  }
}

function withBodies(exchange: HttpExchange, maxBytes: number): HttpExchange {
  const { requestHeaders: _request, responseHeaders: _response, requestBody, responseBody, ...brief } = exchange;
  if (maxBytes === 0) return brief;
  const isLong = (body: string | undefined) => Buffer.byteLength(body ?? '') > maxBytes;
  const cut = (body: string | undefined) => {
    if (body === undefined) return undefined;
    const masked = maskData(body.slice(0, maxBytes + MASK_MARGIN));
    if (!isLong(masked)) return masked;
    const kept = Buffer.from(masked)
      .toString('utf8', 0, maxBytes)
      .replace(/\ufffd$/, '');
    return masked.slice(0, cutBeforeToken(masked, kept.length));
  };
  const truncated = isLong(requestBody) || isLong(responseBody);
  return {
    ...exchange,
    requestBody: cut(requestBody),
    responseBody: cut(responseBody),
    ...(truncated && { bodyTruncated: true }),
  };
}

export function shownHeaders(headers: Record<string, string>): Record<string, string> {
  const shown = Object.entries(headers)
    .filter(([name]) => !/^(sec-ch-|user-agent$)/i.test(name))
    .map(([name, value]) => {
      const isSecret = isSecretName(name) && !/^(true|false)$/.test(value);
      return [name.toLowerCase(), isSecret ? REDACTED : shorten(maskData(`${value}`), 500)];
    });
  return Object.fromEntries(shown);
}

export const shownUrl = (url: string) => shorten(maskData(url.slice(0, 2000 + MASK_MARGIN)), 2000);

const maskData = (text: string) => maskSecretFields(hostPasswords.maskText(text, 'data'));
