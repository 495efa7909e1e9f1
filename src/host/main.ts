// An app host: one process for one browser, so that its hangs and crashes cost nobody a shell.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Mirrored } from '../apps/model/mirror.ts';
import type { Provider } from '../apps/model/provider.ts';
import { Channel } from '../core/channel.ts';
import { Deadline } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { parentPipe } from '../process/parent.ts';
import { WebProvider } from '../providers/web/provider.ts';

/** Calls that the browser's end has failed get this long to say so. */
const LAST_WORDS_MS = 50;

const provider: Provider & Mirrored = new WebProvider(readFileSync(join(__dirname, 'page.js'), 'utf8'), () => {
  setTimeout(() => process.exit(0), LAST_WORDS_MS);
});

async function serve(method: string, params: unknown): Promise<unknown> {
  // The other end is the runtime of this same build, which has checked the request.
  const { request, endsAt } = params as { request: never; endsAt: number };
  try {
    return await provider[method as keyof typeof provider](request, new Deadline(endsAt - Date.now()));
  } catch (error) {
    if (!(error instanceof TillerError)) console.error(error);
    throw error;
  }
}

new Channel(parentPipe(), serve, { maxFrameBytes: Number.POSITIVE_INFINITY });
process.on('unhandledRejection', (error) => console.error(error));
