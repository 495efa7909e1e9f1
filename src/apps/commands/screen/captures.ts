import { z } from 'zod';
import type { CaptureStream } from '../../model/provider.ts';
import { type Address, screenCommand } from './address.ts';

const READ_MS = 10_000;

const piece = (what: string) => z.string().min(1).max(500).optional().describe(`Only items whose ${what} holds this.`);

const WINDOW = {
  factCursor: z.string().max(200).optional().describe('Only items after this nextCursor or watermarkCursor.'),
  cursor: z.string().max(200).optional().describe('The same as factCursor.'),
  afterActionId: z.string().max(300).optional().describe('Only items from the start of this action on.'),
  sinceMs: z.number().min(0).optional().describe('Only items from this time on, in milliseconds since 1970.'),
  limit: z.int().min(1).max(1000).default(100),
};

const FILTERS = {
  logs: { level: z.enum(['debug', 'log', 'info', 'warn', 'error']).optional(), grep: piece('text') },
  network: {
    urlFilter: piece('URL'),
    method: piece('method'),
    statusCode: z.int().optional(),
    noBodies: z.boolean().optional().describe('Leave out headers and bodies.'),
    bodyMaxBytes: z.int().min(1).max(65_536).default(4096),
  },
  state: { area: z.enum(['local', 'session', 'cookie']).optional(), key: piece('key') },
  events: { type: piece('type') },
} satisfies Record<CaptureStream, z.ZodRawShape>;

type Filters = typeof FILTERS;

export const readStream = (address: Address, name: string, summary: string, stream: CaptureStream) =>
  screenCommand(address, {
    name,
    summary,
    permission: 'capture.read',
    effect: 'reads',
    stream,
    // The other streams' filters are simply absent.
    input: {
      ...WINDOW,
      ...(FILTERS[stream] as Filters['logs'] & Filters['network'] & Filters['state'] & Filters['events']),
    },
    policy: {},
    handle(screen, args, { deadline }) {
      const { factCursor: after = args.cursor, afterActionId, sinceMs, limit } = args;
      const { level, grep: text, urlFilter: url, method, statusCode, area, key, type } = args;
      const where = { level, text, url, method, statusCode, area, key, type };
      const bodyMaxBytes = args.noBodies ? 0 : args.bodyMaxBytes;
      const query = { stream, after, afterActionId, sinceMs, limit, where, bodyMaxBytes };
      return screen.capture(query, deadline.within(screen.readMs(READ_MS)));
    },
  });
