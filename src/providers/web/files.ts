import type { ActionOf } from '../../apps/model/actions.ts';
import { Answered } from '../../apps/model/attempt.ts';
import { hasCode } from '../../core/errors.ts';
import { moveDownload } from './downloads.ts';
import { tap } from './pointer.ts';
import type { TabAction } from './tab-action.ts';

/** How long after its click a page may take to ask for a file. */
const CHOOSER_MS = 3000;

export async function upload(attempt: TabAction, { selector, files: given }: ActionOf<'upload'>): Promise<void> {
  const { confined } = attempt.browser;
  const files = confined ? await attempt.deadline.race(Promise.all(given.map((it) => confined.copyIn(it)))) : given;
  // Pages hide their file input behind a button of their own.
  const { document } = await attempt.locate(selector).catch((error) => {
    if (hasCode(error, 'target_not_found')) return attempt.locate(selector, 'selector', true);
    throw error;
  });
  const { session } = document;
  attempt.outcome.result = { files: given };
  if (await attempt.ask(document, 'fileInput', { count: files.length })) {
    const objectId = await attempt.wait(document.heldField());
    return attempt.send('handing over the files', () => session.send('DOM.setFileInputFiles', { files, objectId }));
  }

  let chooser: { backendNodeId?: number; mode: string } | undefined;
  const stopListening = session.on('Page.fileChooserOpened', (event) => {
    chooser = event;
    attempt.tab.changed.fire();
  });
  try {
    await attempt.wait(session.send('Page.setInterceptFileChooserDialog', { enabled: true }));
    await tap(attempt, { selector });
    await attempt.tab.until(() => chooser !== undefined, attempt.deadline.within(CHOOSER_MS));
    const { backendNodeId, mode } = chooser ?? {};
    const unasked = 'It was clicked, and the page asked for no file. Select the file input itself.';
    if (!backendNodeId) throw new Answered('file_chooser_not_opened', unasked);
    if (mode === 'selectSingle' && files.length > 1)
      throw new Answered('input_refused', 'It was clicked, and the page asks for one file.');
    await attempt.send('handing over the files', () => session.send('DOM.setFileInputFiles', { files, backendNodeId }));
  } finally {
    stopListening();
    session.tell('Page.setInterceptFileChooserDialog', { enabled: false });
  }
}

export async function download(attempt: TabAction, { selector, outFile }: ActionOf<'download'>): Promise<void> {
  const { downloads } = attempt.browser;
  const before = downloads.all.length;
  await tap(attempt, { selector });
  attempt.confirm();
  const hasEnded = () => (downloads.all[before]?.state ?? 'inProgress') !== 'inProgress';
  await attempt.tab.until(hasEnded, attempt.deadline);
  const file = downloads.all[before];
  if (!file) throw new Answered('download_not_started', 'It was clicked, and no download began in time.');
  if (file.state !== 'completed') {
    const problem = file.state === 'canceled' ? 'was broken off' : 'is still running; web-events will say when it ends';
    throw new Answered('download_incomplete', `The download of ${file.name} ${problem}.`);
  }
  if (outFile) moveDownload(file, outFile);
  attempt.outcome.result = { path: file.path, name: file.name, bytes: file.bytes };
}
