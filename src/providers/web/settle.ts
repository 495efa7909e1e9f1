import { shorten } from '../../apps/model/text.ts';
import { now } from '../../core/deadline.ts';
import { hasCode } from '../../core/errors.ts';
import { type Document, DocumentGone } from './document.ts';
import type { Activity } from './page-api.ts';
import type { TabCall } from './tab-call.ts';

/** How long an action's effects are waited for. A new page's arrival is waited for as long as the call allows. */
const SETTLE_MS = 3000;

/** How long an app that has yet to start is waited for, in all. */
const STARTING_MS = 12_000;

/** A page that changes in every frame, as a clock or a chart does, is not going to stop. */
const RESTLESS_FRAMES = 5;

/** Of a document that is going or has not answered. */
const UNKNOWN: Activity = { state: 'changing' };

/** Waits for what the latest action set going. Says what was still going on when it had to stop waiting. */
export async function settle(call: TabCall, acted: Document | undefined) {
  const { tab } = call;
  const isBusy = () => tab.parsing || tab.network.awaited().length > 0;
  let limit = call.within(SETTLE_MS);
  const starting = call.within(STARTING_MS);
  let pending: string | undefined;
  try {
    for (let frames = 0; frames < RESTLESS_FRAMES; ) {
      if (tab.announcedMs > 0) await limit.within(tab.announcedMs).until(() => tab.announcedMs === 0 || tab.navigating);
      if (tab.navigating) {
        if (!(await call.until(() => !tab.navigating))) return 'The next page has not arrived yet.';
        limit = call.within(SETTLE_MS);
      }
      await limit.until(() => !isBusy() || tab.navigating || tab.isInterrupted);
      // An app that is still fetching its own code gets more time.
      const afterScriptMs = (tab.network.scriptAtMs.get(tab.frameId) ?? Number.NEGATIVE_INFINITY) + SETTLE_MS - now();
      if (Math.min(afterScriptMs, starting.deadline.remaining) > limit.deadline.remaining)
        limit = starting.within(afterScriptMs);
      else if (limit.deadline.expired && (await isStillBlank(starting))) limit = starting.within(SETTLE_MS);
      if (limit.deadline.expired || tab.isInterrupted) {
        const [request] = tab.network.awaited();
        return request ? `The request for ${shorten(request, 120)} has not ended.` : 'The page is still busy.';
      }
      if (tab.navigating || isBusy()) continue;
      const documents = await nextFrame(limit, acted);
      pending = documents.find((document) => document.pending)?.pending;
      const isSomewhere = (state: Activity['state']) => documents.some((document) => document.state === state);
      if (limit.deadline.expired || isBusy() || tab.navigating || tab.announcedMs > 0 || isSomewhere('busy')) continue;
      if (!isSomewhere('changing')) break;
      frames++;
    }
    return pending;
  } catch (error) {
    // Behind a dialog nothing more happens, and a tab that has closed itself is done.
    return hasCode(error, 'dialog_open', 'target_closed') ? undefined : 'The page stopped answering.';
  } finally {
    tab.network.rest();
  }
}

/** Whether a page has been loaded, and shows nothing yet. */
async function isStillBlank(call: TabCall): Promise<boolean> {
  if (call.deadline.expired || call.tab.isInterrupted || !call.tab.network.hasLoaded) return false;
  const asking = call.within(SETTLE_MS);
  return asking
    .top()
    .then((top) => asking.ask(top, 'isBlank'))
    .catch(() => false);
}

/** Waits for the next frame, and says what goes on in the page, and in the frame that was acted in. */
async function nextFrame(call: TabCall, acted: Document | undefined): Promise<Activity[]> {
  const activityOf = async (document: Document) => {
    const answer = document.ask('activity', call.deadline.remaining).catch(() => UNKNOWN);
    return (await call.finishes(answer, () => call.tab.navigating)) ? answer : UNKNOWN;
  };
  const top = await call.top().catch((error) => (error instanceof DocumentGone ? undefined : Promise.reject(error)));
  if (!top) return [UNKNOWN];
  const frame = acted?.parent && call.tab.frames.all.find(({ frameId }) => frameId === acted.frameId);
  return Promise.all([top, ...(frame ? [frame] : [])].map(activityOf));
}
