import type { ActionOf } from '../../apps/model/actions.ts';
import { Answered } from '../../apps/model/attempt.ts';
import { hasCode } from '../../core/errors.ts';
import { moveDownload } from './downloads.ts';
import { tap } from './pointer.ts';
import type { TabAction } from './tab-action.ts';

/** How long after its click a page may take to ask for a file. */
const CHOOSER_MS = 3000;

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
  const { downloads } = call.browser;
  const before = downloads.all.length;
  await tap(call, { selector });
  call.attempt.confirm();
  const hasEnded = () => (downloads.all[before]?.state ?? 'inProgress') !== 'inProgress';
  await call.until(hasEnded);
  const file = downloads.all[before];
  if (!file) throw new Answered('download_not_started', 'It was clicked, and no download began in time.');
  if (file.state !== 'completed') {
    const problem = file.state === 'canceled' ? 'was broken off' : 'is still running; web-events will say when it ends';
    throw new Answered('download_incomplete', `The download of ${file.name} ${problem}.`);
  }
  if (outFile) moveDownload(file, outFile);
  call.outcome.result = { path: file.path, name: file.name, bytes: file.bytes };
}
