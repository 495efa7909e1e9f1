// What a front does by itself: discovery, refusals, and the commands that must work with no runtime.

import { TillerError } from '../core/errors.ts';
import { maskKeysIn } from '../core/redaction/index.ts';
import type { ClientContext } from './commands/define.ts';
import type { Envelope } from './envelope/envelope.ts';
import { Extractor } from './envelope/extractor.ts';
import { respond } from './envelope/respond.ts';

export { capabilities } from './commands/discovery.ts';

export async function run(request: unknown, context: ClientContext): Promise<Envelope> {
  const envelope = await respond(request, {
    caller: context.caller,
    extractor: new Extractor(),
    async execute({ work }) {
      if (!work.inClient) throw new TillerError('runtime_unavailable', 'This command needs the runtime.');
      return work.run(context);
    },
  });
  return context.caller.origin === 'agent' ? maskKeysIn(envelope) : envelope;
}
