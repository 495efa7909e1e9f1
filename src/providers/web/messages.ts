import type { Protocol } from 'devtools-protocol';
import type { CdpSession } from '../../browser/cdp.ts';
import { type HttpExchange, shownHeaders, shownUrl } from '../network-log.ts';

const TEXT_FRAME = 1;

interface MessageLog {
  addMessage(message: HttpExchange): void;
  readonly pending: ReadonlyMap<string, { exchange: HttpExchange }>;
}

/** Records what passes over a page's WebSockets and event streams. */
export function followMessages(session: CdpSession, log: MessageLog): void {
  const sockets = new Map<string, string>();
  const note = (id: string, event: HttpExchange['event'], fields?: Partial<HttpExchange>) => {
    // A socket of a joined browser may have been opened before anyone listened.
    log.addMessage({ method: 'WS', url: sockets.get(id) ?? '', type: 'WebSocket', event, ...fields });
  };
  const contentOf = (
    { opcode, payloadData }: Protocol.Network.WebSocketFrame,
    field: 'requestBody' | 'responseBody',
  ) => (opcode === TEXT_FRAME ? { [field]: payloadData } : { binaryBytes: Buffer.byteLength(payloadData, 'base64') });

  session.on('Network.webSocketCreated', ({ requestId, url }) => sockets.set(requestId, shownUrl(url)));
  session.on('Network.webSocketHandshakeResponseReceived', ({ requestId, response: { status, headers } }) => {
    note(requestId, 'open', { statusCode: status, responseHeaders: shownHeaders(headers) });
  });
  session.on('Network.webSocketFrameSent', ({ requestId, response }) => {
    note(requestId, 'sent', contentOf(response, 'requestBody'));
  });
  session.on('Network.webSocketFrameReceived', ({ requestId, response }) => {
    note(requestId, 'received', contentOf(response, 'responseBody'));
  });
  session.on('Network.webSocketFrameError', ({ requestId, errorMessage }) => {
    note(requestId, 'error', { error: errorMessage || 'the connection failed' });
  });
  session.on('Network.webSocketClosed', ({ requestId }) => {
    note(requestId, 'close');
    sockets.delete(requestId);
  });
  session.on('Network.eventSourceMessageReceived', ({ requestId, eventName, data }) => {
    const url = log.pending.get(requestId)?.exchange.url ?? '';
    log.addMessage({ method: 'SSE', url, type: 'EventSource', event: 'received', eventName, responseBody: data });
  });
}
