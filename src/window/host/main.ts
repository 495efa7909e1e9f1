// A window's host: one process for one Chromium in app mode, driven over its pipe. Its end costs nobody a shell.
// Only our own page, at the top of that window, is ever heard or spoken to.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Protocol } from 'devtools-protocol';
import type { CdpConnection, CdpSession } from '../../browser/cdp.ts';
import { keyEvents, MODIFIER_BITS } from '../../browser/keys.ts';
import { launchBrowser } from '../../browser/launch.ts';
import { Channel } from '../../core/channel.ts';
import { isFault, noWindow, TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import { parseJson } from '../../core/json.ts';
import { parentPipe } from '../../process/parent.ts';
import type { ControlInput, HostApi, OperateRequest, OperateResult, UiApi } from '../protocol/messages.ts';

const PAGE_URL = pathToFileURL(join(__dirname, 'ui', 'index.html')).href;
const DRAIN_MS = 2000;

/** A signal's chime must sound though nobody has clicked yet. */
const FLAGS = [
  '--autoplay-policy=no-user-gesture-required',
  '--disable-pinch',
  '--overscroll-history-navigation=0',
  '--class=Tiller',
];

/** A time in 1970, by which the page knows an injected event. */
const STAMP = { timestamp: 1 };

let connection: CdpConnection | undefined;
let session: CdpSession | undefined;
/** The script world of the present load of our page. */
let contextId: number | undefined;
let keepsStamps = false;
let lastOperation: Promise<unknown> = Promise.resolve();
let lastSent: Promise<unknown> = Promise.resolve();

function pageSession(): CdpSession {
  if (!session) throw noWindow();
  return session;
}

const describe = ({ exception, text }: Protocol.Runtime.ExceptionDetails) => exception?.description ?? text;

const host: HostApi = {
  async start({ size, args, ...options }) {
    const sizing = size ? [`--window-size=${size.width},${size.height}`] : [];
    // As root there is no sandbox, and the browser would keep a bar across the window to say so.
    const asRoot = process.getuid?.() === 0 ? ['--test-type'] : [];
    connection = await launchBrowser({
      ...options,
      attended: true,
      args: [...FLAGS, ...asRoot, ...sizing, ...args, `--app=${PAGE_URL}`],
    });
    void connection.closed.then(drainAndExit);
    const { browser } = connection;
    const { targetId, sessionId } = await connection.attachToFirstPage();
    // On a Mac the browser would stay without its window.
    browser.on('Target.targetDestroyed', (event) => event.targetId === targetId && browser.tell('Browser.close'));
    session = connection.session(sessionId);
    follow(session, targetId);
    browser.tell('Browser.grantPermissions', {
      permissions: ['clipboardReadWrite', 'clipboardSanitizedWrite', 'notifications'],
    });
    if (options.headless) {
      session.tell('Emulation.setFocusEmulationEnabled', { enabled: true });
      if (size) session.tell('Emulation.setDeviceMetricsOverride', { ...size, deviceScaleFactor: 0, mobile: false });
    }
    // V8 gives a binding to a new page only while Runtime is enabled, so one that loaded in between would have none.
    await Promise.all([
      session.send('Page.enable'),
      session.send('Runtime.enable'),
      session.send('Runtime.addBinding', { name: 'tillerPost' }),
    ]);
  },

  async page({ method, params }) {
    if (contextId === undefined) throw new TillerError('no_window', "The window's page is being loaded. Try again.");
    const { result, exceptionDetails } = await pageSession().send('Runtime.callFunctionOn', {
      functionDeclaration: 'function (method, params) { return tiller[method](params); }',
      arguments: [{ value: method }, { value: params }],
      executionContextId: contextId,
      awaitPromise: true,
      returnByValue: true,
    });
    if (!exceptionDetails) return result.value;
    send('fault', `${method}: ${describe(exceptionDetails)}`);
    throw new TillerError('internal_error', `The window's page failed in ${method}. \`tiller log\` has details.`);
  },

  /** One at a time, even after the runtime has stopped waiting, or one command's events would count as the next one's. */
  operate(operation) {
    const result = lastOperation.then(() => applyOrInject(operation));
    lastOperation = result.catch(() => {});
    return result;
  },

  async shot({ path, area }) {
    const { data } = await pageSession().send('Page.captureScreenshot', {
      format: 'png',
      clip: area && { ...area, scale: 1 },
    });
    const bytes = Buffer.from(data, 'base64');
    writeFileSync(path, bytes, { mode: PRIVATE_FILE });
    return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
  },

  async droppedPaths(count) {
    const pathOf = async (_: unknown, index: number) => {
      const { result } = await pageSession().send('Runtime.evaluate', {
        expression: `tiller.dropped[${index}]`,
        contextId,
      });
      return (await pageSession().send('DOM.getFileInfo', { objectId: result.objectId ?? '' })).path;
    };
    return (await Promise.all(Array.from({ length: count }, pathOf))).filter(Boolean);
  },

  async raise() {
    await pageSession().send('Page.bringToFront');
  },

  async close() {
    connection?.browser.tell('Browser.close');
    await connection?.closed;
  },
};

function clickEvents({ x, y, ctrl }: ControlInput & { kind: 'click' }): Protocol.Input.DispatchMouseEventRequest[] {
  const at = { x, y, modifiers: ctrl ? MODIFIER_BITS[process.platform === 'darwin' ? 'Meta' : 'Control'] : 0 };
  return [
    { type: 'mouseMoved', ...at },
    { type: 'mousePressed', ...at, button: 'left', buttons: 1, clickCount: 1 },
    { type: 'mouseReleased', ...at, button: 'left', buttons: 0, clickCount: 1 },
  ];
}

async function applyOrInject(operation: OperateRequest): Promise<OperateResult> {
  const { input } = operation;
  const ask = (method: keyof UiApi) => host.page({ method, params: operation }) as Promise<OperateResult>;
  if (input.kind === 'press' || input.kind === 'type') return ask('applyInput');
  const [keys, clicks] = input.kind === 'key' ? [keyEvents(input.chord), []] : [[], clickEvents(input)];
  await checkStamps();
  await ask('beginInjection');
  let result: OperateResult;
  try {
    for (const event of keys) await pageSession().send('Input.dispatchKeyEvent', { ...event, ...STAMP });
    for (const event of clicks) await pageSession().send('Input.dispatchMouseEvent', { ...event, ...STAMP });
  } finally {
    result = await ask('endInjection');
  }
  return result;
}

/** In a browser that ignored the stamp, a command's input would pass for the person's. */
async function checkStamps(): Promise<void> {
  if (keepsStamps) return;
  await pageSession().send('Input.dispatchKeyEvent', { type: 'keyUp', key: 'Unidentified', ...STAMP });
  keepsStamps = (await host.page({ method: 'seesStamps', params: null })) === true;
  if (!keepsStamps)
    throw new TillerError('action_unavailable', "The window's browser can't tell a command's input from the person's.");
}

function follow(session: CdpSession, frameId: string): void {
  const load = () => session.tell('Page.navigate', { url: PAGE_URL });
  const isOurs = (url: string) => decodeURI(url) === decodeURI(PAGE_URL);
  session.on('Runtime.executionContextCreated', ({ context: { id, origin, auxData } }) => {
    if (!auxData?.isDefault || auxData.frameId !== frameId || origin !== 'file://') return;
    // The page may have loaded before the binding was there, so it waits to be told that it can speak.
    const expression = `location.href === ${JSON.stringify(PAGE_URL)} && (window.tillerGo ? tillerGo() : (window.tillerMayGo = true))`;
    contextId = id;
    session.tell('Runtime.evaluate', { expression, contextId: id });
  });
  session.on('Runtime.executionContextsCleared', () => {
    contextId = undefined;
  });
  session.on('Page.frameNavigated', ({ frame }) => frame.id === frameId && !isOurs(frame.url) && load());
  session.on('Inspector.targetCrashed', load);
  session.on('Runtime.bindingCalled', ({ executionContextId, payload }) => {
    if (executionContextId === contextId) send('message', parseJson(payload));
  });
  session.on('Runtime.exceptionThrown', ({ exceptionDetails }) => send('fault', describe(exceptionDetails)));
}

function send(method: 'message' | 'fault', params: unknown): void {
  lastSent = channel.call(method, params).catch(() => {});
}

/** The page's last messages, such as what was typed, may still be on their way to the runtime. */
function drainAndExit(): void {
  const exit = () => process.exit(0);
  void lastSent.then(exit);
  setTimeout(exit, DRAIN_MS);
}

async function serve(method: string, params: unknown): Promise<unknown> {
  try {
    // The other end is the runtime of this same build.
    return await host[method as keyof HostApi](params as never);
  } catch (error) {
    if (isFault(error)) console.error(error);
    throw error;
  }
}

const channel = new Channel(parentPipe(), serve, { maxFrameBytes: Number.POSITIVE_INFINITY });
process.on('unhandledRejection', (error) => console.error(error));
