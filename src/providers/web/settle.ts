import { shorten } from '../../apps/model/text.ts';
import { hasCode } from '../../core/errors.ts';
import { type Document, DocumentGone } from './document.ts';
import type { TabCall } from './tab-call.ts';

/** How long an action's requests are waited for. A new page's arrival is waited for as long as the call allows. */
const REQUESTS_MS = 3000;
const ANIMATION_MS = 1000;

/** A page that changes in every frame, as a clock or a chart does, is not going to stop. */
const RESTLESS_FRAMES = 5;

/** Waits for what the latest action set going. Says what was still going on when it had to stop waiting. */
export async function settle(call: TabCall, acted: Document | undefined) {
  const { tab } = call;
  const isBusy = () => tab.parsing || tab.network.awaited().length > 0;
  let limit = call.within(REQUESTS_MS);
  try {
    for (let frames = 0; frames < RESTLESS_FRAMES; ) {
      if (tab.announcedMs > 0) await limit.within(tab.announcedMs).until(() => tab.announcedMs === 0 || tab.navigating);
      if (tab.navigating) {
        if (!(await call.until(() => !tab.navigating))) return 'The next page has not arrived yet.';
        limit = call.within(REQUESTS_MS);
      }
      await limit.until(() => !isBusy() || tab.navigating || tab.isInterrupted);
      if (limit.deadline.expired || tab.isInterrupted) {
        const [request] = tab.network.awaited();
        return request ? `The request for ${shorten(request, 120)} has not ended.` : 'The page is still busy.';
      }
      if (tab.navigating) continue;
      const isQuiet = await nextFrame(limit, frames === 0 ? acted : undefined);
      if (isBusy() || tab.navigating || tab.announcedMs > 0) continue;
      if (isQuiet) break;
      frames++;
    }
    return undefined;
  } catch (error) {
    // Behind a dialog nothing more happens, and a tab that has closed itself is done.
    return hasCode(error, 'dialog_open', 'target_closed') ? undefined : 'The page stopped answering.';
  }
}

/** Waits for the next frame, and says whether the page stood still in it. */
async function nextFrame(call: TabCall, acted: Document | undefined): Promise<boolean> {
  const isQuiet = async (document: Document) => {
    const answer = document.ask('quiet', Math.min(ANIMATION_MS, call.deadline.remaining)).catch(() => false);
    return (await call.finishes(answer, () => call.tab.navigating)) && answer;
  };
  const top = await call.top().catch((error) => (error instanceof DocumentGone ? undefined : Promise.reject(error)));
  if (!top) return false;
  return (await Promise.all([top, ...(acted?.parent ? [acted] : [])].map(isQuiet))).every(Boolean);
}
