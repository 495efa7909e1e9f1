import type { PixelSize } from '../../apps/model/geometry.ts';
import type { MirrorProvider, RelayRequest } from '../../apps/model/mirror.ts';
import type { PictureRequest } from '../../apps/model/pictures.ts';
import type { ActRequest, CaptureQuery, Lifecycle } from '../../apps/model/provider.ts';
import { type Provider, type Query, type ScreenAddress, unlessEmpty } from '../../apps/model/provider.ts';
import type { CdpConnection } from '../../browser/cdp.ts';
import { ConfinedFiles } from '../../browser/confined-files.ts';
import { confinementOf } from '../../browser/confinement.ts';
import { connectBrowser } from '../../browser/connect.ts';
import { launchBrowser } from '../../browser/launch.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError, toTillerError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { act } from './act.ts';
import { Browser, type BrowserOptions } from './browser.ts';
import { isPress, TabMirror } from './mirror.ts';
import { observe } from './observe.ts';
import { pdfWarnings } from './pdf.ts';
import { takeProblems } from './problems.ts';
import { Recorders } from './recorder.ts';
import { screenshot } from './screenshot.ts';
import { readStorage, store } from './storage.ts';
import { TabAction } from './tab-action.ts';
import { TabCall } from './tab-call.ts';

const MAX_LISTED_TABS = 6;

/** How long a browser's end waits for its recordings. */
const LAST_FRAME_MS = 1000;

/** Web apps, in one Chromium. */
export class WebProvider implements Provider, MirrorProvider {
  readonly #recorders = new Recorders();
  #joined: Browser | undefined;

  constructor(private readonly onBrowserGone: () => void) {}

  get #browser(): Browser {
    if (!this.#joined) throw new TillerError('browser_lost', 'This host has no browser.');
    return this.#joined;
  }

  async observe({ view, ...query }: ScreenAddress & Query, deadline: Deadline) {
    const tab = this.#browser.tab(view);
    const observation = await observe(tab, query, deadline);
    const all = this.#browser.tabs.length > 1 ? await this.#browser.listTabs(deadline) : [];
    const others = all.filter(({ targetId }) => targetId !== view);
    const problems = query.problems ? await takeProblems(tab, deadline) : undefined;
    const page = { ...observation.page, conditions: tab.conditions.summary };
    const warnings = unlessEmpty([...pdfWarnings(tab), ...(observation.warnings ?? [])]);
    return { ...observation, warnings, page, problems, tabs: unlessEmpty(others.slice(-MAX_LISTED_TABS)) };
  }

