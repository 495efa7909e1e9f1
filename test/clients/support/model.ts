import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readAll } from 'node:stream/consumers';
import { Deadline } from '../../../src/core/deadline.ts';
import { Emitter } from '../../../src/core/emitter.ts';
import { type Answer, DIALECTS, type Dialect, type ToolResult } from './dialects.ts';

/** This only bounds a failure. */
const REQUEST_MS = 90_000;

/** A request that waits for the test to answer it. */
export class ModelRequest {
  constructor(
    /** The request's JSON, as it came. */
    readonly raw: string,
    readonly body: Record<string, unknown>,
    private readonly dialect: Dialect,
    private readonly response: ServerResponse,
  ) {}

  /** The client has stopped waiting, as after an interrupt. */
  get isAbandoned(): boolean {
    return this.response.destroyed || this.response.writableEnded;
  }

  holds(text: string): boolean {
    return this.raw.includes(JSON.stringify(text).slice(1, -1));
  }

  resultOf(id: string): ToolResult | undefined {
    return this.dialect.resultOf(this.body, id);
  }

  answer(answer: Answer): void {
    this.response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of this.dialect.events(answer, this.body))
      this.response.write(`${'type' in event ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    this.response.end();
  }

  /** Answers with an error that no client tries again. */
  refuse(): void {
    const error = { type: 'invalid_request_error', message: 'The scripted model refuses.' };
    this.response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
  }
}

/** Stands in for a model service. It answers side requests by itself, and leaves the turns of a chat to the test. */
export class Model {
  readonly #server = createServer((request, response) => void this.#receive(request, response).catch(() => {}));
  readonly #waiting: ModelRequest[] = [];
  readonly #arrived = new Emitter();

  static async start(): Promise<Model> {
    const model = new Model();
    await once(model.#server.listen(0, '127.0.0.1'), 'listening');
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** The next request that holds this text, which tells one chat from another. */
  async take(text: string): Promise<ModelRequest> {
    const find = () => this.#waiting.find((request) => !request.isAbandoned && request.holds(text));
    await new Deadline(REQUEST_MS).until(this.#arrived.subscribe, () => find() !== undefined);
    const found = find();
    if (!found) throw new Error(`The model got no request that holds ${JSON.stringify(text)}.`);
    this.#waiting.splice(this.#waiting.indexOf(found), 1);
    return found;
  }

  async close(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    this.#server.closeAllConnections();
    await closed;
  }

  async #receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '' } = request;
    const raw = await readAll(request);
    const sendJson = (status: number, value: object) =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (/count_?tokens/i.test(url)) return sendJson(200, { input_tokens: 100, totalTokens: 100 });
    const dialect = request.method === 'POST' && DIALECTS.find(({ path }) => path.test(url));
    if (!dialect) return sendJson(404, {});
    const body = JSON.parse(raw);
    if (!body.stream && !url.includes('alt=sse')) return sendJson(200, dialect.whole('{}', body));
    const turn = new ModelRequest(raw, body, dialect, response);
    // A request for a title or a summary offers no tools, except Codex's, which says what it is.
    const offersTools = /"(input_schema|parameters|parametersJsonSchema)":/.test(raw);
    if (!offersTools || /thread_source\\":\\"thread_title/.test(raw)) return turn.answer({ text: 'A title' });
    this.#waiting.push(turn);
    this.#arrived.fire();
  }
}
