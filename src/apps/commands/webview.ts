import { z } from 'zod';
import { TillerError } from '../../core/errors.ts';
import { ACTIONS } from '../model/actions.ts';
import { selector } from '../model/selector-schema.ts';
import { expectedTarget, pageAction, perform, scrollPage, stepCommand } from './screen/actions.ts';
import { screenCommand, webView } from './screen/address.ts';
import { readTask } from './screen/device.ts';
import { readDom, wait } from './screen/reads.ts';

const SCRIPT_MS = 10_000;

const pageCommands = [
  readDom(webView, 'h5-dom', "Give a WebView's text, and its controls with their attributes."),
  pageAction(webView, 'h5-click', 'Click one element in a WebView.', 'tap'),
  stepCommand(webView, {
    name: 'h5-input',
    summary: "Replace a field's text in a WebView, and read it back.",
    input: { selector, text: ACTIONS.inputText.value, expectedTarget },
    policy: { secret: ['text'] },
    step: ({ selector, text }) => ({ action: 'inputText', selector, value: text }),
  }),
  wait(webView, 'h5-wait', 'Wait until an element or a text in a WebView is there, enabled or gone.'),
  scrollPage(webView, 'h5-scroll'),
  pageAction(webView, 'h5-eval', 'Run JavaScript in a WebView, and give its value.', 'evaluate'),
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

const NAMES = { network: 'requests', logs: 'console', events: 'events', state: 'state' };

/** What a page says in the next moments. */
const listen = (name: string, summary: string, ...streams: (keyof typeof NAMES)[]) =>
  screenCommand(webView, {
    name,
    summary,
    permission: 'capture.read',
    effect: 'reads',
    stream: streams[0],
    input: LISTENING,
    policy: {},
    async handle(page, args, context) {
      const { script, maxEvents: limit, urlFilter } = args;
      const { deadline, operator } = context;
      // Reading a stream gives a Script no right to run code in the page.
      const refusal = 'A Script runs JavaScript with h5-eval, which needs app.test.';
      if (script !== undefined && operator) throw new TillerError('command_not_in_default_allowlist', refusal);
      const marks = await Promise.all(streams.map((stream) => page.capture({ stream, limit: 1 }, deadline)));
      const ran = script ? await perform(page, { action: 'evaluate', script }, { timeoutMs: SCRIPT_MS }, context) : {};
      if (ran.ok === false) return ran;
      await deadline.sleep(args.durationMs);
      const bodyMaxBytes = args.includeResponseBody ? args.bodyMaxBytes : 0;
      const reads = marks.map(({ stream, watermarkCursor: after }) => {
        const where = stream === 'network' ? { url: urlFilter } : {};
        return page.capture({ stream, after, limit, bodyMaxBytes, where }, deadline);
      });
      const pages = await Promise.all(reads);
      return {
        ...Object.fromEntries(pages.map(({ stream, items }) => [NAMES[stream], items])),
        counts: Object.fromEntries(pages.map(({ stream, items }) => [NAMES[stream], items.length])),
        truncated: pages.some(({ gap, hasMore }) => gap || hasMore),
        scriptResult: ran.result,
      };
    },
  });

export const webViewCommands = [
  ...pageCommands,
  ...pageCommands.map((it) => ({ ...it, name: `flutter-${it.name}`, summary: `The same as ${it.name}.` })),
  readTask(webView, 'webview-pages', "List an app's WebViews. The app must have WebView debugging on.", 'webViews'),
  listen(
    'webview-network',
    "Listen to a WebView's requests, console and navigations for a while.",
    'network',
    'logs',
    'events',
  ),
  listen('webview-console', "Listen to a WebView's console for a while.", 'logs'),
];
