import { z } from 'zod';
import type { Deadline } from '../../../core/deadline.ts';
import { invalidArgument, messageOf, missingArgument, toFailure } from '../../../core/errors.ts';
import { isRecord, type JsonObject } from '../../../core/json.ts';
import { DELIVERY } from '../../model/attempt.ts';
import { partsOf, providerOf, type Target } from '../../model/target.ts';
import { actionPolicy, looseAction, parseStep } from '../../operations/intent/decision.ts';
import type { BrowserSession } from '../../targets/browsers.ts';
import { timeoutOf } from '../../targets/steps.ts';
import { OBSERVE_MS, type TargetHandle } from '../../targets/target-handle.ts';
import { handleOf } from '../../targets/targets.ts';
import { chooseTarget, targetChoice } from '../default-target.ts';
import { ACTS, perform } from '../screen/actions.ts';
import { clientOf } from '../screen/address.ts';
import { listTabs } from '../screen/tabs.ts';
import { listResult, performAll } from './action-list.ts';
import { imagesOf, takePicture } from './picture.ts';
import { type Context, define, GENERAL, inTurn } from './shared.ts';

const MAX_ACTIONS = 100;

type Action = z.output<typeof looseAction>;

const stepFor = (target: Target, action: Action, field: string, { caller }: Context) =>
  parseStep(
    action,
    { platform: target.platform, provider: providerOf(target), cwd: caller.cwd, mayEvaluate: true },
    field,
  );

/** For a target that `open` didn't open: the record begins with the screen as it is found. */
async function beginRecord(screen: TargetHandle, { current, deadline }: Context): Promise<void> {
  const { target } = screen;
  const intent = current?.intentOn(target);
  if (current && intent) current.intentId = intent.id;
  if (!current || intent) return;
  // A list leaves the changes since the last look for the first action to report.
  const query = { offset: 0, problems: false };
  const seen = await screen.observe(query, deadline.within(screen.readMs(OBSERVE_MS))).catch(() => undefined);
  const name = target.platform === 'web' ? (seen?.page.url ?? 'a web page') : partsOf(target).app;
  const begun = current.beginIntent(target, `Use ${name}`);
  if (seen) begun.saw(screen, seen);
}

async function isOnlyTab(browser: BrowserSession, targetId: string, deadline: Deadline): Promise<boolean> {
  const tabs = await listTabs(browser, deadline);
  return tabs.length === 1 && tabs[0]?.targetId === targetId;
}

/** Closes a further tab, or else the browser. An app on a phone and a page in the window are only let go of. */
async function close(screen: TargetHandle, context: Context): Promise<JsonObject> {
  const { target } = screen;
  const { browsers, current, deadline } = context;
  const browser = target.platform === 'web' ? browsers.find(target) : undefined;
  const isOwn = browser && !browser.facts.inWindow;
  const done = { action: 'close', ok: true, ...(isOwn ? DELIVERY.taken : DELIVERY.untouched) };
  const view = target.platform === 'web' ? target.targetId : 'main';
  if (isOwn && view !== 'main' && !(await isOnlyTab(browser, view, deadline))) {
    await browser.host.call('lifecycle', { operation: 'closeView', view }, deadline.within(OBSERVE_MS));
    return { ...done, tabClosed: true };
  }
  const intent = current?.intentOn(target);
  await intent?.finish(screen);
  if (isOwn) await browsers.close(browser);
  return { ...done, recordedAs: current?.intentId, recordings: intent?.log.recordings };
}

/** Once a tab has closed, the work goes on in the browser's first. */
async function firstTab(screen: TargetHandle, context: Context): Promise<TargetHandle> {
  const { target } = screen;
  if (target.platform !== 'web') return screen;
  const [first] = await listTabs(context.browsers.find(target), context.deadline);
  return first ? handleOf(context, { ...target, targetId: first.targetId }, clientOf(context)) : screen;
}

/** What was done stays done, so a picture that can't be taken is only a warning. */
const withPicture = (screen: TargetHandle, result: JsonObject, context: Context): Promise<JsonObject> =>
  takePicture(screen, result, context).then(
    (screenshot) => ({ ...result, screenshot }),
    (error) => ({ ...result, warnings: [{ code: 'no_screenshot', message: messageOf(error) }] }),
  );

