import { z } from 'zod';
import type { ArgsOf } from '../../../command/command.ts';
import { hasCode, invalidArgument, missingArgument, toFailure, toTillerError } from '../../../core/errors.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import { SEEN, withSummary } from '../../envelope/fit.ts';
import { type ActionStep, CONDITION, pageUrl } from '../../model/actions.ts';
import { EMULATE, type Emulated, OPENING_CONDITIONS, OPENING_POLICY } from '../../model/conditions.ts';
import type { Observation } from '../../model/provider.ts';
import { appId, iosIds, partsOf } from '../../model/target.ts';
import { record } from '../../operations/evidence/operations.ts';
import { VideoRecorder } from '../../operations/evidence/video-recorder.ts';
import { parseStep } from '../../operations/intent/decision.ts';
import type { BrowserSession } from '../../targets/browsers.ts';
import { prepareOpening } from '../../targets/steps.ts';
import { DEVICE_READ_MS } from '../../targets/target-handle.ts';
import { watch } from '../../targets/wait.ts';
import { listDevices } from '../devices.ts';
import { ACTS, newActionId } from '../screen/actions.ts';
import { androidHandle, clientOf, iosHandle } from '../screen/address.ts';
import { askForTabs } from '../screen/tabs.ts';
import { LAUNCH_OPTIONS, START_MS } from '../web-sessions.ts';
import { performAll } from './action-list.ts';
import { type Context, define, GENERAL, inTurn, lookAt } from './shared.ts';

/** How long an app that was launched is given to come to the front. */
const ARRIVAL_MS = 5000;

/** The most that still leaves a slow load its share of the call's time. */
const START_WAIT_MS = 20_000;

/** A simulator's, a newer iPhone's and an older one's. */
const UDID = /^([\dA-F]{8}(-[\dA-F]{4}){3}-[\dA-F]{12}|[\dA-F]{8}-[\dA-F]{16}|[\da-f]{40})$/;

const OF_A_PAGE = {
  ...LAUNCH_OPTIONS,
  viewport: EMULATE.viewport,
  emulate: z
    .union([z.string().max(100), z.strictObject(EMULATE)])
    .optional()
    .describe("As the action emulate, or only a device's name."),
  mock: OPENING_CONDITIONS.mock,
  block: OPENING_CONDITIONS.block,
  credentials: OPENING_CONDITIONS.credentials,
  record,
  waitFor: CONDITION.targetText.describe('Text to wait for, in an app that is slow to start.'),
  fresh: z.boolean().optional().describe('Start a new browser, and a new record, in place of your last.'),
};

const OF_AN_APP = {
  app: appId.optional().describe('In place of url: the package or bundle id of an app, which is launched.'),
  provider: iosIds.provider,
  wdaUrl: iosIds.wdaUrl.describe('For iOS: where WebDriverAgent listens.'),
};

const INPUT = {
  url: pageUrl.optional(),
  device: iosIds.deviceId
    .optional()
    .describe('With app: an Android serial or an iOS UDID, by default the only one. With url: a device to emulate.'),
  ...OF_AN_APP,
  ...OF_A_PAGE,
};

type Args = ArgsOf<typeof INPUT>;

const suits = ({ host, facts }: BrowserSession, { fresh, profile = facts.profile, headless = facts.headless }: Args) =>
  !fresh && !host.lost && facts.profile === profile && facts.headless === headless;

const emulatedBy = ({ device, viewport, emulate }: Args): Emulated => ({
  ...{ device, viewport },
  ...(typeof emulate === 'string' ? { device: emulate } : emulate),
});

/** Starts a browser in place of the caller's last, which outlives a refusal unless it is itself in the way. */
async function launch(args: Args, context: Context) {
  const { browsers, current, currentTargets, deadline } = context;
  const last = current?.browser;
  const { headless, profile } = args;
  const choices = { headless, profile, ...emulatedBy(args) };
  const start = () => browsers.launch(choices, clientOf(context).env, deadline.within(START_MS));
  const { session } = await start().catch(async (error) => {
    const isInTheWay = ({ facts }: BrowserSession) =>
      hasCode(error, 'too_many_sessions') || (hasCode(error, 'profile_in_use') && facts.profile === profile);
    if (last && !last.host.lost && isInTheWay(last)) await browsers.close(last);
    else if (!(await currentTargets.closeAbandoned(isInTheWay))) throw error;
    return start();
  });
  if (current) current.browser = session;
  if (last) await browsers.close(last);
  return session;
}

/** The actions that put the options in force and load the page. They are recorded as any others. */
function stepsFor(url: string, args: Args, isNewBrowser: boolean, cwd: string): ActionStep[] {
  const { mock, block, credentials, waitFor } = args;
  const { viewport, ...emulated } = emulatedBy(args);
  // A new browser has started with this size.
  const size = isNewBrowser && !emulated.device ? undefined : viewport;
  const conditions = Object.entries({ viewport: size, ...emulated }).filter(([, value]) => value !== undefined);
  const emulate = { action: 'emulate', ...Object.fromEntries(conditions) };
  return [
    ...(conditions.length > 0 ? [parseStep(emulate, { platform: 'web', provider: 'h5', cwd }, 'emulate')] : []),
    ...prepareOpening({ url, mock, block, credentials }, cwd),
    { action: 'navigate', url },
    ...(waitFor ? [{ action: 'wait', targetText: waitFor, timeoutMs: START_WAIT_MS } as const] : []),
  ];
}

