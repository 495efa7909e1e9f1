import { mergeChanges, type ScreenChanges } from '../../apps/model/changes.ts';
import { isScreenQuery, type Observation, type Query, unlessEmpty } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode } from '../../core/errors.ts';
import { type Document, DocumentGone } from './document.ts';
import { type ChildFrame, type DocumentSnapshot, type FramePlacement, selectorFor } from './page-api.ts';
import type { BrowserTab } from './tab.ts';
import { TabCall } from './tab-call.ts';

export async function observe(tab: BrowserTab, query: Query, deadline: Deadline): Promise<Observation> {
  deadline.step('reading the page');
  const onScreen = isScreenQuery(query);
  // A reading uses up the changes that it reports, so those of one that has to be repeated are kept.
  const changes: ScreenChanges[] = [];
  for (;;) {
    const { navigationId } = tab;
    try {
      const call = new TabCall(tab, deadline);
      const readings = await readAll(call, await call.top(), query);
      changes.push(...readings.flatMap((reading) => reading.changes ?? []));
      if (tab.navigationId !== navigationId && !deadline.expired) continue;
      let total = 0;
      const nodes = readings.flatMap((reading) => {
        const first = total;
        total += reading.total;
        return reading.nodes.map((node) => ({ ...node, index: first + node.index }));
      });
      const { url = '', title = '', ...screen } = readings[0]?.screen ?? {};
      const shownUrl = shorten(url.startsWith('chrome-error:') ? tab.url : url, 500);
      return {
        page: { navigationId, url: shownUrl, title: shorten(title, 200), ...screen },
        changes: query.changes ? mergeChanges(changes) : undefined,
        warnings: unlessEmpty(call.warnings.slice(0, 1)),
        nodes: nodes.slice(0, query.limit),
        total,
        onScreen,
      };
    } catch (error) {
      if (hasCode(error, 'dialog_open')) {
        const page = { navigationId: tab.navigationId, url: shorten(tab.url, 500) };
        return { page, dialog: tab.dialog, nodes: [], total: 0, onScreen };
      }
      if (!(error instanceof DocumentGone) || deadline.expired) throw error;
      await deadline.next([tab.changed.subscribe], 20);
    }
  }
}

/** A document's reading, and then its frames'. `offset` counts through them in that order. */
async function readAll(call: TabCall, document: Document, query: Query, placement?: FramePlacement) {
  const own = await call.ask(document, 'read', query, placement);
  const readFrame = (frame: ChildFrame, offset = query.offset): Promise<DocumentSnapshot[]> => {
    const selector = query.selector && selectorFor(frame, query.selector);
    const narrowed = { ...query, selector, offset };
    return call.inFrame(document, frame, (inner, child) => readAll(inner, child, narrowed, frame.placement));
  };
  if (!query.offset) return [own, ...(await Promise.all(own.frames.map((frame) => readFrame(frame)))).flat()];
  const readings = [own];
  for (const frame of own.frames) {
    const before = readings.reduce((sum, { total }) => sum + total, 0);
    readings.push(...(await readFrame(frame, Math.max(0, query.offset - before))));
  }
  return readings;
}
