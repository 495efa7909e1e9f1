// A request that is challenged while nothing is intercepted waits at a prompt, of which the browser reports nothing.
// The prompt takes all input until the page is left, and a headless browser shows it to nobody.
import { shorten } from '../../../apps/model/text.ts';
import { TillerError } from '../../../core/errors.ts';
import type { BrowserTab } from '../tab.ts';
import type { TabAction } from '../tab-action.ts';

const PROMPT_ADVICE =
  'If the server wants HTTP authentication, an unseen prompt holds the request and blocks input: use the action authenticate, and reload.';

/** A request that has waited less than this is only slow. */
const SILENT_MS = 2000;

/** The addresses of the requests that nobody has answered, and that may be at a prompt. */
function unanswered({ network, conditions }: BrowserTab, forMs = 0): string[] {
  const silent = [...network.pending.values()].filter(({ exchange }) => exchange.statusCode === undefined);
  const sentBy = Math.min(conditions.interceptsSinceMs, Date.now() - forMs);
  return silent.filter(({ stamp }) => stamp.atMs <= sentBy).map(({ exchange }) => exchange.url);
}

/** Says which server has asked for credentials since the last action. */
export function reportChallenge(call: TabAction): void {
  const { tab } = call;
  if (tab.challenge) call.warn('authentication_required', tab.challenge);
  tab.challenge = undefined;
}

/** What to add to the warning of an action that did not settle. A challenge after this one will be heard of. */
export function adviceOnSilence(tab: BrowserTab): string {
  const awaited = tab.network.awaited();
  if (tab.navigating || !unanswered(tab, SILENT_MS).some((url) => awaited.includes(url))) return '';
  tab.conditions.expectChallenges();
  return ` ${PROMPT_ADVICE}`;
}

/** The same for input that never reached the page. */
export function withPromptAdvice(tab: BrowserTab, error: unknown): unknown {
  if (!(error instanceof TillerError)) return error;
  const wasLost = error.code === 'input_unconfirmed' || error.details.cover === null;
  const url = wasLost ? unanswered(tab).at(-1) : undefined;
  return url ? error.with({}, `${error.message} ${shorten(url, 120)} has not answered. ${PROMPT_ADVICE}`) : error;
}
