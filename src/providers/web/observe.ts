import { mergeChanges, type ScreenChanges } from '../../apps/model/changes.ts';
import { isScreenQuery, type Observation, type Query, unlessEmpty, type Warning } from '../../apps/model/provider.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode } from '../../core/errors.ts';
import { type Document, DocumentGone } from './document.ts';
import type { ChildFrame, DocumentSnapshot, FramePlacement } from './page-api.ts';
import { type BrowserTab, DialogOpen } from './tab.ts';

/** A stuck frame, such as an advert, must not take the page with it. */
const FRAME_MS = 2000;

/** A walk through a tab's frames. */
export interface FrameWalk {
  tab: BrowserTab;
  warnings: Warning[];
  deadline: Deadline;
}

export async function observe(tab: BrowserTab, query: Query, deadline: Deadline): Promise<Observation> {
  deadline.step('reading the page');
  const onScreen = isScreenQuery(query);
  // A reading uses up the changes that it reports, so those of one that has to be repeated are kept.
  const changes: ScreenChanges[] = [];
  for (;;) {
    const { navigationId } = tab;
    try {
      const warnings: Warning[] = [];
      const readings = await readAll({ tab, warnings, deadline }, await tab.top(deadline), query);
      changes.push(...readings.flatMap((reading) => reading.changes ?? []));
      if (tab.navigationId !== navigationId && !deadline.expired) continue;
      let total = 0;
      const nodes = readings.flatMap((reading) => {
        const first = total;
        total += reading.total;
        return reading.nodes.map((node) => ({ ...node, index: first + node.index }));
      });
      const { url = '', title = '', ...screen } = readings[0]?.screen ?? {};
      return {
        page: {
          navigationId,
          url: shorten(url.startsWith('chrome-error:') ? tab.url : url, 500),
          title: shorten(title, 200),
          ...screen,
        },
        changes: query.changes ? mergeChanges(changes) : undefined,
        warnings: unlessEmpty(warnings.slice(0, 1)),
        nodes: nodes.slice(0, query.limit),
        total,
        onScreen,
      };
    } catch (error) {
      if (error instanceof DialogOpen) {
        const page = { navigationId: tab.navigationId, url: shorten(tab.url, 500) };
        return { page, dialog: tab.dialog, nodes: [], total: 0, onScreen };
      }
      if (!(error instanceof DocumentGone) || deadline.expired) throw error;
      await deadline.next([tab.changed.subscribe], 20);
    }
  }
}

/** A document's reading, and then its frames'. `offset` counts through them in that order. */
async function readAll(walk: FrameWalk, document: Document, query: Query, placement?: FramePlacement) {
  const readings = [await walk.tab.ask(document, 'read', { query, placement }, walk.deadline)];
  const readFrame = (frame: ChildFrame, offset: number | undefined): Promise<DocumentSnapshot[]> =>
    inFrame(walk, document, frame, (inner, child) => {
      const selector = query.selector && selectorFor(frame, query.selector);
      return readAll(inner, child, { ...query, selector, offset }, frame.placement);
    });
  const frames = readings[0]?.frames ?? [];
  if (!query.offset)
    return [...readings, ...(await Promise.all(frames.map((frame) => readFrame(frame, query.offset)))).flat()];
  for (const frame of frames) {
    const before = readings.reduce((sum, { total }) => sum + total, 0);
    readings.push(...(await readFrame(frame, Math.max(0, query.offset - before))));
  }
  return readings;
}

/** Inside the element that `within` named, all of a frame is in scope. */
export function selectorFor({ inScope }: ChildFrame, selector: Selector): Selector {
  return inScope ? { ...selector, within: undefined } : selector;
}

/** Does something in a child frame. One that is going away gives nothing, and one that is stuck a warning too. */
export async function inFrame<T>(
  { tab, warnings, deadline }: FrameWalk,
  parent: Document,
  { frameId }: ChildFrame,
  work: (walk: FrameWalk, document: Document) => Promise<T[]>,
): Promise<T[]> {
  const limit = deadline.within(FRAME_MS);
  try {
    return await work({ tab, warnings, deadline: limit }, await tab.wait(tab.frames.document(frameId, parent), limit));
  } catch (error) {
    tab.assertUsable();
    if (error instanceof DocumentGone || hasCode(error, 'target_closed')) return [];
    if (!limit.expired || deadline.expired) throw error;
    const message = 'A frame is still loading or does not answer, and its contents are left out.';
    warnings.push({ code: 'frame_unreadable', message });
    return [];
  }
}