type ListOptions = { timeoutMs?: number | undefined; screenshot?: boolean | undefined };

async function actOnList(target: Target, actions: Action[], { timeoutMs, screenshot }: ListOptions, context: Context) {
  const { current, deadline } = context;
  const closeAt = actions.findIndex(({ action }) => action === 'close');
  if (closeAt >= 0 && (closeAt < actions.length - 1 || Object.keys(actions[closeAt] ?? {}).length > 1))
    throw invalidArgument(`actions.${closeAt}`, 'close takes no arguments, and must be the last action.');
  if (closeAt >= 0 && screenshot) throw invalidArgument('screenshot', 'after close there is nothing to see.');
  const steps = actions.flatMap((it, at) => (at === closeAt ? [] : stepFor(target, it, `actions.${at}`, context)));
  let screen = handleOf(context, target, clientOf(context));
  if (steps.length > 0) await beginRecord(screen, context);
  const outcome = await performAll(screen, steps, timeoutMs, context);
  const { receipts, observations } = outcome;
  if (closeAt >= 0 && receipts.every(({ ok, tabClosed }) => ok && !tabClosed))
    receipts.push(await close(screen, context).catch((error) => ({ action: 'close', ...toFailure(error) })));
  const isReleased = receipts[closeAt]?.ok === true;
  if (current && receipts[0]?.error !== 'tab_not_found') current.target = isReleased ? undefined : target;
  if (receipts.some(({ tabClosed }) => tabClosed)) {
    screen = await firstTab(screen, context);
    if (current) current.target = screen.target;
    const seen = await screen.observe({ changes: true }, deadline.within(OBSERVE_MS)).catch(() => undefined);
    observations.splice(0, observations.length, ...(seen ? [seen] : []));
    if (seen) current?.intentOn(target)?.saw(screen, seen);
  }
  const result = listResult(screen, outcome, actions.length);
  return screenshot ? withPicture(screen, result, context) : result;
}

const [ofOne, ofMany] = [actionPolicy('action'), actionPolicy('actions')];

export const act = define({
  name: 'act',
  summary: 'Do actions on any target, in order and up to the first that fails, and give what changed.',
  details:
    "It takes an Intent's actions, and capabilities {action} gives the arguments of each. A web page also takes evaluate {script}, and the last of actions may be close. All are checked before the first runs. A list is recorded, and intent export gives it as a Script.",
  ...GENERAL,
  ...ACTS,
  alsoNeeds: ({ action, actions }) =>
    [action, actions].flat().some((it) => isRecord(it) && it.action === 'evaluate') ? 'app.test' : undefined,
  input: {
    target: targetChoice,
    actions: z.array(looseAction).min(1).max(MAX_ACTIONS).optional().describe('Each has one of the receipts.'),
    action: looseAction.optional().describe('In place of actions: one action, whose receipt is the result.'),
    screenshot: z.boolean().optional().describe('With actions: add a picture of the screen after them.'),
    timeoutMs: z.int().min(1).max(30_000).optional().describe('The most that each action may take.'),
  },
  policy: {
    reads: ['target.adb', ...ofOne.reads, ...ofMany.reads],
    writes: [...ofOne.writes, ...ofMany.writes],
    secret: [...ofOne.secret, ...ofMany.secret],
  },
  async handle({ target: given, action, actions, ...options }, context) {
    if (action && actions) throw invalidArgument('action', 'give action or actions, not both.');
    if (actions)
      return inTurn(context, async () => actOnList(await chooseTarget(given, context), actions, options, context));
    if (!action) throw missingArgument('actions');
    const { screenshot, timeoutMs } = options;
    if (screenshot) throw invalidArgument('screenshot', 'goes with actions, and not with action.');
    const target = await chooseTarget(given, context);
    const step = stepFor(target, action, 'action', context);
    const limitMs = (step.action === 'wait' && step.timeoutMs) || timeoutMs || timeoutOf(step.action, target.platform);
    return perform(handleOf(context, target, clientOf(context)), step, { timeoutMs: limitMs }, context);
  },
  attachments: imagesOf,
});
