import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { App, Placed, Point, Widget } from './app.ts';
import type { Faults } from './faults.ts';

export type Json = Record<string, unknown>;

export interface DriverRequest {
  /** The method and path without the session, as in `POST /element/E/value`. */
  line: string;
  /** The same, with `:id` for an element's id and without the query. */
  route: string;
  session: string | undefined;
  element: string;
  query: URLSearchParams;
  body: Json;
}

export type Routes = Record<string, (request: DriverRequest) => unknown>;

const STATUS = {
  'invalid session id': 404,
  'no such element': 404,
  'stale element reference': 404,
  'no such alert': 404,
  'unknown command': 404,
  'invalid argument': 400,
  'invalid element state': 400,
  'session not created': 500,
  'unknown error': 500,
};

export class DriverError extends Error {
  constructor(
    readonly error: keyof typeof STATUS,
    message: string,
  ) {
    super(message);
  }
}

export const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const asObject = (value: unknown): Json => (isObject(value) ? value : {});

const asList = (value: unknown): Json[] => (Array.isArray(value) ? value.map(asObject) : []);

export interface Driver {
  faults: Faults;
  /** What this server calls an error's stack. */
  trace: 'stacktrace' | 'traceback';
  heard(request: DriverRequest): void;
  answer(request: DriverRequest): unknown;
  sessionId(request: DriverRequest): string | null;
  cut(): void;
}

function parse(incoming: IncomingMessage, sent: string): DriverRequest {
  const [whole = '', search = ''] = (incoming.url ?? '').split(/(?=\?)/);
  const [, session, path = whole] = /^\/session\/([^/]+)(.*)$/.exec(whole) ?? [];
  const element = /^\/element\/([^/]+)\//.exec(path)?.[1] ?? '';
  const start = `${incoming.method} ${path || '/session'}`;
  let body: Json = {};
  try {
    body = asObject(JSON.parse(sent));
  } catch {
    // Each route then says which of its arguments is missing.
  }
  const route = element ? start.replace(`/element/${element}`, '/element/:id') : start;
  return { line: start + search, route, session, element, query: new URLSearchParams(search), body };
}

/** The HTTP side that UiAutomator2 and WebDriverAgent have in common. */
export async function serve(driver: Driver, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const sent = await text(incoming).catch(() => undefined);
  if (sent === undefined) return;
  const request = parse(incoming, sent);
  const send = (status: number, body: unknown) => {
    const bytes = Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
    response.writeHead(status, { 'Content-Type': 'application/json;charset=UTF-8', 'Content-Length': bytes.length });
    response.end(bytes);
  };
  driver.heard(request);
  const fault = driver.faults.take(request.line);
  if (fault?.hang) return;
  if (fault && !fault.cut) return send(fault.status ?? 200, fault.body ?? { sessionId: null, value: null });
  let [status, value]: [number, unknown] = [200, null];
  try {
    value = driver.answer(request) ?? null;
  } catch (thrown) {
    const { error, message } = thrown instanceof DriverError ? thrown : new DriverError('unknown error', `${thrown}`);
    [status, value] = [STATUS[error], { error, message, [driver.trace]: `${message}\n\tat the server` }];
  }
  if (fault) driver.cut();
  else send(status, { sessionId: driver.sessionId(request), value });
}

export interface Stroke {
  from: Point;
  to: Point;
  ms: number;
}

/** What each finger of a W3C action chain does between going down and coming up. */
export function strokes(body: Json): Stroke[] {
  const sources = asList(body.actions);
  if (!sources.length) throw new DriverError('invalid argument', "The mandatory field 'actions' is not present");
  const made: Stroke[] = [];
  for (const source of sources) {
    if (typeof source.id !== 'string') throw new DriverError('invalid argument', 'All actions must have an id');
    if (source.type !== 'pointer') continue;
    let at: Point | undefined;
    let down: Omit<Stroke, 'to'> | undefined;
    for (const { type, x, y, duration, origin } of asList(source.actions)) {
      if (down && (type === 'pause' || type === 'pointerMove')) down.ms += Number(duration ?? 0);
      if (type === 'pointerMove') {
        if (typeof x !== 'number' || typeof y !== 'number')
          throw new DriverError('invalid argument', `Both coordinates must be set for action '${source.id}'`);
        at = origin === 'pointer' && at ? { x: at.x + x, y: at.y + y } : { x, y };
      } else if (type === 'pause') continue;
      else if (!at) throw new DriverError('invalid argument', `'${type}' must be preceded by a pointerMove`);
      else if (type === 'pointerDown') down = { from: at, ms: 0 };
      else if (type === 'pointerUp' && down) {
        made.push({ ...down, to: at });
        down = undefined;
      } else throw new DriverError('invalid argument', `Unexpected action item '${type}' in action '${source.id}'`);
    }
  }
  return made;
}

/** The element ids that a session has handed out. */
export class Elements {
  readonly #known = new Map<string, Widget>();

  constructor(private readonly unknown: 'no such element' | 'stale element reference') {}

  add(widget: Widget): Json {
    const id = randomUUID();
    this.#known.set(id, widget);
    return { ELEMENT: id, 'element-6066-11e4-a52e-4f735466cecf': id };
  }

  get(id: string, app: App): Placed {
    const widget = this.#known.get(id);
    if (!widget) throw new DriverError(this.unknown, `The element identified by '${id}' is not present in the cache`);
    const placed = app.locate(widget);
    if (!placed) throw new DriverError('stale element reference', `The element '${id}' does not exist in DOM anymore`);
    return placed;
  }
}