/** Whatever the tab showed before, its reader is given the whole screen. */
const asScreen = (result: JsonObject, seen: Observation) => ({
  ...withSummary(result, seen),
  [SEEN]: { observations: [seen] },
});

/** Empty for a browser that has gone. One that is only slow holds the caller's work, and is never given up unasked. */
const tabsOf = (browser: BrowserSession, { deadline }: Context) =>
  askForTabs(browser, deadline.within(START_MS)).catch((error) => {
    if (browser.host.isEnding) return [];
    const failure = toTillerError(error);
    throw failure.with({}, `${failure.message} Your browser was kept. Try again, or replace it with fresh:true.`);
  });

async function openPage(url: string, args: Args, context: Context): Promise<JsonObject> {
  const { browsers, current, caller } = context;
  const kept = current?.browser && suits(current.browser, args) ? current.browser : undefined;
  const tabs = kept ? await tabsOf(kept, context) : [];
  const isNew = !kept || tabs.length === 0;
  const steps = stepsFor(url, args, isNew, caller.cwd);
  const browser = isNew ? await launch(args, context) : kept;
  const ids = { sessionId: browser.sessionId, targetId: tabs[0]?.targetId ?? 'main' };
  const screen = browsers.handle(ids, clientOf(context).env);
  if (current) {
    current.target = screen.target;
    // What was done on one site may be what the next page there rests on, as a login is.
    const { origin } = new URL(url);
    const intent = current.intentOn(screen.target);
    if (intent?.leadsTo(origin)) current.intentId = intent.id;
    else current.beginIntent(screen.target, `Use ${url.slice(0, 200)}`, origin);
    const log = current.intentOn(screen.target)?.log;
    if (log && args.record) log.video ??= new VideoRecorder(log, browsers);
  }
  const { receipts, observations } = await performAll(screen, steps, undefined, context);
  const { action, ...last } = receipts.at(-1) ?? {};
  const [result, seen] = [{ ...last, target: screen.target }, observations.at(-1)];
  // A page that lacks the awaited text is open all the same, and its screen may say why.
  if (last.ok || action === 'wait') return seen ? asScreen(result, seen) : result;
  // A Script is given no target to close.
  if (!current) await browsers.close(browser);
  return last;
}

async function appOn(app: string, { device, provider, wdaUrl }: Args, context: Context) {
  if (!wdaUrl && !UDID.test(device ?? ''))
    return androidHandle({ serial: device, packageName: app, provider }, context);
  if (!wdaUrl) throw missingArgument('wdaUrl');
  const running = device ? [] : (await listDevices('ios', context)).filter((it) => 'ready' in it && it.ready);
  const deviceId = device ?? (running.length === 1 ? String(running[0]?.deviceId) : undefined);
  if (deviceId === undefined) throw missingArgument('device', running[0] && running.map((it) => it.deviceId));
  return iosHandle({ deviceId, bundleId: app, provider, wdaUrl }, context);
}

async function openApp(app: string, args: Args, context: Context): Promise<JsonObject> {
  const { current, deadline, actionId = newActionId() } = context;
  const screen = await appOn(app, args, context);
  const { target } = screen;
  const launched = await screen.change({ operation: 'launch' }, actionId, deadline.within(DEVICE_READ_MS));
  if (current) {
    current.target = target;
    const intent = current.intentOn(target) ?? current.beginIntent(target, `Use ${partsOf(target).app}`);
    current.intentId = intent.id;
    intent.launched(screen, actionId);
  }
  const hasArrived = (seen: Observation) => seen.foreground?.status !== 'mismatch';
  await watch(screen, { offset: 0, limit: 1 }, hasArrived, deadline.within(ARRIVAL_MS)).catch(() => {});
  const delivery = { actionId, ...pick(launched, ['dispatched', 'ambiguous', 'warnings']) };
  return lookAt(screen, {}, context).then(
    (result) => ({ ...result, ...delivery }),
    (error) => ({ ...toFailure(error), ...delivery, target }),
  );
}

export const open = define({
  name: 'open',
  summary: 'Open a URL or launch a phone app, make it your current target, and give its screen.',
  details:
    'A second call uses the same browser, with its cookies and conditions, unless it asks for another profile or a fresh one. A Script gets a new browser each time.',
  ...GENERAL,
  ...ACTS,
  input: INPUT,
  policy: OPENING_POLICY,
  handle(args, context) {
    const { url, app } = args;
    const stray = Object.keys(pick(args, Object.keys(url ? OF_AN_APP : OF_A_PAGE)))[0];
    if (stray && (url ?? app)) throw invalidArgument(stray, `does not go with ${url ? 'url' : 'app'}.`);
    if (url !== undefined) return inTurn(context, () => openPage(url, args, context));
    if (app !== undefined) return inTurn(context, () => openApp(app, args, context));
    throw missingArgument(args.device === undefined ? 'url' : 'app');
  },
});
