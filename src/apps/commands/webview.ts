import { z } from 'zod';
import { TillerError } from '../../core/errors.ts';
import { ACTIONS } from '../model/actions.ts';
import type { CaptureStream } from '../model/provider.ts';
import { selector } from '../model/selector-schema.ts';
import { unused } from '../model/target.ts';
import { webView } from './device-address.ts';
import { READS, taskRow } from './device-rows.ts';
import { domRow, waitRow } from './reads.ts';
import { actionRow, commandsIn, expectedTarget, perform, type Row, row, stepRow } from './rows.ts';
import { pageScrollRow } from './web.ts';

const SCRIPT_MS = 10_000;

const input = stepRow(
  webView,
  { selector, text: ACTIONS.inputText.value, expectedTarget },
  ({ selector, text }) => ({ action: 'inputText', selector, value: text }),
  { typedIn: ['text'] },
);

const PAGE_ROWS: [name: string, summary: string, row: Row][] = [
  ['h5-dom', "Give a WebView's text, and its controls with their attributes.", domRow(webView)],
  ['h5-click', 'Click one element in a WebView.', actionRow(webView, 'tap')],
  ['h5-input', "Replace a field's text in a WebView, and read it back.", input],
  ['h5-wait', 'Wait until an element or a text in a WebView is there, enabled or gone.', waitRow(webView)],
  ['h5-scroll', 'Bring an element into view, or scroll by a distance.', pageScrollRow(webView)],
  ['h5-eval', 'Run JavaScript in a WebView, and give its value.', actionRow(webView, 'evaluate')],
];

const LISTENING = {
  durationMs: z.int().min(0).max(30_000).default(3000),
  script: ACTIONS.evaluate.script
    .optional()
    .describe('JavaScript to run once it is listening. Not for Scripts, which have h5-eval.'),
  maxEvents: z.int().min(1).max(1000).default(200),
  urlFilter: z.string().min(1).max(500).optional(),
  includeResponseBody: z.boolean().optional(),
  bodyMaxBytes: z.int().min(1).max(65_536).default(65_536),
};

const NAMES = { network: 'requests', logs: 'console', events: 'events' } as const;

/** What a page says in the next moments. */
const listenRow = (streams: (keyof typeof NAMES & CaptureStream)[]) =>
  row(webView, { permission: 'capture.read', stream: streams[0] }, LISTENING, async (place, args, context) => {
    const { script, maxEvents: limit, urlFilter } = args;
    const { deadline, operator } = context;
    // Reading a stream gives a Script no right to run code in the page.
    if (script !== undefined && operator)
      throw new TillerError(
        'command_not_in_default_allowlist',
        'A Script runs JavaScript with h5-eval, which needs app.test.',
      );
    const marks = await Promise.all(streams.map((stream) => place.capture({ stream, limit: 1 }, deadline)));
    const ran =
      script === undefined
        ? undefined
        : await perform(place, { action: 'evaluate', script }, { timeoutMs: SCRIPT_MS }, context);
    if (ran?.ok === false) return ran;
    await deadline.sleep(args.durationMs);
    const bodyMaxBytes = args.includeResponseBody ? args.bodyMaxBytes : 0;
    const pages = await Promise.all(
      marks.map(({ stream, watermarkCursor: after }) =>
        place.capture(
          { stream, after, limit, bodyMaxBytes, where: stream === 'network' ? { url: urlFilter } : {} },
          deadline,
        ),
      ),
    );
    const lists = streams.map((stream, index) => [NAMES[stream], pages[index]?.items ?? []] as const);
    return {
      ...Object.fromEntries(lists),
      counts: Object.fromEntries(lists.map(([name, items]) => [name, items.length])),
      truncated: pages.some(({ gap, hasMore }) => gap || hasMore),
      scriptResult: ran?.result,
    };
  });

export const webViews = commandsIn('webview', [
  ...PAGE_ROWS,
  ...PAGE_ROWS.map(([name, , same]): [string, string, Row] => [`flutter-${name}`, `The same as ${name}.`, same]),
  [
    'webview-pages',
    "List an app's WebViews. The app must have WebView debugging on.",
    taskRow(webView, READS, { keepForward: unused(z.boolean()) }, () => ({ operation: 'webViews' })),
  ],
  [
    'webview-network',
    "Listen to a WebView's requests, console and navigations for a while.",
    listenRow(['network', 'logs', 'events']),
  ],
  ['webview-console', "Listen to a WebView's console for a while.", listenRow(['logs'])],
]);
