import { Deadline } from '../../core/deadline.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { hasCode, invalidArgument, missingArgument, TillerError } from '../../core/errors.ts';
import type { Condition } from '../model/actions.ts';
import type { Observation, Query } from '../model/provider.ts';
import { showSelector } from '../model/refusals.ts';

const POLL_MS = { first: 15, last: 200 };

/** A read that has begun gets this long, so that the end of a wait is no reason to call a page stuck. */
const READ_MS = { web: 3000, device: 12_000 };

/** A phone between two screens, or before its WebView has loaded. */
const TRANSIENT: ErrorCode[] = ['observation_unavailable', 'webview_not_found', 'webview_lost'];
const SHOWN_MATCHES = 5;

export function checkCondition({ selector, targetText, urlContains }: Condition, prefix = ''): void {
  if (selector && targetText !== undefined)
    throw invalidArgument(`${prefix}targetText`, 'give selector or targetText, not both.');
  if (selector || targetText !== undefined || urlContains !== undefined) return;
  const missing = missingArgument(`${prefix}selector`);
  throw missing.with({}, `${missing.message} Or give targetText or urlContains: a wait is always for something.`);
}

export interface Observable {
  peek(query: Query, deadline: Deadline): Promise<Observation>;
  readMs(ms: number): number;
}

/** Polls, and gives the observation in which `holds` was true, or the last one. */
export async function watch(
  screen: Observable,
  query: Query,
  holds: (seen: Observation) => boolean,
  deadline: Deadline,
): Promise<{ seen: Observation; held: boolean }> {
  for (let ms = POLL_MS.first; ; ms = Math.min(ms * 2, POLL_MS.last)) {
    const readMs = Math.max(deadline.remaining, Math.min(screen.readMs(READ_MS.web), READ_MS.device));
    const seen = await screen.peek(query, new Deadline(readMs)).catch((error) => {
      if (deadline.expired || !hasCode(error, ...TRANSIENT)) throw error;
    });
    if (seen?.dialog) {
      const message = `A ${seen.dialog.type} dialog is open, and the page stands still until it is answered.`;
      throw new TillerError('dialog_open', message, { dialog: seen.dialog });
    }
    if (seen && holds(seen)) return { seen, held: true };
    if (seen && deadline.expired) return { seen, held: false };
    await deadline.sleep(ms);
  }
}

/** What a frame that can't be read holds is not known to have gone. */
export const isWhollyRead = ({ warnings = [] }: Observation) =>
  warnings.every(({ code }) => code !== 'frame_unreadable');

export function waitTimedOut(waitingFor: string, lastCheck: object): TillerError {
  return new TillerError('deadline_exceeded', `Time ran out while waiting for ${waitingFor}.`, {
    matched: false,
    lastCheck,
  });
}

/** Waits until the condition holds, on any provider, and gives the observation in which it did. */
export async function waitFor(
  screen: Observable,
  { selector: given, targetText, urlContains, state = 'visible' }: Condition,
  deadline: Deadline,
): Promise<Observation> {
  const selector = given ?? (targetText === undefined ? undefined : { textContains: targetText });
  const holds = (seen: Observation) =>
    (seen.page.url ?? '').includes(urlContains ?? '') &&
    (!selector ||
      (state === 'gone'
        ? seen.total === 0 && isWhollyRead(seen)
        : seen.nodes.some(({ enabled }) => state === 'visible' || enabled !== false)));
  const query = { selector: selector ?? { role: 'heading' }, limit: SHOWN_MATCHES };
  const { seen, held } = await watch(screen, query, holds, deadline);
  if (held) return selector ? seen : { ...seen, nodes: [], total: 0 };
  const wanted = [
    selector && `${showSelector(selector)} to be ${state}`,
    urlContains && `the URL to hold ${JSON.stringify(urlContains)}`,
  ];
  throw waitTimedOut(wanted.filter(Boolean).join(' and '), { url: seen.page.url, matchCount: selector && seen.total });
}
