import type { PixelSize } from '../../apps/model/geometry.ts';
import type { MirrorProvider, RelayRequest } from '../../apps/model/mirror.ts';
import type {
  ActRequest,
  CaptureQuery,
  Lifecycle,
  PictureRequest,
  Provider,
  Query,
  ScreenAddress,
} from '../../apps/model/provider.ts';
import { unlessEmpty } from '../../apps/model/provider.ts';
import type { CdpConnection } from '../../browser/cdp.ts';
import { confinementOf } from '../../browser/confinement.ts';
import { connectBrowser } from '../../browser/connect.ts';
import { launchBrowser } from '../../browser/launch.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { act } from './act.ts';
import { ConfinedFiles } from './confined-files.ts';
import { Downloads } from './downloads.ts';
import { isPress, TabMirror } from './mirror.ts';
import { observe } from './observe.ts';
import { screenshot } from './screenshot.ts';
import { readStorage, store } from './storage.ts';
import type { BrowserTab } from './tab.ts';
import { type ActionContext, TabAction } from './tab-action.ts';
import { BrowserTabs } from './tabs.ts';

const MAX_LISTED_TABS = 6;

interface Browser extends ActionContext {
  connection: CdpConnection;
  /** False for one that we joined, which is someone else's to close. */
  isOurs: boolean;
}

interface JoinOptions {
  downloads?: string;
  isOurs?: boolean;
  confined?: ConfinedFiles;
  viewport?: PixelSize;
}

/** Web apps, in one Chromium. */
export class WebProvider implements Provider, MirrorProvider {
  readonly #mirrors = new WeakMap<BrowserTab, TabMirror>();
  #browser: Browser | undefined;

  constructor(private readonly onBrowserGone: () => void) {}

  get #open(): Browser {
    if (!this.#browser) throw new TillerError('browser_lost', 'This host has no browser.');
    return this.#browser;
  }

  async observe({ view, ...query }: ScreenAddress & Query, deadline: Deadline) {
    const { tabs } = this.#open;
    const observation = await observe(tabs.get(view), query, deadline);
    const all = tabs.all.length > 1 ? await tabs.list(deadline) : [];
    const others = all.filter(({ targetId }) => targetId !== view);
    return { ...observation, tabs: unlessEmpty(others.slice(-MAX_LISTED_TABS)) };
  }

  async act({ view, ...request }: ScreenAddress & ActRequest, deadline: Deadline) {
    const browser = this.#open;
    const tab = browser.tabs.get(view);
    browser.downloads.keepIn = request.keepDownloadsIn;
    const borrowsDownloads = !browser.isOurs && request.action.action === 'download';
    if (borrowsDownloads) await deadline.race(browser.downloads.take());
    return new TabAction(browser, tab, request, deadline)
      .run((attempt) => act(attempt, request.action))
      .finally(() => borrowsDownloads && browser.downloads.release());
  }

  async capture({ view, ...query }: ScreenAddress & CaptureQuery, deadline: Deadline) {
    const tab = this.#open.tabs.get(view);
    void tab.start();
    // A page may have filled a password in by itself.
    await tab.askEach('reportPasswords', deadline);
    if (query.stream === 'state') return readStorage(tab, query, deadline);
    return query.stream === 'network' ? tab.traffic.read(query, deadline) : tab[query.stream].read(query);
  }

