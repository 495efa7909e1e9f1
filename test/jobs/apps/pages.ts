import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { build } from 'esbuild';
import { JOBS } from '../folders.ts';
import type { App } from './app.ts';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.jsx': 'text/javascript',
  '.css': 'text/css',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
};

/** Keeps a page on its own server, whatever its libraries would fetch. */
const POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:";

const bundles = new Map<string, Promise<string>>();

function bundle(file: string): Promise<string> {
  const made =
    bundles.get(file) ??
    build({ entryPoints: [file], bundle: true, minify: true, jsx: 'automatic', write: false, logLevel: 'error' }).then(
      ({ outputFiles }) => outputFiles.map(({ text }) => text).join(''),
    );
  bundles.set(file, made);
  return made;
}

function content(path: string): Promise<string | Buffer> {
  const file = join(JOBS, path.startsWith('/node_modules/') ? '' : 'pages', path);
  return path.endsWith('.jsx') ? bundle(file) : readFile(file);
}

/** Serves a page of pages/ with its libraries, and an API whose state is the last body posted to each path. */
export async function servePage(page: string, port = 0): Promise<App> {
  const stored: Record<string, unknown> = {};
  async function answer(request: IncomingMessage): Promise<[status: number, type: string, body: string | Buffer]> {
    const { pathname } = new URL(request.url ?? '', 'http://127.0.0.1');
    const name = /^\/api\/(.*)/.exec(pathname)?.[1];
    if (name === undefined) {
      const path = pathname === '/' ? `/${page}` : pathname;
      return [200, extname(path), await content(path)];
    }
    if (request.method === 'GET') return [200, '.json', JSON.stringify(name ? (stored[name] ?? null) : stored)];
    stored[name] = await json(request);
    return [201, '.json', JSON.stringify({ id: 1042, status: 'accepted' })];
  }
  const server = createServer(async (request, response) => {
    const [status, type, body] = await answer(request).catch(
      (error) => [request.method === 'GET' ? 404 : 400, '.json', JSON.stringify({ error: `${error}` })] as const,
    );
    const headers = { 'content-type': TYPES[type] ?? 'application/octet-stream', 'content-security-policy': POLICY };
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    state: async () => stored,
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
