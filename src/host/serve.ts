import { inspect } from 'node:util';
import type { ProviderVerb } from '../apps/model/provider.ts';
import { Channel } from '../core/channel.ts';
import { Deadline } from '../core/deadline.ts';
import { TillerError, toTillerError } from '../core/errors.ts';
import { hostPasswords } from '../core/redaction/index.ts';
import { parentPipe } from '../process/parent.ts';

/** A selection that the person copies must arrive as it is. */
const isVerbatim = ({ input }: { input?: { kind: string } }) => input?.kind === 'copy';

/** Answers the runtime's calls with a provider's methods. No typed password leaves in a result or an error. */
export function serve<Name extends string>(provider: Record<Name, ProviderVerb>): void {
  async function answer(method: string, params: unknown): Promise<unknown> {
    // The other end is this same build, which has checked the request.
    const { request, endsAt, passwords = [] } = params as { request: never; endsAt: number; passwords?: string[] };
    for (const password of passwords) hostPasswords.add(password);
    try {
      const result = await provider[method as Name](request, new Deadline(endsAt - Date.now()));
      return isVerbatim(request) ? result : hostPasswords.mask(result);
    } catch (error) {
      if (!(error instanceof TillerError)) console.error(hostPasswords.maskText(inspect(error), 'prose'));
      const { code, message, details } = toTillerError(error);
      throw new TillerError(code, hostPasswords.maskText(message, 'prose'), hostPasswords.mask(details));
    }
  }
  new Channel(parentPipe(), answer, { maxFrameBytes: Number.POSITIVE_INFINITY });
  process.on('unhandledRejection', (error) => console.error(error));
}
