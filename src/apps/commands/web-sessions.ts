import { z } from 'zod';
import { currentEnvironment } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { JsonObject } from '../../core/json.ts';
import { withSummary } from '../envelope/fit.ts';
import { pageUrl } from '../model/actions.ts';
import type { BrowserSession } from '../targets/browsers.ts';
import { OBSERVE_MS } from '../targets/target-handle.ts';
import { type AppCommand, type AppContext, operation } from './define.ts';
import { perform, timeoutMs } from './rows.ts';
import { session, WEB } from './web-address.ts';

const START_MS = 30_000;
const LIST_MS = 3000;

function idsOf({ sessionId, runtimeEpoch }: BrowserSession, targetId: string) {
  return { sessionId, runtimeEpoch, targetId };
}

async function describe(browser: BrowserSession, deadline: Deadline) {
  const { host, facts } = browser;
  const listed = await host.call('lifecycle', { operation: 'list' }, deadline.within(LIST_MS)).catch(() => undefined);
  const tabs = z
    .array(z.object({ targetId: z.string(), url: z.string(), title: z.string() }))
    .parse(listed?.tabs ?? []);
  const status = host.lost ? { status: 'closed', reason: host.lost.code } : { status: 'open', hostPid: host.pid };
  return {
    ...idsOf(browser, tabs[0]?.targetId ?? 'main'),
    url: tabs[0]?.url,
    title: tabs[0]?.title,
    ...status,
    ...facts,
    tabs,
  };
}

export const listSessions = ({ apps, deadline }: AppContext) =>
  Promise.all(apps.browsers.live.map((browser) => describe(browser, deadline)));

/** A new tab's first look. It is where the changes of its first action are counted from. */
async function arrive(
  browser: BrowserSession,
  targetId: string,
  url: string | undefined,
  limitMs: number,
  context: AppContext,
): Promise<JsonObject> {
  const ids = idsOf(browser, targetId);
  const place = context.apps.browsers.handle(ids);
  const head = { ...ids, target: place.target };
  if (url !== undefined) return perform(place, { action: 'navigate', url }, { timeoutMs: limitMs }, context, head);
  const observation = await place.observe({}, context.deadline.within(OBSERVE_MS)).catch(() => undefined);
  return observation ? withSummary('', head, observation) : head;
}

const open: AppCommand = {
  ...WEB,
  name: 'web-open',
  summary: 'Open a URL in a new browser, and give its ids and first observation.',
  details: 'The browser stays until web-close. If the page fails to load, no browser is left.',
  stream: 'tree',
  operations: {
    '': operation({
      mutation: true,
      permission: 'app.interact',
      startsProcess: true,
      input: {
        url: pageUrl,
        headless: z.boolean().optional().describe('Default: only when there is no display.'),
        viewport: z
          .strictObject({ width: z.int().min(100).max(7680), height: z.int().min(100).max(7680) })
          .default({ width: 1280, height: 720 }),
        profile: z
          .string()
          .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'is a name of up to 64 letters, digits and . _ -, not a path')
          .optional()
          .describe('A name under which cookies and storage are kept for later. Without one, nothing is kept.'),
        timeoutMs: timeoutMs(START_MS),
      },
      async handle(args, context) {
        const { apps, caller, deadline } = context;
        const started = await apps.browsers.launch(args, caller.env ?? currentEnvironment(), deadline.within(START_MS));
        const reply = await arrive(started.session, started.targetId, args.url, args.timeoutMs, context);
        if (reply.ok) return reply;
        await apps.browsers.close(started.session);
        return { ok: false, error: reply.error, message: reply.message, dispatched: reply.dispatched };
      },
    }),
  },
};

const connect: AppCommand = {
  ...WEB,
  name: 'web-connect',
  summary: 'Join a running browser by its DevTools address.',
  details: 'web-close then only lets go of it.',
  stream: 'tree',
  operations: {
    '': operation({
      mutation: true,
      permission: 'app.interact',
      startsProcess: true,
      input: {
        cdpUrl: z.url({ protocol: /^(http|ws)s?$/, error: 'must be like http://127.0.0.1:9222, or a ws:// URL' }),
        timeoutMs: timeoutMs(10_000),
      },
      async handle({ cdpUrl, timeoutMs }, context) {
        const { apps, caller, deadline } = context;
        const started = await apps.browsers.connect(
          cdpUrl,
          caller.env ?? currentEnvironment(),
          deadline.within(timeoutMs),
        );
        return arrive(started.session, started.targetId, undefined, timeoutMs, context);
      },
    }),
  },
};

const sessions: AppCommand = {
  ...WEB,
  name: 'web-sessions',
  summary: 'List the open browsers and their tabs.',
  operations: {
    '': operation({
      permission: 'app.read',
      input: {},
      handle: async (_, context) => ({ sessions: await listSessions(context) }),
    }),
  },
};

const status: AppCommand = {
  ...WEB,
  name: 'web-status',
  summary: 'Say whether a browser is open, and if not, why.',
  operations: {
    '': operation({
      permission: 'app.read',
      input: session.ids,
      handle: (args, { apps, deadline }) => describe(apps.browsers.find(args), deadline),
    }),
  },
};

const onTab = (verb: 'showView' | 'closeView', summary: string) =>
  operation({
    summary,
    mutation: true,
    permission: 'app.interact',
    input: session.ids,
    handle: (args, { apps, deadline }) =>
      apps.browsers
        .find(args)
        .host.call('lifecycle', { operation: verb, view: args.targetId }, deadline.within(OBSERVE_MS)),
  });

const tabs: AppCommand = {
  ...WEB,
  name: 'web-tabs',
  summary: "List, open, show or close a browser's tabs.",
  details: 'Every command takes its tab as targetId, and works on one that is not in front.',
  operations: {
    list: operation({
      summary: 'List them.',
      permission: 'app.read',
      input: session.ids,
      handle: (args, { apps, deadline }) =>
        apps.browsers.find(args).host.call('lifecycle', { operation: 'list' }, deadline.within(LIST_MS)),
    }),
    open: operation({
      summary: "Open one, which shares the browser's cookies.",
      mutation: true,
      permission: 'app.interact',
      input: { ...session.ids, url: pageUrl.optional(), timeoutMs: timeoutMs(START_MS) },
      async handle(args, context) {
        const browser = context.apps.browsers.find(args);
        const { targetId } = await browser.host.call(
          'lifecycle',
          { operation: 'openView' },
          context.deadline.within(OBSERVE_MS),
        );
        return arrive(browser, String(targetId), args.url, args.timeoutMs, context);
      },
    }),
    show: onTab('showView', 'Bring targetId to the front, for the person.'),
    close: onTab('closeView', 'Close targetId.'),
  },
};

const close: AppCommand = {
  ...WEB,
  name: 'web-close',
  summary: 'End a browser, whatever state it is in.',
  operations: {
    '': operation({
      permission: 'app.interact',
      mutation: true,
      input: session.ids,
      async handle(args, { apps }) {
        await apps.browsers.close(apps.browsers.find(args));
        return { sessionId: args.sessionId, status: 'closed' };
      },
    }),
  },
};

export const webSessions = [open, connect, sessions, status, tabs, close];
