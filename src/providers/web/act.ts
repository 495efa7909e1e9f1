import type { ActionName, ActionOf, AppAction } from '../../apps/model/actions.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { download, upload } from './files.ts';
import { inputText, pressKey, select } from './keyboard.ts';
import { answerDialog, evaluate, navigate, traverse } from './navigation.ts';
import { drag, hover, scrollBy, scrollTo, tap } from './pointer.ts';
import { settle } from './settle.ts';
import type { TabAction } from './tab-action.ts';

/** These work whatever state the page is in. */
const RECOVERIES = ['navigate', 'back', 'forward', 'reload', 'dialog'];

/** These are done once their input has gone in, and a dialog or a closed tab is then their effect. */
const DONE_ON_INPUT = [...RECOVERIES, 'tap', 'pressKey', 'inputText', 'select', 'drag', 'evaluate'];

type Performer<Name extends ActionName> = (attempt: TabAction, action: ActionOf<Name>) => Promise<void>;

const PERFORMERS: { [Name in ActionName]: Performer<Name> } = {
  ...{ tap, hover, drag, scroll: scrollTo, scrollBy, inputText, pressKey, select, upload, download },
  ...{ dialog: answerDialog, navigate, back: traverse, forward: traverse, reload: traverse, evaluate },
};

function performerOf<Name extends ActionName>(name: Name): Performer<Name> {
  if (name in PERFORMERS) return PERFORMERS[name];
  throw new TillerError('unsupported_action', 'A web page takes no such action.');
}

export async function act(attempt: TabAction, action: AppAction) {
  const { tab, deadline } = attempt;
  const { tabs, downloads } = attempt.browser;
  const name = action.action;
  const before = { tabs: new Set(tabs.all), downloads: downloads.all.length };
  const isEffect = (error: unknown) => attempt.stage !== 'untouched' && hasCode(error, 'dialog_open', 'target_closed');
  tab.isInterrupted = false;
  if (!RECOVERIES.includes(name)) {
    deadline.step('waiting for the page to arrive');
    await tab.until(() => !tab.navigating, deadline);
    tab.assertUsable();
  }
  if (name !== 'navigate') attempt.assertSamePage();
  try {
    await performerOf(name)(attempt, action);
  } catch (error) {
    if (isEffect(error)) attempt.confirm();
    if (!isEffect(error) || !DONE_ON_INPUT.includes(name)) throw error;
  } finally {
    void attempt.disarm();
  }
  attempt.confirm();
  const unsettled = await settle(tab, attempt.document, deadline);
  if (!tab.navigating) await attempt.readBack?.().catch((error) => isEffect(error) || Promise.reject(error));
  if (unsettled) attempt.warn('not_settled', `${unsettled} Use a wait for what you expect.`);

  const openedTabs = tabs.all.filter((other) => !before.tabs.has(other)).map(({ id }) => id);
  const begun = name === 'download' ? [] : downloads.all.slice(before.downloads);
  const effects = {
    ...(openedTabs.length > 0 && { openedTabs }),
    ...(begun.length > 0 && { downloads: begun.slice(0, 5) }),
    ...(!tabs.all.includes(tab) && { tabClosed: true }),
  };
  return { settled: !unsettled, result: { ...attempt.outcome.result, ...effects } };
}
