import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import type { ActionClock, Stamp } from '../../apps/model/capture-log.ts';
import { shorten } from '../../apps/model/text.ts';
import { Deadline, MAX_WAIT_MS } from '../../core/deadline.ts';
import { maskSecretFields } from '../../core/redaction/index.ts';
import { type HttpExchange, MAX_FETCHED_BYTES, NetworkLog, shownHeaders, shownUrl } from '../network-log.ts';
import { isGone, rpcCodeOf, type VmService } from './vm-service.ts';

const SWITCH = 'ext.dart.io.httpEnableTimelineLogging';
const MEDIA = /^(image\/(?!svg)|video\/|audio\/|font\/)/;

const sideSchema = z.object({
  headers: z.record(z.string(), z.union([z.string(), z.array(z.string())])).nullish(),
  contentLength: z.number().nullish(),
  statusCode: z.number().nullish(),
  endTime: z.number().nullish(),
  error: z.string().nullish(),
});

/** Times are the device's, in microseconds. `endTime` is when the request was sent, not when it was answered. */
const requestSchema = z.object({
  id: z.coerce.string(),
  method: z.string(),
  uri: z.string(),
  startTime: z.number(),
  endTime: z.number().nullish(),
  request: sideSchema.nullish(),
  response: sideSchema.nullish(),
});

const profileSchema = z.object({ timestamp: z.number(), requests: z.array(requestSchema) });
const bytesSchema = z.custom<number[]>(Array.isArray).nullish();
const bodiesSchema = z.object({ requestBody: bytesSchema, responseBody: bytesSchema });

type Request = z.infer<typeof requestSchema>;

/** The requests that an app makes through dart:io. The VM announces none, so they are fetched. */
export class HttpProfile {
  readonly log: NetworkLog;
  readonly #logged = new Set<string>();
  /** The isolates that record on our account. Each keeps all bodies in memory while it does. */
  readonly #switchedOn = new Set<string>();
  /** The device's time at each isolate's last fetch. */
  readonly #fetchedAt = new Map<string, number>();
  /** How far our clock is ahead of the device's, at most. */
  #offsetMs = Number.POSITIVE_INFINITY;
  #fetching: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly vm: VmService,
    private readonly clock: ActionClock,
  ) {
    this.log = new NetworkLog(clock);
  }

  /** Takes in what is new, and gives the device's time in milliseconds. A fetch that its caller gives up on goes on. */
  fetch(isolateId: string, deadline: Deadline): Promise<number> {
    deadline.step("reading the app's requests, which it doesn't give in the background or at a breakpoint");
    const fetching = this.#fetching.then(() => this.#fetch(isolateId, new Deadline(MAX_WAIT_MS)));
    this.#fetching = fetching.catch(() => {});
    return deadline.race(fetching);
  }

  /** The stamp for a time on the device's clock, which may be set differently. It needs one fetch first. */
  stampOf(deviceMs: number): Stamp {
    return this.clock.at(Math.ceil(deviceMs + this.#offsetMs));
  }

  /** An isolate that ends takes its requests with it. */
  abandon(isolateId: string): void {
    for (const [key, { exchange, stamp }] of this.log.pending)
      if (key.startsWith(`${isolateId} `)) this.#record(key, { ...exchange, error: 'the app restarted' }, stamp);
  }

  stop(): void {
    for (const isolateId of this.#switchedOn) this.vm.tell(SWITCH, { isolateId, enabled: false });
  }

  async #fetch(isolateId: string, deadline: Deadline): Promise<number> {
    // Asked every time, because another tool that leaves may switch it off.
    if (!(await this.vm.call(SWITCH, { isolateId }, z.object({ enabled: z.boolean() }), deadline)).enabled) {
      this.#switchedOn.add(isolateId);
      await this.vm.call(SWITCH, { isolateId, enabled: true }, z.unknown(), deadline);
    }
    const params = { isolateId, updatedSince: this.#fetchedAt.get(isolateId) ?? 0 };
    const askedAt = Date.now();
    const { timestamp, requests } = await this.vm.call('ext.dart.io.getHttpProfile', params, profileSchema, deadline);
    // The quickest answer gives the closest bound, which holds until one of the clocks is set.
    const [least, most] = [askedAt - 1 - timestamp / 1000, Date.now() - timestamp / 1000];
    if (most < this.#offsetMs || least > this.#offsetMs) this.#offsetMs = most;
    for (const request of requests) {
      const key = `${isolateId} ${request.id}`;
      if (this.#logged.has(key)) continue;
      const stamp = this.log.pending.get(key)?.stamp ?? this.stampOf(request.startTime / 1000);
      const exchange = exchangeOf(request);
      if (exchange.durationMs === undefined) this.log.pending.set(key, { exchange, stamp });
      else this.#record(key, { ...exchange, ...(await this.#bodies(isolateId, request, exchange, deadline)) }, stamp);
    }
    this.#fetchedAt.set(isolateId, timestamp);
    return timestamp / 1000;
  }

  async #bodies(isolateId: string, request: Request, { mimeType = '' }: HttpExchange, deadline: Deadline) {
    const lengths = [request.request, request.response].map((side) => side?.contentLength ?? 0);
    if (Math.max(...lengths) > MAX_FETCHED_BYTES) return { bodyOmitted: 'too large' };
    if (MEDIA.test(mimeType)) return { bodyOmitted: 'not text' };
    try {
      const params = { isolateId, id: request.id };
      const bodies = await this.vm.call('ext.dart.io.getHttpProfileRequest', params, bodiesSchema, deadline);
      const [requestBody, responseBody] = [bodies.requestBody, bodies.responseBody].map(textOf);
      const isBinary = responseBody === undefined && Boolean(bodies.responseBody?.length);
      return { requestBody, responseBody, ...(isBinary && { bodyOmitted: 'not text' }) };
    } catch (error) {
      if (isGone(error) || rpcCodeOf(error) !== undefined) return { bodyOmitted: 'the app no longer has it' };
      throw error;
    }
  }

  #record(key: string, exchange: HttpExchange, stamp: Stamp): void {
    this.log.pending.delete(key);
    if (!this.#logged.has(key)) this.log.add(exchange, stamp);
    this.#logged.add(key);
  }
}

function exchangeOf({ method, uri, startTime, endTime, request, response }: Request): HttpExchange {
  const error = request?.error ?? response?.error ?? undefined;
  const endedAt = response?.endTime ?? (error === undefined ? undefined : (endTime ?? startTime));
  const responseHeaders = headersOf(response);
  return {
    method,
    url: shownUrl(uri),
    type: 'HttpClient',
    statusCode: response?.statusCode ?? undefined,
    mimeType: responseHeaders?.['content-type']?.split(';')[0],
    error: error && shorten(maskSecretFields(error), 500),
    durationMs: endedAt === undefined ? undefined : Math.round((endedAt - startTime) / 1000),
    requestHeaders: headersOf(request),
    responseHeaders,
  };
}

function headersOf(side: Request['request']): Record<string, string> | undefined {
  if (!side?.headers) return undefined;
  const joined = Object.entries(side.headers).map(([name, values]) => [name, [values].flat().join(', ')]);
  return shownHeaders(Object.fromEntries(joined));
}

function textOf(numbers: number[] | null | undefined): string | undefined {
  const bytes = Buffer.from(numbers ?? []);
  return bytes.length > 0 && isUtf8(bytes) ? bytes.toString() : undefined;
}
