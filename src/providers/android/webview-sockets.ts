import { z } from 'zod';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { JsonClient } from '../native/webdriver.ts';
import { notRunning, processesOf } from './packages.ts';
import type { Phone } from './phone.ts';

/** An app in the background takes the connection, and then says nothing. */
const ANSWER_MS = 3000;

const text = z.string();
const listing = z.array(z.object({ id: text, type: text, url: text, title: text, description: text.default('') }));
const browserVersion = z.object({ webSocketDebuggerUrl: z.url() });
const placement = z.object({ visible: z.boolean(), attached: z.boolean(), empty: z.boolean() }).partial();

export interface WebViewPage {
  webViewId: string;
  socketName: string;
  url: string;
  title: string;
  visible: boolean;
}

/** The DevTools sockets that listen, in the text of /proc/net/unix. */
export function parseSockets(text: string): string[] {
  const rows = text.matchAll(/^\S+ +\S+ +\S+ +00010000 +\S+ +01 +\S+ +@(\S*devtools_remote\S*)\r?$/gm);
  return [...new Set([...rows].flatMap(([, name = '']) => (name.startsWith('stetho_') ? [] : name)))];
}

/** This app's own sockets. Another app's is never used in their place. */
export async function socketsOf(phone: Phone, app: string, deadline: Deadline): Promise<string[]> {
  const pids = (await processesOf(phone, app, deadline)).map(({ pid }) => pid);
  if (pids.length === 0) throw notRunning(app);
  const own = [`${app}_devtools_remote`, ...pids.map((pid) => `webview_devtools_remote_${pid}`)];
  if (app === 'com.android.chrome') own.push('chrome_devtools_remote');
  const names = parseSockets((await phone.run('cat /proc/net/unix', deadline)).stdout).filter((it) => own.includes(it));
  if (names.length > 0) return names;
  const message = `${app} has no WebView that can be inspected. Open its web screen, in a debug build or after WebView.setWebContentsDebuggingEnabled(true). The provider native sees web content without that.`;
  throw new TillerError('webview_not_found', message);
}

async function ask(phone: Phone, socketName: string, path: string, deadline: Deadline): Promise<unknown> {
  const client = new JsonClient('the WebView', (limit) => phone.dial(`localabstract:${socketName}`, limit));
  deadline.step("waiting for the WebView, which doesn't answer while its app is in the background");
  return client.fetch('GET', path, undefined, deadline.within(ANSWER_MS)).finally(() => client.close());
}

export async function browserPathAt(phone: Phone, socketName: string, deadline: Deadline): Promise<string> {
  const version = browserVersion.safeParse(await ask(phone, socketName, '/json/version', deadline));
  return version.success ? new URL(version.data.webSocketDebuggerUrl).pathname : '/devtools/browser';
}

export async function pagesAt(phone: Phone, socketName: string, deadline: Deadline): Promise<WebViewPage[]> {
  const targets = listing.safeParse(await ask(phone, socketName, '/json/list', deadline));
  if (!targets.success) throw new TillerError('device_protocol_error', `${socketName} is no DevTools socket.`);
  return targets.data
    .filter(({ type }) => type === 'page')
    .map(({ id, url, title, description }) => {
      const { visible = true, attached = true, empty = false } = placement.safeParse(parseJson(description)).data ?? {};
      const shown = { url: shorten(url, 300), title: shorten(title, 100), visible: visible && attached && !empty };
      return { webViewId: id, socketName, ...shown };
    });
}
