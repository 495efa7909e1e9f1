import { constants, copyFileSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { CdpSession } from '../../browser/cdp.ts';
import { errnoOf, TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../../core/files.ts';
import type { BrowserTab } from './tab.ts';

interface Download {
  url: string;
  name: string;
  state: 'inProgress' | 'completed' | 'canceled';
  path?: string;
  bytes?: number;
}

const fileName = (suggested: string) => basename(suggested).replace(/^\.{0,2}$/, 'download');

/** Takes the files that pages hand out. Each gets a folder of its own, so that no name overwrites another. */
export class Downloads {
  readonly all: Download[] = [];
  /** Set while a person was the last to act. Their downloads go here, where none is dropped for room. */
  keepIn: string | undefined;
  /** The paths of those that the person has yet to be told of. */
  readonly unreported: string[] = [];

  constructor(
    private readonly browser: CdpSession,
    tabs: () => readonly BrowserTab[],
    private readonly folder: string,
    /** Where the browser writes them, if it can't reach `folder`. */
    private readonly incoming = folder,
  ) {
    const running = new Map<string, { download: Download; tab: BrowserTab | undefined; keepIn: string | undefined }>();
    browser.on('Browser.downloadWillBegin', ({ guid, url, suggestedFilename, frameId }) => {
      const download: Download = {
        url: url.slice(0, 500),
        name: fileName(suggestedFilename),
        state: 'inProgress',
      };
      const tab = tabs().find((it) => [it, ...it.frames.all].some((frame) => frame.frameId === frameId));
      this.all.push(download);
      running.set(guid, { download, tab, keepIn: this.keepIn });
      for (const each of tabs()) each.fulfil('page');
    });
    browser.on('Browser.downloadProgress', ({ guid, state }) => {
      const { download, tab, keepIn } = running.get(guid) ?? {};
      if (!download || state === 'inProgress') return;
      running.delete(guid);
      Object.assign(download, { state }, state === 'completed' && this.#store(basename(guid), download.name, keepIn));
      if (keepIn && download.path) this.unreported.push(download.path);
      tab?.events.add({ type: 'download', ...download });
      for (const each of tabs()) each.changed.fire();
    });
  }

  async take(): Promise<void> {
    mkdirSync(this.incoming, { recursive: true, mode: PRIVATE_FOLDER });
    const request = { behavior: 'allowAndName', downloadPath: this.incoming, eventsEnabled: true } as const;
    await this.browser.send('Browser.setDownloadBehavior', request);
  }

  /** Gives a joined browser's downloads back to its owner. */
  release(): void {
    this.browser.tell('Browser.setDownloadBehavior', { behavior: 'default' });
  }

  /** Keeps a file that the browser did not download itself. It never replaces another. */
  save(suggested: string, content: Buffer, outFile?: string) {
    const name = fileName(suggested);
    const path = outFile ?? join(this.folder, `download-${crypto.randomUUID().slice(0, 8)}`, name);
    if (!outFile) mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
    try {
      writeFileSync(path, content, { flag: 'wx', mode: PRIVATE_FILE });
    } catch (error) {
      if (errnoOf(error) !== 'EEXIST') throw error;
      throw new TillerError('output_exists', `${path} exists already, and is left as it is.`, { field: 'outFile' });
    }
    return { path, name, bytes: content.length };
  }

  #store(guid: string, name: string, folder = this.folder): Partial<Download> {
    const path = join(folder, `download-${guid.slice(0, 8)}`, name);
    try {
      mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
      moveFile(join(this.incoming, guid), path);
      return { path, bytes: statSync(path).size };
    } catch {
      // A browser on another machine has put it on that machine's disk.
      return {};
    }
  }
}

function moveFile(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (errnoOf(error) !== 'EXDEV') throw error;
    copyFileSync(from, to);
    rmSync(from);
  }
}

export function moveDownload(download: Download, to: string): void {
  if (!download.path) return;
  copyFileSync(download.path, to, constants.COPYFILE_EXCL);
  rmSync(dirname(download.path), { recursive: true });
  download.path = to;
}
