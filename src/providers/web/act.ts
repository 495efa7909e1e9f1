import type { ActionName, ActionOf, AppAction } from '../../apps/model/actions.ts';
import { unlessEmpty } from '../../apps/model/provider.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { setChecked } from './check.ts';
import { addRule, authenticate, emulate, unmock } from './conditions/actions.ts';
import { adviceOnSilence, reportChallenge, withPromptAdvice } from './conditions/challenges.ts';
import { drag } from './drag.ts';
import { download, upload } from './files.ts';
import { pressKey } from './keyboard.ts';
import { answerDialog, evaluate, navigate, traverse } from './navigation.ts';
import { printPdf } from './pdf.ts';
import { hover, tap } from './pointer.ts';
import { select } from './select.ts';
import { settle } from './settle.ts';
import type { TabAction } from './tab-action.ts';
import { inputText } from './typing.ts';
import { scrollBy, scrollTo } from './wheel.ts';

/** These work whatever state the page is in. */
const RECOVERIES = ['navigate', 'back', 'forward', 'reload', 'dialog'];

/** These are done once their input has gone in, and a dialog or a closed tab is then their effect. */
const DONE_ON_INPUT = [...RECOVERIES, 'tap', 'pressKey', 'inputText', 'select', 'check', 'uncheck', 'drag', 'evaluate'];

type Performer<Name extends ActionName> = (call: TabAction, action: ActionOf<Name>) => Promise<void>;

const PERFORMERS: { [Name in ActionName]: Performer<Name> } = {
  ...{ tap, hover, drag, scroll: scrollTo, scrollBy, inputText, pressKey, select, upload, download, printPdf },
  ...{ check: setChecked, uncheck: setChecked },
  ...{ dialog: answerDialog, navigate, back: traverse, forward: traverse, reload: traverse, evaluate },
  ...{ emulate, mock: addRule, block: addRule, unmock, authenticate },
};

function performerOf<Name extends ActionName>(name: Name): Performer<Name> {
  if (name in PERFORMERS) return PERFORMERS[name];
  throw new TillerError('unsupported_action', 'A web page takes no such action.');
}

export async function act(call: TabAction, action: AppAction) {
  const { tab, browser, attempt } = call;
  const name = action.action;
  const before = { tabs: browser.tabs, downloads: browser.downloads.all.length };
  const isEffect = (error: unknown) => attempt.stage !== 'untouched' && hasCode(error, 'dialog_open', 'target_closed');
  if (!RECOVERIES.includes(name)) {
    call.deadline.step('waiting for the page to arrive');
    await call.until(() => !tab.navigating);
    tab.assertUsable();
    // A tab behind another gets its frames late, and a touch waits for one. A person's tabs stay as they are.
    if (browser.tabs.length > 1 && browser.isHeadless) await call.command('Page.bringToFront');
  }
  if (name !== 'navigate') call.assertSamePage();
  try {
    await performerOf(name)(call, action);
  } catch (error) {
    if (isEffect(error)) attempt.confirm();
    if (!isEffect(error) || !DONE_ON_INPUT.includes(name)) throw withPromptAdvice(tab, error);
  } finally {
    void call.disarm();
  }
  attempt.confirm();
  const unsettled = await settle(call, call.document);
  if (!tab.navigating) await call.readBack?.().catch((error) => isEffect(error) || Promise.reject(error));
  reportChallenge(call);
  await browser.saveCookies(call.deadline);
  if (unsettled) call.warn('not_settled', `${unsettled} Use a wait for what you expect.${adviceOnSilence(tab)}`);

  const openedTabs = browser.tabs.filter((other) => !before.tabs.includes(other)).map(({ id }) => id);
  const begun = name === 'download' ? [] : browser.downloads.all.slice(before.downloads);
  const tabClosed = browser.tabs.includes(tab) ? undefined : true;
  const effects = { openedTabs: unlessEmpty(openedTabs), downloads: unlessEmpty(begun.slice(0, 5)), tabClosed };
  return { settled: !unsettled, result: { ...call.outcome.result, ...effects } };
}