  async act(request: ScreenAddress & ActRequest, deadline: Deadline) {
    const { downloads, options } = this.#browser;
    const call = new TabAction(this.#browser, request, deadline);
    await this.#recorders.beforeAction(call.tab, deadline);
    downloads.keepIn = request.keepDownloadsIn;
    const borrowsDownloads = !options.isOurs && request.action.action === 'download';
    if (borrowsDownloads) await deadline.race(downloads.take());
    // What a person does from the window leaves the problems for the agent.
    const problems = async () => (request.keepDownloadsIn ? undefined : takeProblems(call.tab, deadline));
    try {
      return { ...(await call.attempt.run(() => act(call, request.action))), problems: await problems() };
    } catch (error) {
      throw call.attempt.stage === 'untouched' ? error : toTillerError(error).with({ problems: await problems() });
    } finally {
      if (borrowsDownloads) await downloads.release();
    }
  }

  async capture({ view, ...query }: ScreenAddress & CaptureQuery, deadline: Deadline) {
    const tab = this.#browser.tab(view);
    const call = new TabCall(tab, deadline);
    void tab.start();
    // A page may have filled a password in by itself.
    await call.askEach('reportPasswords');
    if (query.stream === 'state') return readStorage(call, query);
    if (query.stream === 'network') await tab.network.flush(deadline);
    return tab[query.stream].read(query);
  }

  screenshot(request: ScreenAddress & PictureRequest, deadline: Deadline) {
    return screenshot(new TabCall(this.#browser.tab(request.view), deadline), request);
  }

  mirror({ view, size }: ScreenAddress & { size: PixelSize | undefined }, deadline: Deadline) {
    return TabMirror.of(this.#browser.tab(view)).show(size, deadline);
  }

  async nextFrame({ view, now }: ScreenAddress & { now?: true }, deadline: Deadline) {
    const mirror = TabMirror.of(this.#browser.tab(view));
    const frame = await (now ? mirror.present(deadline) : mirror.next(deadline));
    return { ...frame, downloaded: this.#browser.downloads.unreported.splice(0) };
  }

  async relay({ view, input, keepDownloadsIn }: ScreenAddress & RelayRequest, deadline: Deadline) {
    const { confined } = this.#browser.options;
    if (isPress(input)) this.#browser.downloads.keepIn = keepDownloadsIn;
    const given = confined && input.kind === 'upload' ? { ...input, path: await confined.copyIn(input.path) } : input;
    return TabMirror.of(this.#browser.tab(view)).take(given, deadline);
  }

  async lifecycle(request: Lifecycle, deadline: Deadline): Promise<JsonObject> {
    if (request.operation === 'launch' || request.operation === 'connect') return this.#start(request, deadline);
    const browser = this.#browser;
    const session = browser.connection.browser;
    switch (request.operation) {
      case 'openView':
        return { targetId: (await browser.openTab(deadline, request.ownWindow)).id };
      case 'showView':
        await deadline.race(session.send('Target.activateTarget', { targetId: browser.tab(request.view).frameId }));
        break;
      case 'closeView':
        await browser.closeTab(request.view, deadline);
        break;
      case 'interrupt':
        browser.tab(request.view).interrupt();
        return {};
      case 'listRules': {
        const { all } = browser.tab(request.view).conditions.rules;
        return { urls: all.filter(({ byCheck }) => !byCheck).map(({ step }) => step.url) };
      }
      case 'store':
        await store(new TabCall(browser.tab(request.view), deadline), request);
        return {};
      case 'record':
      case 'flushRecording':
      case 'stopRecording':
        await this.#recorders.handle(browser, request, deadline);
        return {};
      case 'close':
        await this.#recorders.flush(deadline.within(LAST_FRAME_MS));
        if (browser.options.isOurs) await deadline.race(browser.close());
        return {};
    }
    return { tabs: await browser.listTabs(deadline) };
  }

  /** Takes up a browser that is running. */
  async join(connection: CdpConnection, deadline: Deadline, options: BrowserOptions = {}): Promise<void> {
    void connection.closed.then(this.onBrowserGone);
    this.#joined = new Browser(connection, options);
    await deadline.race(Promise.all([this.#joined.attach(), options.isOurs && this.#joined.downloads.take()]));
  }

  /** The view of the page that the browser itself calls by this id. */
  async viewOf(targetId: string, deadline: Deadline): Promise<string> {
    return (await this.#browser.awaitTab(deadline, targetId)).id;
  }

  async #start(request: Extract<Lifecycle, { operation: 'launch' | 'connect' }>, deadline: Deadline) {
    deadline.step('waiting for the browser to start');
    const { downloads } = request;
    if (request.operation === 'connect') {
      await this.join(await deadline.race(connectBrowser(request.address)), deadline, { downloads });
    } else {
      const { attended, keepsSession } = request;
      const { width, height } = request.viewport;
      const args = [`--window-size=${width},${height}`, ...request.args, 'about:blank'];
      const connection = await deadline.race(launchBrowser({ ...request, args }));
      const confined = confinementOf(request.program) && new ConfinedFiles(connection, request.profile);
      // A window that the person can see is theirs to resize.
      const viewport = request.headless ? request.viewport : undefined;
      await this.join(connection, deadline, {
        downloads,
        isOurs: true,
        attended,
        keepsSession,
        viewport,
        confined,
      });
      await deadline.race((await this.#browser.awaitTab(deadline)).start());
    }
    const first = this.#browser.tabs[0] ?? (await this.#browser.openTab(deadline));
    const { product } = await deadline.race(this.#browser.connection.browser.send('Browser.getVersion'));
    return { targetId: first.id, browser: product };
  }
}
