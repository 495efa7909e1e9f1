import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { WebSocket } from 'ws';
import { messageOf, TillerError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { CdpConnection } from './cdp.ts';

const OPTIONS = { perMessageDeflate: false, maxPayload: 256 * 1024 * 1024 };

/** Joins a browser that someone else started, by its DevTools address: http://host:port, or its ws:// URL. */
export async function connectBrowser(address: string): Promise<CdpConnection> {
  try {
    const url = address.startsWith('ws') ? address : await socketUrlOf(address);
    return await connectionOver(new WebSocket(url, OPTIONS));
  } catch (error) {
    const cause = messageOf(error instanceof Error && error.cause ? error.cause : error);
    const message = `No browser answers at that cdpUrl (${cause}). Start one with --remote-debugging-port and a --user-data-dir of its own, and give http://127.0.0.1:<port>.`;
    throw new TillerError('browser_unreachable', message, { field: 'cdpUrl' });
  }
}

/** Joins a browser at the other end of a stream, as an Android WebView is. */
export function connectThrough(stream: Duplex, path: string): Promise<CdpConnection> {
  const socket = new WebSocket(`ws://localhost${path}`, { ...OPTIONS, createConnection: () => stream });
  return connectionOver(socket).catch((error) => {
    throw new TillerError('browser_unreachable', `The WebView refused the DevTools connection (${messageOf(error)}).`);
  });
}

async function connectionOver(socket: WebSocket): Promise<CdpConnection> {
  await once(socket, 'open');
  const ended = new Promise((resolve) => socket.on('close', resolve).on('error', () => {}));
  const connection = new CdpConnection((message) => socket.send(message), ended);
  socket.on('message', (message) => connection.receive(message.toString()));
  return connection;
}

async function socketUrlOf(address: string): Promise<string> {
  const given = new URL(address);
  const version: unknown = await (await fetch(new URL('/json/version', given))).json();
  if (!isRecord(version) || typeof version.webSocketDebuggerUrl !== 'string')
    throw new Error('it is no DevTools endpoint');
  // Behind a tunnel, the browser knows only its own side's address.
  return `${given.protocol.replace('http', 'ws')}//${given.host}${new URL(version.webSocketDebuggerUrl).pathname}`;
}
