import type { ActionOf } from '../../apps/model/actions.ts';
import { Answered } from '../../apps/model/attempt.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { moveDownload } from './downloads.ts';
import { readShownPdf } from './pdf.ts';
import { tap } from './pointer.ts';
import type { BrowserTab } from './tab.ts';
import type { TabAction } from './tab-action.ts';

/** How long after its click a page may take to ask for a file. */
const CHOOSER_MS = 3000;
const LOOK_MS = 50;

export async function upload(call: TabAction, { selector, files: given }: ActionOf<'upload'>): Promise<void> {
  const { confined } = call.browser.options;
  const files = confined ? await call.deadline.race(Promise.all(given.map((it) => confined.copyIn(it)))) : given;
  // Pages hide their file input behind a button of their own.
  const { document } = await call.locate(selector).catch((error) => {
    if (hasCode(error, 'target_not_found')) return call.locate(selector, 'selector', true);
    throw error;
  });
  const { session } = document;
  call.outcome.result = { files: given };
  if (await call.ask(document, 'takesFiles', files.length)) {
    const objectId = await call.wait(document.heldField());
    return call.send('handing over the files', () => session.send('DOM.setFileInputFiles', { files, objectId }));
  }

  let chooser: { backendNodeId?: number; mode: string } | undefined;
  const stopListening = session.on('Page.fileChooserOpened', (event) => {
    chooser = event;
    call.tab.changed.fire();
  });
  try {
    await call.wait(session.send('Page.setInterceptFileChooserDialog', { enabled: true }));
    await tap(call, { selector });
    await call.within(CHOOSER_MS).until(() => chooser !== undefined);
    const { backendNodeId, mode } = chooser ?? {};
    const unasked = 'It was clicked, and the page asked for no file. Select the file input itself.';
    if (!backendNodeId) throw new Answered('file_chooser_not_opened', unasked);
    if (mode === 'selectSingle' && files.length > 1)
      throw new Answered('input_refused', 'It was clicked, and the page asks for one file.');
    await call.send('handing over the files', () => session.send('DOM.setFileInputFiles', { files, backendNodeId }));
  } finally {
    stopListening();
    session.tell('Page.setInterceptFileChooserDialog', { enabled: false });
  }
}

export async function download(call: TabAction, { selector, outFile }: ActionOf<'download'>): Promise<void> {
  const { tab, browser } = call;
  const { downloads } = browser;
  if (!selector) return savePdf(call, onlyPdf(tab), outFile);
  const shown = await embeddedPdf(call, selector);
  if (shown) return savePdf(call, shown, outFile);

  const before = { downloads: downloads.all.length, tabs: browser.tabs, pdfs: [...tab.frames.pdfs.values()] };
  const openedPdf = () =>
    browser.tabs
      .filter((it) => it === tab || !before.tabs.includes(it))
      .flatMap(({ frames }) => [...frames.pdfs.values()])
      .find((pdf) => !before.pdfs.includes(pdf));
  // The browser refuses to open a data: URL in a tab, so the file is taken from the request to do so.
  let dataUrl: string | undefined;
  const noteData = ({ url }: { url: string }) => {
    if (/^data:application\/pdf[;,]/i.test(url)) dataUrl = url;
  };
  const listening = [
    tab.session.on('Page.windowOpen', noteData),
    tab.session.on('Page.frameRequestedNavigation', noteData),
  ];
  try {
    await tap(call, { selector });
    call.attempt.confirm();
    const hasEnded = () => (downloads.all[before.downloads]?.state ?? 'inProgress') !== 'inProgress';
    // Another tab's PDF is no event of this one.
    while (!call.deadline.expired && !hasEnded() && !openedPdf() && !dataUrl)
      await call.within(LOOK_MS).until(hasEnded);
  } finally {
    for (const stop of listening) stop();
  }
  const file = downloads.all[before.downloads];
  const pdf = openedPdf();
  if (file?.state !== 'completed' && dataUrl) {
    const bytes = Buffer.from(await (await fetch(dataUrl)).arrayBuffer());
    call.outcome.result = downloads.save('download.pdf', bytes, outFile);
    return;
  }
  if (!file && pdf) return savePdf(call, pdf.frameId, outFile);
  if (!file) throw new Answered('download_not_started', 'It was clicked, and no download began in time.');
  if (file.state !== 'completed') {
    const problem = file.state === 'canceled' ? 'was broken off' : 'is still running; web-events will say when it ends';
    throw new Answered('download_incomplete', `The download of ${file.name} ${problem}.`);
  }
  if (outFile) moveDownload(file, outFile);
  call.outcome.result = { path: file.path, name: file.name, bytes: file.bytes };
}

function onlyPdf({ frames: { pdfs }, frameId }: BrowserTab): string {
  const [first] = pdfs.keys();
  if (pdfs.has(frameId)) return frameId;
  if (first !== undefined && pdfs.size === 1) return first;
  const advice = first
    ? `The page embeds ${pdfs.size} PDFs: select the iframe, embed or object of one.`
    : 'The tab shows no PDF: select what is to be clicked.';
  throw new TillerError('missing_argument', `The argument selector is required. ${advice}`, { field: 'selector' });
}

/** The frame of the PDF that the element itself shows. */
async function embeddedPdf(call: TabAction, selector: Selector): Promise<string | undefined> {
  const { pdfs } = call.tab.frames;
  if (pdfs.size === 0) return undefined;
  const { document } = await call.locate(selector);
  const objectId = await call.wait(document.heldField());
  const { frameId } = (await call.wait(document.session.send('DOM.describeNode', { objectId }))).node;
  return frameId !== undefined && pdfs.has(frameId) ? frameId : undefined;
}

async function savePdf(call: TabAction, frameId: string, outFile: string | undefined): Promise<void> {
  const pdf = await readShownPdf(call, frameId);
  if (!pdf.bytes) throw new TillerError('download_incomplete', `The browser has a PDF, but ${pdf.problem}.`);
  call.outcome.result = call.browser.downloads.save(pdf.name, pdf.bytes, outFile);
}
