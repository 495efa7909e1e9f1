import { z } from 'zod';
import { failureAt } from '../../apps/model/attempt.ts';
import type { AppAccess } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import { connectThrough } from '../../browser/connect.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import { JsonClient } from '../native/webdriver.ts';
import { WebProvider } from '../web/provider.ts';
import type { AndroidApp } from './app.ts';
import type { Phone } from './phone.ts';

/** An app in the background takes the connection, and then says nothing. */
const ANSWER_MS = 3000;

const text = z.string();
const listing = z.array(z.object({ id: text, type: text, url: text, title: text, description: text.default('') }));
const browserVersion = z.object({ webSocketDebuggerUrl: z.url() });
const placement = z.object({ visible: z.boolean(), attached: z.boolean(), empty: z.boolean() }).partial();

type WebViewPage = Awaited<ReturnType<typeof pagesAt>>[number];

/** The WebViews of a device's apps, each driven by the web provider over its DevTools socket. */
export class WebViews {
  /** By socket. An app's WebViews share one. */
  readonly #joined = new Map<string, { app: string; web: WebProvider }>();
  readonly #queue = new SerialQueue();

  async list(
    app: AndroidApp,
    { socketName, pageUrlFilter = '' }: AppAccess,
    deadline: Deadline,
  ): Promise<WebViewPage[]> {
    const known = [...this.#joined].flatMap(([name, joined]) => (joined.app === app.name ? name : []));
    const pagesOf = async (names: string[]) => {
      const wanted = names.filter((name) => name === (socketName ?? name));
      return (await Promise.all(wanted.map((name) => pagesAt(app.phone, name, deadline)))).flat();
    };
    // A socket that is still connected saves the search for it, as long as it shows something.
    const quick = await pagesOf(known).catch(() => []);
    const pages = quick.some(({ visible }) => visible) ? quick : await pagesOf(await socketsOf(app, deadline));
    return pages.filter(({ url }) => url.includes(pageUrlFilter));
  }

  /** Does something in the one page that is meant. */
  async inPage<T>(
    app: AndroidApp,
    access: AppAccess,
    deadline: Deadline,
    work: (web: WebProvider, view: string, webViewId: string) => Promise<T>,
  ): Promise<T> {
    const { webViewId, socketName } = choose(app.name, await this.list(app, access, deadline), access.webViewId);
    const web = await this.#queue.run(deadline, () => this.#join(app, socketName, deadline));
    return work(web, await web.viewOf(webViewId, deadline), webViewId).catch((error) => {
      if (!hasCode(error, 'browser_lost', 'target_closed')) throw error;
      const lost = new TillerError(
        'webview_lost',
        `The WebView of ${app.name} has gone. Observe again.`,
        error.details,
      );
      throw error.details.ambiguous ? failureAt('sent', lost) : lost;
    });
  }

  async #join({ phone, name: app }: AndroidApp, socketName: string, deadline: Deadline): Promise<WebProvider> {
    const known = this.#joined.get(socketName);
    if (known) return known.web;
    const version = browserVersion.safeParse(await ask(phone, socketName, '/json/version', deadline)).data;
    const path = version ? new URL(version.webSocketDebuggerUrl).pathname : '/devtools/browser';
    const stream = await phone.dial(`localabstract:${socketName}`, deadline);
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

/** This app's own sockets. Another app's is never used in their place. */
async function socketsOf(app: AndroidApp, deadline: Deadline): Promise<string[]> {
  const processes = await app.processes(deadline);
  if (processes.length === 0) throw app.notRunning();
  const own = [`${app.name}_devtools_remote`, ...processes.map(({ pid }) => `webview_devtools_remote_${pid}`)];
  if (app.name === 'com.android.chrome') own.push('chrome_devtools_remote');
  const names = (await app.phone.debugSockets(deadline)).filter((it) => own.includes(it));
  if (names.length > 0) return names;
  const message = `${app.name} has no WebView that can be inspected. Open its web screen, in a debug build or after WebView.setWebContentsDebuggingEnabled(true). The provider native sees web content without that.`;
  throw new TillerError('webview_not_found', message);
}

function ask(phone: Phone, socketName: string, path: string, deadline: Deadline): Promise<unknown> {
  const client = new JsonClient('the WebView', (limit) => phone.dial(`localabstract:${socketName}`, limit));
  deadline.step("waiting for the WebView, which doesn't answer while its app is in the background");
  return client.fetch('GET', path, undefined, deadline.within(ANSWER_MS)).finally(() => client.close());
}

async function pagesAt(phone: Phone, socketName: string, deadline: Deadline) {
  const targets = listing.safeParse(await ask(phone, socketName, '/json/list', deadline)).data;
  if (!targets) throw new TillerError('device_protocol_error', `${socketName} is no DevTools socket.`);
  return targets
    .filter(({ type }) => type === 'page')
    .map(({ id, url, title, description }) => {
      const { visible = true, attached = true, empty = false } = placement.safeParse(parseJson(description)).data ?? {};
      const shown = { url: shorten(url, 300), title: shorten(title, 100), visible: visible && attached && !empty };
      return { webViewId: id, socketName, ...shown };
    });
}
