import { mergeChanges, type ScreenChanges } from '../../apps/model/changes.ts';
import { type OutlineTree, walkOutline } from '../../apps/model/outline-tree.ts';
import { isScreenQuery, type Observation, type Query, unlessEmpty } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode } from '../../core/errors.ts';
import { type Document, DocumentGone } from './document.ts';
import { locate } from './locate.ts';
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
      const readings = await readAll(call, await startOf(call, query), query);
      changes.push(...readings.flatMap((reading) => reading.changes ?? []));
      if (tab.navigationId !== navigationId && !deadline.expired) continue;
      const total = renumber(readings);
      const bodyText = query.controls?.root && readings.flatMap(({ screen }) => screen.bodyText || []).join('\n');
      const { url = '', title = '', ...screen } = readings[0]?.screen ?? {};
      const shownUrl = shorten(url.startsWith('chrome-error:') ? tab.url : url, 500);
      return {
        page: { navigationId, url: shownUrl, title: shorten(title, 200), ...screen, ...(bodyText && { bodyText }) },
        changes: query.changes ? mergeChanges(changes) : undefined,
        warnings: unlessEmpty(call.warnings.slice(0, 1)),
        nodes: readings.flatMap(({ nodes }) => nodes).slice(0, query.limit),
        outline: joinOutlines(readings),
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

/** The document that has what `within` names, which it then holds. */
async function startOf(call: TabCall, { within }: Query): Promise<Document> {
  return within ? (await locate(call, within, { slot: 'selector' })).document : call.top();
}

type Reading = DocumentSnapshot & { frameId: string };

/** A document's reading, and then its frames'. `offset` counts through them in that order. */
async function readAll(call: TabCall, document: Document, query: Query, placement?: FramePlacement) {
  const own: Reading = { ...(await call.ask(document, 'read', query, placement)), frameId: document.frameId };
  const frames = own.frames.filter(({ inScope }) => inScope || !query.within);
  const readFrame = (frame: ChildFrame, offset = query.offset): Promise<Reading[]> => {
    const narrowed = { ...queryFor(frame, query), offset: query.within ? (offset ?? 0) : offset };
    return call.inFrame(document, frame, (inner, child) => readAll(inner, child, narrowed, frame.placement));
  };
  if (!query.offset) return [own, ...(await Promise.all(frames.map((frame) => readFrame(frame)))).flat()];
  const readings = [own];
  for (const frame of frames) {
    const before = readings.reduce((sum, { total }) => sum + total, 0);
    readings.push(...(await readFrame(frame, Math.max(0, query.offset - before))));
  }
  return readings;
}

/** All of a frame that lies in the scope is in it. */
function queryFor(frame: ChildFrame, { selector, controls, within: _, ...query }: Query): Query {
  return {
    ...query,
    selector: selector && selectorFor(frame, selector),
    controls: controls && frame.inScope ? {} : controls,
  };
}

/** Makes each document's indexes follow on from the one before, and gives their total. */
function renumber(readings: Reading[]): number {
  let total = 0;
  for (const reading of readings) {
    for (const node of total > 0 ? [...reading.nodes, ...walkOutline(reading.outline?.roots)] : [])
      if (node.index !== undefined) node.index += total;
    total += reading.total;
  }
  return total;
}

/** Puts each frame's outline under the frame's own node. */
function joinOutlines([top, ...inner]: Reading[]): OutlineTree | undefined {
  if (!top?.outline || inner.length === 0) return top?.outline;
  const joined = { away: [], offScreen: { count: 0, headings: [] }, unlistedChanges: 0, ...top.outline };
  for (const { frameId, outline } of inner) {
    const { roots = [], away = [], offScreen, unlistedChanges = 0 } = outline ?? {};
    const frame = [...walkOutline(joined.roots)].find((node) => node.frameId === frameId);
    if (frame?.inert) for (const node of walkOutline(roots)) node.inert = true;
    if (frame) frame.children = roots;
    else if (roots.length > 0) joined.roots.push({ key: frameId, role: 'frame', children: roots });
    joined.away = [...joined.away, ...away];
    joined.offScreen.count += offScreen?.count ?? 0;
    joined.unlistedChanges += unlistedChanges;
  }
  return joined;
}
