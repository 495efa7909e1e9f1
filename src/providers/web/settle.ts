import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode } from '../../core/errors.ts';
import { type Document, DocumentGone } from './document.ts';
import type { BrowserTab } from './tab.ts';

/** How long an action's requests are waited for. A new page's arrival is waited for as long as the call allows. */
const REQUESTS_MS = 3000;
const ANIMATION_MS = 1000;

/** A page that changes in every frame, as a clock or a chart does, is not going to stop. */
const RESTLESS_FRAMES = 5;

/** Waits for what the latest action set going. Says what was still going on when it had to stop waiting. */
export async function settle(tab: BrowserTab, acted: Document | undefined, deadline: Deadline) {
  const isBusy = () => tab.parsing || tab.traffic.awaited().length > 0;
  let limit = deadline.within(REQUESTS_MS);
  try {
    for (let frames = 0; frames < RESTLESS_FRAMES; ) {
      if (tab.announcedMs > 0)
        await tab.until(() => tab.announcedMs === 0 || tab.navigating, limit.within(tab.announcedMs));
      if (tab.navigating) {
        if (!(await tab.until(() => !tab.navigating, deadline))) return 'The next page has not arrived yet.';
        limit = deadline.within(REQUESTS_MS);
      }
      await tab.until(() => !isBusy() || tab.navigating || tab.isInterrupted, limit);
      if (limit.expired || tab.isInterrupted) {
        const [request] = tab.traffic.awaited();
        return request ? `The request for ${shorten(request, 120)} has not ended.` : 'The page is still busy.';
      }
      if (tab.navigating) continue;
      const isQuiet = await nextFrame(tab, frames === 0 ? acted : undefined, limit);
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

async function nextFrame(tab: BrowserTab, acted: Document | undefined, deadline: Deadline): Promise<boolean> {
  const isQuiet = async (document: Document) => {
    const answer = document.ask('quiet', { maxMs: Math.min(ANIMATION_MS, deadline.remaining) });
    let quiet: boolean | undefined;
    const take = (value: boolean) => {
      quiet = value;
      tab.changed.fire();
    };
    answer.then(take, () => take(false));
    await tab.until(() => quiet !== undefined || tab.navigating, deadline);
    return quiet === true;
  };
  try {
    const top = await tab.top(deadline);
    return (await Promise.all([top, ...(acted?.parent ? [acted] : [])].map(isQuiet))).every(Boolean);
  } catch (error) {
    if (error instanceof DocumentGone) return false;
    throw error;
  }
}
