import { z } from 'zod';
import { type AppCommand, operation, type Result } from '../contract/command.ts';
import type { Stream } from '../model/provider.ts';
import { page, WEB } from './web-address.ts';

const READ_MS = 10_000;

const piece = (what: string) => z.string().min(1).max(500).optional().describe(`Only items whose ${what} holds this.`);

const WINDOW = {
  factCursor: z.string().max(200).optional().describe('Only items after this nextCursor or watermarkCursor.'),
  cursor: z.string().max(200).optional().describe('The same as factCursor.'),
  afterActionId: z.string().max(300).optional().describe('Only items from the start of this action on.'),
  sinceMs: z.number().min(0).optional().describe('Only items from this time on, in milliseconds since 1970.'),
  limit: z.int().min(1).max(1000).default(100),
};

type Narrowing = { where: Record<string, string | number | undefined>; bodyMaxBytes?: number };

function captureRow<Filters extends z.ZodRawShape>(
  stream: Stream,
  summary: string,
  filters: Filters,
  narrow: (args: z.output<z.ZodObject<Filters>>) => Narrowing,
): AppCommand {
  const common = { ...page.ids, ...WINDOW };
  const read = operation({
    permission: 'capture.read',
    input: { ...common, ...filters } as typeof common,
    handle(args, context): Promise<Result> {
      const { factCursor = args.cursor, afterActionId, sinceMs, limit } = args;
      const query = {
        stream,
        after: factCursor,
        afterActionId,
        sinceMs,
        limit,
        ...narrow(args as typeof args & z.output<z.ZodObject<Filters>>),
      };
      return page.place(args, context).capture(query, context.deadline.within(READ_MS));
    },
  });
  return { ...WEB, name: `web-${stream}`, summary, stream, operations: { '': read } };
}

export const webCaptures = [
  captureRow(
    'logs',
    "Read the page's console and its uncaught errors.",
    { level: z.enum(['debug', 'log', 'info', 'warn', 'error']).optional(), grep: piece('text') },
    ({ level, grep }) => ({ where: { level, text: grep } }),
  ),
  captureRow(
    'network',
    "Read the page's requests, with their headers and bodies.",
    {
      urlFilter: piece('URL'),
      method: piece('method'),
      statusCode: z.int().optional(),
      noBodies: z.boolean().optional().describe('Leave out headers and bodies.'),
      bodyMaxBytes: z.int().min(1).max(65_536).default(4096),
    },
    ({ urlFilter, method, statusCode, noBodies, bodyMaxBytes }) => ({
      where: { url: urlFilter, method, statusCode },
      bodyMaxBytes: noBodies ? 0 : bodyMaxBytes,
    }),
  ),
  captureRow(
    'state',
    "Read the page's local storage, session storage and cookies, as they are now.",
    { area: z.enum(['local', 'session', 'cookie']).optional(), key: piece('key') },
    ({ area, key }) => ({ where: { area, key } }),
  ),
  captureRow(
    'events',
    "Read the tab's navigations, dialogs, downloads and new tabs.",
    { type: piece('type') },
    ({ type }) => ({ where: { type } }),
  ),
];
