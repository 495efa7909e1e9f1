import { writeFileSync } from 'node:fs';
import type { Protocol } from 'devtools-protocol';
import type { CdpConnection, CdpSession } from '../../browser/cdp.ts';
import { keyEvents, MODIFIER_BITS } from '../../browser/keys.ts';
import { launchBrowser } from '../../browser/launch.ts';
import { noWindow, TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import { parseJson } from '../../core/json.ts';
import { BINDING, type HostApi } from '../protocol/host.ts';
import type { ControlInput, Operation, OperationResult, UiApi } from '../protocol/messages.ts';

/** A signal's chime must sound though nobody has clicked yet. */
const FLAGS = [
  '--autoplay-policy=no-user-gesture-required',
  '--disable-pinch',
  '--overscroll-history-navigation=0',
  '--class=Tiller',
];

/** A time in 1970, by which the page knows an injected event. */
const STAMP = { timestamp: 1 };

function clickEvents({ x, y, ctrl }: ControlInput & { kind: 'click' }): Protocol.Input.DispatchMouseEventRequest[] {
  const at = { x, y, modifiers: ctrl ? MODIFIER_BITS[process.platform === 'darwin' ? 'Meta' : 'Control'] : 0 };
  return [
    { type: 'mouseMoved', ...at },
    { type: 'mousePressed', ...at, button: 'left', buttons: 1, clickCount: 1 },
    { type: 'mouseReleased', ...at, button: 'left', buttons: 0, clickCount: 1 },
  ];
}

export interface HostListener {
  message(message: unknown): void;
  /** An error in the page. */
  fault(description: string): void;
  gone(): void;
}

type Request<Method extends keyof HostApi> = Parameters<HostApi[Method]>[0];

const describe = ({ exception, text }: Protocol.Runtime.ExceptionDetails) => exception?.description ?? text;

/** Our own page in a browser window. Only that page, at the top of that window, is ever heard or spoken to. */
export class WindowHost implements HostApi {
  #connection: CdpConnection | undefined;
  #session: CdpSession | undefined;
  /** The script world of the present load of our page. */
  #context: number | undefined;
  #lastOperation: Promise<unknown> = Promise.resolve();
  #keepsStamps = false;

  constructor(
    private readonly url: string,
    private readonly listener: HostListener,
  ) {}

  get #page(): CdpSession {
    if (!this.#session) throw noWindow();
    return this.#session;
  }

  async start({ size, args, ...options }: Request<'start'>): Promise<void> {
    const sizing = size ? [`--window-size=${size.width},${size.height}`] : [];
    // As root there is no sandbox, and the browser would keep a bar across the window to say so.
    const asRoot = process.getuid?.() === 0 ? ['--test-type'] : [];
    const connection = await launchBrowser({
      ...options,
      attended: true,
      args: [...FLAGS, ...asRoot, ...sizing, ...args, `--app=${this.url}`],
    });
    this.#connection = connection;
    void connection.closed.then(this.listener.gone);
    const { browser } = connection;
    const found = new Promise<string>((resolve) =>
      browser.on(
        'Target.targetCreated',
        ({ targetInfo }) => targetInfo.type === 'page' && resolve(targetInfo.targetId),
      ),
    );
    await browser.send('Target.setDiscoverTargets', { discover: true });
    const targetId = await found;
    // On a Mac the browser would stay without its window.
    browser.on('Target.targetDestroyed', (event) => event.targetId === targetId && browser.tell('Browser.close'));
    const { sessionId } = await browser.send('Target.attachToTarget', { targetId, flatten: true });
    const session = connection.session(sessionId);
    this.#session = session;
    this.#follow(session, targetId);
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
      session.send('Runtime.addBinding', { name: BINDING }),
    ]);
  }

  async page({ method, params }: Request<'page'>): Promise<unknown> {
    if (this.#context === undefined)
      throw new TillerError('no_window', "The window's page is being loaded. Try again.");
    const { result, exceptionDetails } = await this.#page.send('Runtime.callFunctionOn', {
      functionDeclaration: 'function (method, params) { return tiller[method](params); }',
      arguments: [{ value: method }, { value: params }],
      executionContextId: this.#context,
      awaitPromise: true,
      returnByValue: true,
    });
    if (!exceptionDetails) return result.value;
    this.listener.fault(`${method}: ${describe(exceptionDetails)}`);
    throw new TillerError('internal_error', `The window's page failed in ${method}. \`tiller log\` has details.`);
  }

  /** One at a time, even after the runtime has stopped waiting, or one command's events would count as the next one's. */
  operate(operation: Operation): Promise<OperationResult> {
    const result = this.#lastOperation.then(() => this.#operate(operation));
    this.#lastOperation = result.catch(() => {});
    return result;
  }

  async shot({ path, area }: Request<'shot'>): Promise<{ width: number; height: number }> {
    const { data } = await this.#page.send('Page.captureScreenshot', {
      format: 'png',
      clip: area && { ...area, scale: 1 },
    });
    const bytes = Buffer.from(data, 'base64');
    writeFileSync(path, bytes, { mode: PRIVATE_FILE });
    return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
  }

  droppedPaths(count: number): Promise<string[]> {
    const pathOf = async (_: unknown, index: number) => {
      const { result } = await this.#page.send('Runtime.evaluate', {
        expression: `tiller.dropped[${index}]`,
        contextId: this.#context,
      });
      return (await this.#page.send('DOM.getFileInfo', { objectId: result.objectId ?? '' })).path;
    };
    return Promise.all(Array.from({ length: count }, pathOf)).then((paths) => paths.filter(Boolean));
  }

  async raise(): Promise<void> {
    await this.#page.send('Page.bringToFront');
  }

  async close(): Promise<void> {
    this.#connection?.browser.tell('Browser.close');
    await this.#connection?.closed;
  }

  async #operate(operation: Operation): Promise<OperationResult> {
    const { input } = operation;
    const ask = (method: keyof UiApi) => this.page({ method, params: operation }) as Promise<OperationResult>;
    if (input.kind === 'press' || input.kind === 'type') return ask('applyInput');
    const [keys, clicks] = input.kind === 'key' ? [keyEvents(input.chord), []] : [[], clickEvents(input)];
    await this.#checkStamps();
    await ask('beginInjection');
    let result: OperationResult;
    try {
      for (const event of keys) await this.#page.send('Input.dispatchKeyEvent', { ...event, ...STAMP });
      for (const event of clicks) await this.#page.send('Input.dispatchMouseEvent', { ...event, ...STAMP });
    } finally {
      result = await ask('endInjection');
    }
    return result;
  }

  /** In a browser that ignored the stamp, a command's input would pass for the person's. */
  async #checkStamps(): Promise<void> {
    if (this.#keepsStamps) return;
    await this.#page.send('Input.dispatchKeyEvent', { type: 'keyUp', key: 'Unidentified', ...STAMP });
    this.#keepsStamps = (await this.page({ method: 'seesStamps', params: null })) === true;
    if (!this.#keepsStamps)
      throw new TillerError(
        'action_unavailable',
        "The window's browser can't tell a command's input from the person's.",
      );
  }

  #follow(session: CdpSession, frameId: string): void {
    const load = () => session.tell('Page.navigate', { url: this.url });
    const isOurs = (url: string) => decodeURI(url) === decodeURI(this.url);
    session.on('Runtime.executionContextCreated', ({ context: { id, origin, auxData } }) => {
      if (!auxData?.isDefault || auxData.frameId !== frameId || origin !== 'file://') return;
      // The page may have loaded before the binding was there, so it waits to be told that it can speak.
      const expression = `location.href === ${JSON.stringify(this.url)} && (window.tillerGo ? tillerGo() : (window.tillerMayGo = true))`;
      this.#context = id;
      session.tell('Runtime.evaluate', { expression, contextId: id });
    });
    session.on('Runtime.executionContextsCleared', () => {
      this.#context = undefined;
    });
    session.on('Page.frameNavigated', ({ frame }) => frame.id === frameId && !isOurs(frame.url) && load());
    session.on('Inspector.targetCrashed', load);
    session.on('Runtime.bindingCalled', ({ executionContextId, payload }) => {
      if (executionContextId === this.#context) this.listener.message(parseJson(payload));
    });
    session.on('Runtime.exceptionThrown', ({ exceptionDetails }) => this.listener.fault(describe(exceptionDetails)));
  }
}
