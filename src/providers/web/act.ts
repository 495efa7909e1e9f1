import type { AppAction } from '../../apps/model/actions.ts';
import type { ActionOutcome, ActRequest } from '../../apps/model/provider.ts';
import { untouched } from '../../apps/model/refusals.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError, toFailure } from '../../core/errors.ts';
import { Attempt } from './attempt.ts';
import type { ConfinedFiles } from './confined-files.ts';
import type { Downloads } from './downloads.ts';
import { download, upload } from './files.ts';
import { inputText, pressKey, select } from './keyboard.ts';
import { answerDialog, evaluate, navigate, traverse } from './navigation.ts';
import { drag, hover, scrollBy, scrollTo, tap } from './pointer.ts';
import { settle } from './settle.ts';
import { type BrowserTab, DialogOpen } from './tab.ts';
import type { BrowserTabs } from './tabs.ts';

/** These work whatever state the page is in. */
const WAYS_OUT = ['navigate', 'back', 'forward', 'reload', 'dialog'];

/** These are done once their input has gone in, and a dialog or a closed tab is then their effect. */
const DONE_ON_INPUT = [...WAYS_OUT, 'tap', 'pressKey', 'inputText', 'select', 'drag', 'evaluate'];

export interface ActionContext {
  tabs: BrowserTabs;
  downloads: Downloads;
  confined: ConfinedFiles | undefined;
}

async function perform(attempt: Attempt, action: AppAction, { downloads, confined }: ActionContext): Promise<void> {
  switch (action.action) {
    case 'tap':
      return tap(attempt, action);
    case 'hover':
      return hover(attempt, action);
    case 'drag':
      return drag(attempt, action);
    case 'scroll':
      return scrollTo(attempt, action);
    case 'scrollBy':
      return scrollBy(attempt, action);
    case 'inputText':
      return inputText(attempt, action);
    case 'pressKey':
      return pressKey(attempt, action);
    case 'select':
      return select(attempt, action);
    case 'upload':
      return upload(attempt, action, confined);
    case 'download':
      return download(attempt, action, downloads);
    case 'dialog':
      return answerDialog(attempt, action);
    case 'navigate':
      if (confined) await attempt.deadline.race(confined.pages.offer(action.url));
      return navigate(attempt, action);
    case 'back':
    case 'forward':
    case 'reload':
      return traverse(attempt, action);
    case 'evaluate':
      return evaluate(attempt, action);
    default:
      throw untouched('unsupported_action', 'A web page takes no such action.');
  }
}

export async function act(
  tab: BrowserTab,
  request: ActRequest,
  services: ActionContext,
  deadline: Deadline,
): Promise<ActionOutcome> {
  const { tabs, downloads } = services;
  const attempt = new Attempt(tab, request, deadline);
  const name = request.action.action;
  const before = { tabs: new Set(tabs.all), downloads: downloads.all.length };
  const isEffect = (error: unknown) =>
    attempt.stage !== 'untouched' &&
    (error instanceof DialogOpen || (error instanceof TillerError && error.code === 'target_closed'));
  try {
    if (!WAYS_OUT.includes(name)) {
      deadline.step('waiting for the page to arrive');
      await tab.until(() => !tab.navigating, deadline);
      tab.assertUsable();
    }
    if (name !== 'navigate') attempt.assertSamePage();
    await perform(attempt, request.action, services)
      .catch((error) => (isEffect(error) && DONE_ON_INPUT.includes(name) ? undefined : Promise.reject(error)))
      .finally(() => void attempt.disarm());
    attempt.stage = 'taken';
    const unsettled = await settle(tab, attempt.document, deadline);
    if (!tab.navigating)
      await attempt.readBack?.().catch((error) => (isEffect(error) ? undefined : Promise.reject(error)));

    const openedTabs = tabs.all.filter((other) => !before.tabs.has(other)).map(({ id }) => id);
    const begun = name === 'download' ? [] : downloads.all.slice(before.downloads);
    const warnings = [...attempt.warnings, ...(unsettled ? [unsettled] : [])];
    return {
      ...attempt.outcome,
      settled: !unsettled,
      warnings: warnings.length > 0 ? warnings : undefined,
      result: {
        ...attempt.outcome.result,
        ...(openedTabs.length > 0 && { openedTabs }),
        ...(begun.length > 0 && { downloads: begun.slice(0, 5) }),
        ...(!tabs.all.includes(tab) && { tabClosed: true }),
      },
    };
  } catch (error) {
    if (!(error instanceof TillerError)) console.error(error);
    const { ok: _, error: code, message, ...details } = toFailure(error);
    const ambiguous = attempt.stage === 'sent' && !isEffect(error);
    const caution = ambiguous
      ? ' The input was sent and may have taken effect: observe, and do not simply repeat it.'
      : '';
    const { secret } = attempt.outcome;
    throw new TillerError(code, message + caution, {
      ...details,
      dispatched: attempt.stage !== 'untouched',
      ambiguous,
      secret,
    });
  }
}
