import { z } from 'zod';
import type { Command } from '../../command/command.ts';
import { TillerError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { digestOf } from '../operations/evidence/record.ts';
import type { AppFacts } from './define.ts';

const REMEMBERED = 256;

const requestId = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe('A repeat with the same id and arguments gives the first result, and does nothing again.');

/** The results of the latest requests that had a `requestId`. A repeat of one that is still running waits for it. */
export type IdempotencyCache = Map<string, { digest: string; owner: unknown; result: Promise<object | undefined> }>;

/** The cache is inside the handler, so that a repeat passes the policy and is masked for whoever sent it. */
export function withRequestId<Services extends { requests: IdempotencyCache; current?: unknown }>(
  command: Command<Services> & AppFacts,
) {
  const handle: typeof command.handle = ({ requestId: id, ...args }, context) => {
    if (typeof id !== 'string') return command.handle(args, context);
    const { requests } = context;
    const digest = digestOf([command.name, args]);
    // Without a whole target, the same arguments mean another app to each caller.
    const owner = command.findsTarget && !isRecord(args.target) ? context.current : undefined;
    const request = requests.get(id) ?? { digest, owner, result: (async () => command.handle(args, context))() };
    if (request.digest !== digest || request.owner !== owner) {
      const message = `The requestId ${id} was used for another command, other arguments or another target. Nothing was done. Give each request its own.`;
      throw new TillerError('idempotency_conflict', message, { field: 'requestId' });
    }
    const [oldest = id] = requests.set(id, request).keys();
    if (requests.size > REMEMBERED) requests.delete(oldest);
    return request.result;
  };
  return { input: command.input.extend({ requestId }), handle };
}