  screenshot({ view, ...request }: ScreenAddress & PictureRequest, deadline: Deadline) {
    return screenshot(this.#open.tabs.get(view), request, deadline);
  }

  mirror({ view, size }: ScreenAddress & { size: PixelSize | undefined }, deadline: Deadline) {
    return this.#mirrorOf(view).show(size, deadline);
  }

  async nextFrame({ view, now }: ScreenAddress & { now?: true }, deadline: Deadline) {
    const frame = await this.#mirrorOf(view)[now ? 'present' : 'next'](deadline);
    return { ...frame, downloaded: this.#open.downloads.unreported.splice(0) };
  }

  async relay({ view, input, keepDownloadsIn }: ScreenAddress & RelayRequest, deadline: Deadline) {
    const { confined, downloads } = this.#open;
    if (isPress(input)) downloads.keepIn = keepDownloadsIn;
    const given = confined && input.kind === 'upload' ? { ...input, path: await confined.copyIn(input.path) } : input;
    return this.#mirrorOf(view).take(given, deadline);
  }

  #mirrorOf(view: string): TabMirror {
    const tab = this.#open.tabs.get(view);
    const mirror = this.#mirrors.get(tab) ?? new TabMirror(tab);
    this.#mirrors.set(tab, mirror);
    return mirror;
  }

  async lifecycle(request: Lifecycle, deadline: Deadline): Promise<JsonObject> {
    if (request.operation === 'launch' || request.operation === 'connect') return this.#start(request, deadline);
    const { tabs, connection, isOurs } = this.#open;
    const { browser } = connection;
    switch (request.operation) {
      case 'openView':
        return { targetId: (await tabs.open(deadline, request.ownWindow)).id };
      case 'showView':
        await deadline.race(browser.send('Target.activateTarget', { targetId: tabs.get(request.view).frameId }));
        break;
      case 'closeView': {
        const tab = tabs.get(request.view);
        if (isOurs && tabs.all.length === 1) {
          throw new TillerError('last_tab', `${tab.id} is the browser's only tab. web-close ends the browser.`);
        }
        await deadline.race(browser.send('Target.closeTarget', { targetId: tab.frameId }));
        tabs.forget(tab);
        break;
      }
      case 'interrupt':
        tabs.get(request.view).interrupt();
        return {};
      case 'store':
        await store(tabs.get(request.view), request, deadline);
        return {};
      case 'close':
        if (isOurs) browser.tell('Browser.close');
        if (isOurs) await deadline.race(connection.closed);
        return {};
    }
    return { tabs: await tabs.list(deadline) };
  }

  /** Takes up a browser that is running. */
  async join(
    connection: CdpConnection,
    deadline: Deadline,
    { downloads: folder = '', isOurs = false, viewport, confined }: JoinOptions = {},
  ) {
    void connection.closed.then(this.onBrowserGone);
    const tabs = new BrowserTabs(connection, viewport);
    const downloads = new Downloads(connection.browser, folder, tabs, confined?.folder);
    this.#browser = { connection, tabs, downloads, isOurs, confined };
    await deadline.race(Promise.all([tabs.attach(), isOurs && downloads.take()]));
  }

  /** The view of the page that the browser itself calls by this id. */
  async viewOf(targetId: string, deadline: Deadline): Promise<string> {
    return (await this.#open.tabs.attached(targetId, deadline)).id;
  }

  async #start(request: Extract<Lifecycle, { operation: 'launch' | 'connect' }>, deadline: Deadline) {
    deadline.step('waiting for the browser to start');
    const launch = request.operation === 'launch' ? request : undefined;
    const size = launch ? [`--window-size=${launch.viewport.width},${launch.viewport.height}`] : [];
    const connection = await deadline.race(
      request.operation === 'launch'
        ? launchBrowser({ ...request, args: [...size, ...request.args, 'about:blank'] })
        : connectBrowser(request.address),
    );
    // A window that the person can see is theirs to resize.
    const viewport = launch?.headless ? launch.viewport : undefined;
    const confined = launch && confinementOf(launch.program) && new ConfinedFiles(connection, launch.profile);
    const isOurs = launch !== undefined;
    await this.join(connection, deadline, { downloads: request.downloads, isOurs, viewport, confined });
    const { tabs } = this.#open;
    const first = launch || tabs.all.length > 0 ? await tabs.first(deadline) : await tabs.open(deadline);
    if (launch) await deadline.race(first.start());
    const { product } = await deadline.race(connection.browser.send('Browser.getVersion'));
    return { targetId: first.id, browser: product };
  }
}
