import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';

type Route = (request: IncomingMessage, response: ServerResponse) => unknown;

const TYPES: Record<string, string> = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };

/**
 * `report` tells the server at once, before the page goes on. Every real click is reported by the `data-name` or `id`
 * of what it hit, so a test learns from the page itself what was clicked.
 */
const REPORTER = `<script>
function report(what) {
  const request = new XMLHttpRequest();
  request.open('GET', '/report?' + encodeURIComponent(what), false);
  try { request.send(); } catch {}
}
document.addEventListener('click', (event) => {
  const hit = event.composedPath().find((at) => at.dataset?.name || at.id);
  if (event.isTrusted) report(hit?.dataset.name ?? hit?.id ?? 'nothing');
}, true);
</script>`;

/** A web server on loopback, with pages that a test writes and the TodoMVC apps. */
export class Site {
  /** What the pages have reported, in order. */
  readonly reports: string[] = [];
  readonly #routes = new Map<string, Route>();

  private constructor(private readonly server: Server) {}

  static async start(todomvc: string): Promise<Site> {
    const server = createServer();
    const site = new Site(server);
    server.on('request', (request, response) => {
      const { pathname, search } = new URL(request.url ?? '', site.origin);
      const route = site.#routes.get(pathname);
      if (route) return void route(request, response);
      if (pathname === '/report') site.reports.push(decodeURIComponent(search.slice(1)));
      if (!pathname.startsWith('/todomvc/')) return void response.writeHead(pathname === '/report' ? 204 : 404).end();
      try {
        const body = readFileSync(join(todomvc, pathname.slice('/todomvc/'.length)));
        response.writeHead(200, { 'content-type': TYPES[extname(pathname)] ?? 'application/octet-stream' }).end(body);
      } catch {
        response.writeHead(404).end();
      }
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return site;
  }

  get origin(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  todomvc(app: 'vanillajs' | 'react'): string {
    return `${this.origin}/todomvc/${app}/index.html`;
  }

  /** Serves a page, and gives its URL. */
  page(body: string, path = `/page-${this.#routes.size + 1}`): string {
    const html = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><title>Test page</title>${REPORTER}<body>${body}`;
    return this.route(path, (_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(html));
  }

  route(path: string, handle: Route): string {
    this.#routes.set(path, handle);
    return this.origin + path;
  }

  /** A route that answers only when the test lets it. */
  gate(path: string): { asked: Promise<void>; open(body?: string): void } {
    const waiting: ServerResponse[] = [];
    const asked = new Promise<void>((resolve) =>
      this.route(path, (_, response) => resolve(void waiting.push(response))),
    );
    return { asked, open: (body = '') => waiting.splice(0).map((response) => response.end(body)) };
  }

  async close(): Promise<void> {
    this.server.closeAllConnections();
    await once(this.server.close(), 'close');
  }
}

/** The same server under another site's name, which Chromium gives a process of its own. */
export const crossSite = (url: string) => url.replace('127.0.0.1', 'localhost');

/** A table with a button in each row, which marks its row. */
export function table(rows: number): string {
  const row = (n: number) =>
    `<tr><td>Item ${n}</td><td>SKU-${n * 7}</td><td>${(n * 37) % 1000} units</td><td>idle</td><td><button data-name="row ${n}">Select</button></td></tr>`;
  return `<table onclick="const cell = event.target.closest('tr').cells[3]; cell.textContent = cell.textContent === 'idle' ? 'picked' : 'idle'">${Array.from({ length: rows }, (_, n) => row(n + 1)).join('')}</table>`;
}
