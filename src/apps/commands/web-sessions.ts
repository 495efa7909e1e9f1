import { z } from 'zod';
import type { Call } from '../../command/call.ts';
import { type ArgsOf, commandsOf } from '../../command/command.ts';
import { invalidArgument } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import type { QuotaFolder } from '../../core/quota-folder.ts';
import { withSummary } from '../envelope/fit.ts';
import { pageUrl } from '../model/actions.ts';
import { OPENING_CONDITIONS, OPENING_POLICY } from '../model/conditions.ts';
import type { Lifecycle } from '../model/provider.ts';
import { record } from '../operations/evidence/operations.ts';
import type { BrowserSession, Browsers } from '../targets/browsers.ts';
import { prepareOpening } from '../targets/steps.ts';
import { OBSERVE_MS } from '../targets/target-handle.ts';
import { type AppFacts, INTERACTS, operationsOf, READS, timeoutMs } from './define.ts';
import { ACTS, perform } from './screen/actions.ts';
import { clientOf, sessionIds } from './screen/address.ts';
import { saveRecording, startRecording } from './screen/recording.ts';
import { LIST_MS, listTabs } from './screen/tabs.ts';

type Services = { browsers: Browsers; artifacts: QuotaFolder };
type Context = Call & Services;

const define = commandsOf<Services, AppFacts>();

export const START_MS = 30_000;

export const LAUNCH_OPTIONS = {
  headless: z.boolean().optional().describe('Default: only when there is no display.'),
  profile: z
    .string()
    .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'is a name of up to 64 letters, digits and . _ -, not a path')
    .optional()
    .describe('A name under which cookies and storage are kept for later. Without one, nothing is kept.'),
};

async function describe(browser: BrowserSession, { deadline }: Call) {
  const { sessionId, runtimeEpoch, host, facts } = browser;
  const tabs = await listTabs(browser, deadline);
  const status = host.lost ? { status: 'closed', reason: host.lost.code } : { status: 'open', hostPid: host.pid };
  return { sessionId, runtimeEpoch, targetId: 'main', ...tabs[0], ...status, ...facts, tabs };
}

export const listSessions = (context: Call & Pick<Services, 'browsers'>) =>
  Promise.all(context.browsers.live.map((it) => describe(it, context)));

/** A new tab's first observation, from which the changes of its first action are counted. */
async function observeNewTab(
  { session, targetId }: { session: BrowserSession; targetId: string },
  { url, timeoutMs }: { url?: string | undefined; timeoutMs: number },
  context: Context,
): Promise<JsonObject> {
  const ids = { sessionId: session.sessionId, runtimeEpoch: session.runtimeEpoch, targetId };
  const tab = context.browsers.handle(ids, clientOf(context).env);
  const head = { ...ids, target: tab.target };
  if (url !== undefined) return perform(tab, { action: 'navigate', url }, { timeoutMs }, context, head);
  const observation = await tab.observe({}, context.deadline.within(OBSERVE_MS)).catch(() => undefined);
  return observation ? withSummary(head, observation) : head;
}

function askHost(ids: ArgsOf<typeof sessionIds>, request: Lifecycle, { browsers, deadline }: Context, ms = OBSERVE_MS) {
  return browsers.find(ids).host.call('lifecycle', request, deadline.within(ms));
}

/** A command that takes only a browser's ids. */
const onBrowser = (
  name: string,
  summary: string,
  facts: typeof READS | typeof INTERACTS,
  handle: (ids: ArgsOf<typeof sessionIds>, context: Context) => Promise<object>,
) => define({ name, summary, platform: 'web', ...facts, input: sessionIds, policy: {}, handle });

const open = define({
  name: 'web-open',
  summary: 'Open a URL in a new browser, and give its ids and first observation.',
  details: 'The browser stays until web-close. If the page fails to load, no browser is left.',
  platform: 'web',
  ...ACTS,
  startsProcess: true,
  input: {
    url: pageUrl,
    ...LAUNCH_OPTIONS,
    ...OPENING_CONDITIONS,
    record: record.describe('Record a video, which web-close gives.'),
    timeoutMs: timeoutMs(START_MS),
  },
  policy: OPENING_POLICY,
  async handle(args, context) {
    const { browsers, deadline } = context;
    const steps = prepareOpening(args, context.caller.cwd);
    const { env } = clientOf(context);
    const started = await browsers.launch(args, env, deadline.within(START_MS));
    if (args.record) await startRecording(started, context);
    const tab = browsers.handle({ sessionId: started.session.sessionId, targetId: started.targetId }, env);
    const reply = (await tab.prepare(steps, deadline)) ?? (await observeNewTab(started, args, context));
    const secret = args.credentials && true;
    if (reply.ok) return { ...reply, secret };
    await browsers.close(started.session);
    return { ok: false, error: reply.error, message: reply.message, dispatched: reply.dispatched, secret };
  },
});

