import type { Duplex } from 'node:stream';
import { WebSocket } from 'ws';
import type { Deadline } from '../../core/deadline.ts';
import { messageOf, TillerError } from '../../core/errors.ts';

const MAX_MESSAGE_BYTES = 128 * 1024 * 1024;
const ANNOUNCEMENT = /(?:Dart VM service is|Observatory) listening on (https?:\/\/[\w.:[\]-]+(?:\/[\w=-]*)*)/gi;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const CURRENT_URL = 'Give the URL that the running app or `flutter run` printed last: it changes at every start.';

export interface Endpoint {
  /** Such as http://127.0.0.1:41681/token=/, or its ws:// form. */
  url: string;
  /** Gives a ready stream to that port on the device. Without it the URL is connected to directly. */
  open?: (deadline: Deadline) => Promise<Duplex>;
}

/** The address in the last announcement, since each start of the app makes the earlier ones void. */
export function announcedUrl(log: string): string | undefined {
  return [...log.matchAll(ANNOUNCEMENT)].at(-1)?.[1];
}

/** Messages name only the host and port: the path is a token that lets its holder run code in the app. */
export async function openSocket({ url, open }: Endpoint, deadline: Deadline): Promise<WebSocket> {
  const address = socketUrlOf(url);
  if (!address) {
    const message = `That is no URL of a Dart VM service, which looks like http://127.0.0.1:41681/token=/. ${CURRENT_URL}`;
    throw new TillerError('invalid_vm_service_url', message);
  }
  const first = await handshake(address, open, deadline);
  if (first instanceof WebSocket) return first;
  // `flutter run` puts its proxy, DDS, in front of the VM. That listens on this machine, not on the device.
  const proxy = socketUrlOf(first.location);
  const second = proxy && LOOPBACK.test(proxy.hostname) && (await handshake(proxy, undefined, deadline));
  if (second instanceof WebSocket) return second;
  const message = `The Dart VM service at ${address.host} redirects to ${proxy?.host ?? 'no valid address'}, and only one redirect, to this machine, is followed. ${CURRENT_URL}`;
  throw new TillerError('vm_service_redirected', message);
}

function socketUrlOf(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^(http|ws)s?:$/.test(url.protocol)) return undefined;
  return new URL(`${url.protocol.replace('http', 'ws')}//${url.host}${url.pathname.replace(/(\/ws)?\/?$/, '')}/ws`);
}

async function handshake(url: URL, open: Endpoint['open'], deadline: Deadline) {
  deadline.step(`connecting to the Dart VM service at ${url.host}, which answers only while the app is in front`);
  const stream = await open?.(deadline);
  const socket = new WebSocket(url, {
    perMessageDeflate: false,
    maxPayload: MAX_MESSAGE_BYTES,
    ...(stream && { createConnection: () => stream }),
    // A stream that was paused after its own handshake stays paused when HTTP takes it over.
    finishRequest: (request) => request.on('socket', () => stream?.resume()).end(),
  });
  const answer = new Promise<WebSocket | { location: string }>((resolve, reject) => {
    socket.on('open', () => resolve(socket));
    socket.on('error', (error) => reject(unreachable(url, messageOf(error))));
    socket.on('unexpected-response', (_, { statusCode = 0, headers: { location } }) => {
      if (location && statusCode >= 300 && statusCode < 400) resolve({ location });
      else reject(statusCode === 403 ? refused(url) : unreachable(url, `HTTP ${statusCode}`));
    });
  });
  try {
    return await deadline.race(answer);
  } finally {
    if (socket.readyState !== WebSocket.OPEN) {
      socket.terminate();
      stream?.destroy();
    }
  }
}

function refused({ host }: URL): TillerError {
  const message = `The Dart VM service at ${host} refused the token in the URL's path. ${CURRENT_URL}`;
  return new TillerError('vm_service_refused', message);
}

function unreachable({ host }: URL, cause: string): TillerError {
  const message = `No Dart VM service answers at ${host} (${cause}). Only debug and profile builds have one. ${CURRENT_URL}`;
  return new TillerError('vm_service_unreachable', message);
}
