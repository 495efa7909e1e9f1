// A window's host: one process for one Chromium in app mode, driven over its pipe. Its end costs nobody a shell.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Channel } from '../../core/channel.ts';
import { isFault } from '../../core/errors.ts';
import { parentPipe } from '../../process/parent.ts';
import type { HostApi } from '../protocol/host.ts';
import { WindowHost } from './window-host.ts';

const DRAIN_MS = 2000;

let lastSent: Promise<unknown> = Promise.resolve();

function send(method: 'message' | 'fault', params: unknown): void {
  lastSent = channel.call(method, params).catch(() => {});
}

/** The page's last messages, such as what was typed, may still be on their way to the runtime. */
function drainAndExit(): void {
  const exit = () => process.exit(0);
  void lastSent.then(exit);
  setTimeout(exit, DRAIN_MS);
}

const host: HostApi = new WindowHost(pathToFileURL(join(__dirname, 'ui', 'index.html')).href, {
  message: (message) => send('message', message),
  fault: (description) => send('fault', description),
  gone: drainAndExit,
});

async function serve(method: string, params: unknown): Promise<unknown> {
  try {
    // The other end is the runtime of this same build.
    return await host[method as keyof HostApi](params as never);
  } catch (error) {
    if (isFault(error)) console.error(error);
    throw error;
  }
}

const channel = new Channel(parentPipe(), serve, { maxFrameBytes: Number.POSITIVE_INFINITY });
process.on('unhandledRejection', (error) => console.error(error));
