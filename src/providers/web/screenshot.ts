import { intersect, isEmpty } from '../../apps/model/geometry.ts';
import type { Picture, PictureRequest } from '../../apps/model/pictures.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { TillerError } from '../../core/errors.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { JPEG_QUALITY } from '../pictures/fit.ts';
import { savePicture, writePicture } from '../pictures/save.ts';
import { Camera, capture, type PlacedDocument, placedDocuments } from './camera.ts';
import type { Document } from './document.ts';
import { locate } from './locate.ts';
import { type Subject, stitch } from './stitch.ts';
import type { BrowserTab } from './tab.ts';
import type { TabCall } from './tab-call.ts';

const FRAME_MS = 3000;

export async function screenshot(call: TabCall, request: PictureRequest): Promise<Picture> {
  const { fullPage, selector, fit, still, mask } = request;
  await call.top();
  if (!fullPage && !selector && !fit && !still) return withPasswordsCovered(call, () => asOnScreen(call, request));
  const stable = still ? await withoutReferences(call, request) : undefined;
  const { bitmap, ...about } = await withPasswordsCovered(call, async () => {
    try {
      if (still) await askAll(call, (document) => document.ask('holdStill'));
      if (still && mask) await askAll(call, (document) => document.ask('hide', mask));
      const { camera, subject } = await compose(call, request);
      call.deadline.step('taking a screenshot');
      return await stitch(call, camera, subject, request);
    } finally {
      // The next action's calls come after these.
      if (fullPage || selector || still) for (const document of call.tab.frames.all) document.tell('endPicture');
    }
  });
  return { ...savePicture(bitmap, request, about), stable };
}

/** The browser's own encoding, which costs the host nothing. */
async function asOnScreen(call: TabCall, { path, format }: PictureRequest): Promise<Picture> {
  call.deadline.step('taking a screenshot');
  if (format === 'png') return writePicture(path, await capture(call, { format }));
  const { clientWidth, clientHeight } = (await call.command('Page.getLayoutMetrics')).cssVisualViewport;
  const size = { width: Math.round(clientWidth), height: Math.round(clientHeight) };
  return writePicture(path, await capture(call, { format, quality: JPEG_QUALITY }), size);
}

/** A frame that is stuck or going is drawn as it is. */
function askAll(call: TabCall, ask: (document: Document) => Promise<unknown>) {
  return Promise.all(call.tab.frames.all.map((document) => call.deadline.tryWithin(FRAME_MS, ask(document))));
}

/** Scrolls to what the request wants, and says where that is. */
async function compose(call: TabCall, { selector, fullPage, mask }: PictureRequest) {
  const top = await call.top();
  const panesOf = async ({ document, placement }: PlacedDocument, where: 'document' | 'inside' | 'around') =>
    (await call.ask(document, 'panes', placement, where)).map((pane) => ({ ...pane, document }));
  const panesOfAll = async (documents: PlacedDocument[]) =>
    (await Promise.all(documents.map((it) => panesOf(it, 'document')))).flat();
  if (!selector) {
    if (fullPage) await call.ask(top, 'showWhole');
    const camera = await Camera.over(call, mask);
    const inside = fullPage ? await panesOfAll(await placedDocuments(call, top)) : [];
    return { camera, subject: { part: fullPage ? camera.page : camera.screen, inside } };
  }

  const { document } = await locate(call, selector, { slot: 'to' });
  // Scrolling to an element in a frame scrolls the documents around it too.
  if (document.parent) await askAll(call, (each) => each.ask('keepScrolling'));
  await call.ask(document, 'showHeld');
  const camera = await Camera.over(call, mask);
  const documents = await placedDocuments(call, top);
  const own = documents.find((it) => it.document === document);
  const box = own && (await call.ask(document, 'heldBox', own.placement));
  if (!own || !box || isEmpty(box)) throw new TillerError('screenshot_failed', 'The element takes up no room.');
  const [around] = await panesOf(own, 'around');
  const subject: Subject = { part: around ? box : intersect(box, camera.page), around };
  if (isEmpty(subject.part)) throw new TillerError('screenshot_failed', 'The element lies outside the page.');
  if (fullPage && !around) {
    const framed = documents.filter((it) => it.document.parent === document);
    subject.inside = [...(await panesOf(own, 'inside')), ...(await panesOfAll(framed))];
  }
  return { camera, subject };
}

/** A baseline is compared in later runs, which know none of this one's references. */
async function withoutReferences(call: TabCall, { selector, mask }: PictureRequest): Promise<Picture['stable']> {
  const hasReference = (it: Selector) => (it.nodeRef ?? it.within?.nodeRef) !== undefined;
  const stableOf = async (it: Selector) =>
    (it.nodeRef !== undefined && (await locate(call, it, { slot: 'to', forReplay: true })).stable) || it;
  return {
    ...(selector && hasReference(selector) && { selector: await stableOf(selector) }),
    ...(mask?.some(hasReference) && { mask: await Promise.all(mask.map(stableOf)) }),
  };
}

/** How many pictures of each tab are being taken. The last one to end uncovers. */
const taking = new WeakMap<BrowserTab, number>();

export async function withPasswordsCovered<T>(call: TabCall, take: () => Promise<T>): Promise<T> {
  const { tab } = call;
  if (hostPasswords.isEmpty) return take();
  const count = (change: number) => taking.set(tab, (taking.get(tab) ?? 0) + change).get(tab);
  count(1);
  try {
    await call.askEach('coverPasswords');
    return await take();
  } finally {
    if (count(-1) === 0) for (const document of tab.frames.all) document.tell('uncoverPasswords');
  }
}
