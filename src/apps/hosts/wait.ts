import { invalidArgument, missingArgument } from '../../core/arguments.ts';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { Condition } from '../contract/actions.ts';
import type { Observation, Query } from '../model/provider.ts';
import { showSelector } from '../model/refusals.ts';

const LOOK_AGAIN_MS = { first: 15, last: 200 };

/** A look that has begun gets this long, so that the end of a wait is no reason to call a page stuck. */
const LOOK_MS = 3000;
const SHOWN_MATCHES = 5;

export function checkCondition({ selector, targetText, urlContains }: Condition, prefix = ''): void {
  if (selector && targetText !== undefined)
    throw invalidArgument(`${prefix}targetText`, 'give selector or targetText, not both.');
  if (!selector && targetText === undefined && urlContains === undefined) throw missingArgument(`${prefix}selector`);
}

/** Looks until the condition holds, on any provider, and gives the look in which it did. */
export async function waitFor(
  screen: { peek(query: Query, deadline: Deadline): Promise<Observation> },
  { selector: given, targetText, urlContains, state = 'visible' }: Condition,
  deadline: Deadline,
): Promise<Observation> {
  const selector = given ?? (targetText === undefined ? undefined : { textContains: targetText });
  const holds = ({ page, nodes, total }: Observation) =>
    (page.url ?? '').includes(urlContains ?? '') &&
    (!selector ||
      (state === 'gone' ? total === 0 : nodes.some(({ enabled }) => state === 'visible' || enabled !== false)));

  for (let ms = LOOK_AGAIN_MS.first; ; ms = Math.min(ms * 2, LOOK_AGAIN_MS.last)) {
    const query = { selector: selector ?? { role: 'heading' }, limit: SHOWN_MATCHES };
    const seen = await screen.peek(query, new Deadline(Math.max(deadline.remaining, LOOK_MS)));
    const { dialog, page, total, warnings } = seen;
    if (dialog)
      throw new TillerError(
        'dialog_open',
        `A ${dialog.type} dialog is open, and the page stands still until it is answered.`,
        { dialog },
      );
    // What a frame that can't be read holds is not known to have gone.
    if (holds(seen) && !(state === 'gone' && warnings)) return selector ? seen : { ...seen, nodes: [], total: 0 };
    if (deadline.expired) {
      const wanted = [
        selector && `${showSelector(selector)} to be ${state}`,
        urlContains && `the URL to hold ${JSON.stringify(urlContains)}`,
      ];
      const message = `Time ran out while waiting for ${wanted.filter(Boolean).join(' and ')}.`;
      throw new TillerError('deadline_exceeded', message, {
        matched: false,
        lastCheck: { url: page.url, matchCount: selector && total },
      });
    }
    await deadline.sleep(ms);
  }
}
