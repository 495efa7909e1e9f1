import { failureAt } from '../../apps/model/attempt.ts';
import type { AppAccess } from '../../apps/model/provider.ts';
import { connectThrough } from '../../browser/connect.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import { WebProvider } from '../web/provider.ts';
import type { Phone } from './phone.ts';
import { browserPathAt, pagesAt, socketsOf, type WebViewPage } from './webview-sockets.ts';

/** The WebViews of a device's apps, each driven by the web provider over its DevTools socket. */
export class WebViews {
  /** By socket. An app's WebViews share one. */
  readonly #joined = new Map<string, { app: string; web: WebProvider }>();
  readonly #queue = new SerialQueue();

  constructor(private readonly phone: Phone) {}

  async list(app: string, { socketName, pageUrlFilter = '' }: AppAccess, deadline: Deadline): Promise<WebViewPage[]> {
    const known = [...this.#joined].flatMap(([name, joined]) => (joined.app === app ? name : []));
    const pagesOf = async (names: string[]) => {
      const wanted = names.filter((name) => name === (socketName ?? name));
      return (await Promise.all(wanted.map((name) => pagesAt(this.phone, name, deadline)))).flat();
    };
    // A socket that is still connected saves the search for it, as long as it shows something.
    const quick = await pagesOf(known).catch(() => []);
    const pages = quick.some(({ visible }) => visible)
      ? quick
      : await pagesOf(await socketsOf(this.phone, app, deadline));
    return pages.filter(({ url }) => url.includes(pageUrlFilter));
  }

  /** Does something in the one page that is meant. */
  async inPage<T>(
    app: string,
    access: AppAccess,
    deadline: Deadline,
    work: (web: WebProvider, view: string, webViewId: string) => Promise<T>,
  ): Promise<T> {
    const { webViewId, socketName } = choose(app, await this.list(app, access, deadline), access.webViewId);
    const web = await this.#queue.run(deadline, () => this.#join(app, socketName, deadline));
    return work(web, await web.viewOf(webViewId, deadline), webViewId).catch((error) => {
      if (!hasCode(error, 'browser_lost', 'target_closed')) throw error;
      const lost = new TillerError('webview_lost', `The WebView of ${app} has gone. Observe again.`, error.details);
      throw error.details.ambiguous ? failureAt('sent', lost) : lost;
    });
  }

  async #join(app: string, socketName: string, deadline: Deadline): Promise<WebProvider> {
    const known = this.#joined.get(socketName);
    if (known) return known.web;
    const path = await browserPathAt(this.phone, socketName, deadline);
    const stream = await this.phone.dial(`localabstract:${socketName}`, deadline);
    const forget = () => this.#joined.get(socketName)?.web === web && this.#joined.delete(socketName);
    const web: WebProvider = new WebProvider(forget);
    try {
      await web.join(await deadline.race(connectThrough(stream, path)), deadline);
    } catch (error) {
      stream.destroy();
      throw error;
    }
    this.#joined.set(socketName, { app, web });
    return web;
  }
}

function choose(app: string, candidates: WebViewPage[], wanted: string | undefined): WebViewPage {
  const [only, another] = candidates.filter(({ webViewId, visible }) => (wanted ? webViewId === wanted : visible));
  if (only && !another) return only;
  const several = `${app} shows several WebViews. Give the webViewId of one.`;
  if (only) throw new TillerError('webview_ambiguous', several, { candidates });
  const message = wanted
    ? `${app} has no WebView ${wanted}. candidates lists those that it has.`
    : `${app} shows no such WebView now. Open its web screen, or give the webViewId of one of the candidates.`;
  throw new TillerError('webview_not_found', message, { candidates });
}