const connect = define({
  name: 'web-connect',
  summary: 'Join a running browser by its DevTools address.',
  details: 'web-close then only lets go of it.',
  platform: 'web',
  ...ACTS,
  startsProcess: true,
  input: {
    cdpUrl: z.url({ protocol: /^(http|ws)s?$/, error: 'must be like http://127.0.0.1:9222, or a ws:// URL' }),
    timeoutMs: timeoutMs(10_000),
  },
  policy: {},
  async handle({ cdpUrl, timeoutMs }, context) {
    const started = await context.browsers.connect(cdpUrl, clientOf(context).env, context.deadline.within(timeoutMs));
    return observeNewTab(started, { timeoutMs }, context);
  },
});

const sessions = define({
  name: 'web-sessions',
  summary: 'List the open browsers and their tabs.',
  platform: 'web',
  ...READS,
  policy: {},
  handle: async (_, context) => ({ sessions: await listSessions(context) }),
});

const status = onBrowser('web-status', 'Say whether a browser is open, and if not, why.', READS, (ids, context) =>
  describe(context.browsers.find(ids), context),
);

const onTab = (name: string, summary: string, operation: 'showView' | 'closeView') =>
  onBrowser(name, summary, INTERACTS, (ids, context) => askHost(ids, { operation, view: ids.targetId }, context));

const tabs = operationsOf(
  {
    name: 'web-tabs',
    summary: "List, open, show or close a browser's tabs.",
    details: 'Every command takes its tab as targetId, and works on one that is not in front.',
    platform: 'web',
  },
  [
    onBrowser('list', 'List them.', READS, (ids, context) => askHost(ids, { operation: 'list' }, context, LIST_MS)),
    define({
      name: 'open',
      summary: "Open one, which shares the browser's cookies.",
      ...INTERACTS,
      input: { ...sessionIds, url: pageUrl.optional(), timeoutMs: timeoutMs(START_MS) },
      policy: {},
      async handle(args, context) {
        const { targetId } = await askHost(args, { operation: 'openView' }, context);
        return observeNewTab({ session: context.browsers.find(args), targetId: String(targetId) }, args, context);
      },
    }),
    onTab('show', 'Bring targetId to the front, for the person.', 'showView'),
    onTab('close', 'Close targetId.', 'closeView'),
  ],
);

const close = onBrowser('web-close', 'End a browser, whatever state it is in.', INTERACTS, async (ids, context) => {
  const session = context.browsers.find(ids);
  const recording = await saveRecording(session, context);
  await context.browsers.close(session);
  return { sessionId: ids.sessionId, status: 'closed', recording };
});

export const webSessionCommands = [open, connect, sessions, status, ...tabs, close];

const area = z.enum(['local', 'session', 'cookie']);
const key = z.string().min(1).max(2000);

type StorageChange = Pick<Extract<Lifecycle, { operation: 'store' }>, 'area' | 'key' | 'value'>;

const STORES = {
  permission: 'app.lifecycle',
  policy: {},
  async handle({ area, key, value, ...ids }: ArgsOf<typeof sessionIds> & StorageChange, context: Context) {
    if (area === 'cookie' && /[;\p{Cc}]/u.test(`${key}${value}`))
      throw invalidArgument('value', "a cookie can't hold ; or control characters.");
    await askHost(ids, { operation: 'store', view: ids.targetId, area, key, value }, context);
    return { dispatched: true, ambiguous: false };
  },
} as const;

export const webStorageCommands = operationsOf(
  {
    name: 'web-storage',
    summary: "Change the page's local storage, session storage or cookies. web-state reads them.",
    platform: 'web',
  },
  [
    define({
      name: 'set',
      summary: 'Set one key.',
      input: { ...sessionIds, area, key, value: z.string().max(1_000_000) },
      ...STORES,
    }),
    define({ name: 'remove', summary: 'Remove one key.', input: { ...sessionIds, area, key }, ...STORES }),
    define({
      name: 'clear',
      summary: 'Empty one area, or all that the site has stored.',
      input: { ...sessionIds, area: z.enum([...area.options, 'all']).default('all') },
      ...STORES,
    }),
  ],
);
