import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Channel } from '../core/channel.ts';
import { Deadline } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { parentPipe } from '../process/parent.ts';

type Verb = (request: never, deadline: Deadline) => Promise<unknown>;

/** The code that runs inside a web page. */
export const pageSource = () => readFileSync(join(__dirname, 'page.js'), 'utf8');

/** Answers the runtime's calls with a provider's methods. */
export function serve<Name extends string>(provider: Record<Name, Verb>): void {
  async function answer(method: string, params: unknown): Promise<unknown> {
    // The other end is this same build, which has checked the request.
    const { request, endsAt } = params as { request: never; endsAt: number };
    try {
      return await provider[method as Name](request, new Deadline(endsAt - Date.now()));
    } catch (error) {
      if (!(error instanceof TillerError)) console.error(error);
      throw error;
    }
  }
  new Channel(parentPipe(), answer, { maxFrameBytes: Number.POSITIVE_INFINITY });
  process.on('unhandledRejection', (error) => console.error(error));
}
