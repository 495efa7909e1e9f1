import { cp, mkdir, mkdtemp, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quietly } from '../core/files.ts';
import { realPath } from '../core/paths.ts';
import { projectAt } from '../core/project-folders.ts';
import type { CdpConnection } from './cdp.ts';
import { contentTypeOf } from './content-types.ts';
import { filesOf, TRANSFERS } from './profile.ts';

const MAX_BYTES = 64 * 1024 * 1024;

/**
 * How files reach a snap or a Flatpak, and leave it. Uploads and downloads go through a folder in its profile.
 * Its `file:` requests are answered for the pages that it was told to open, and for what lies around them.
 */
export class ConfinedFiles {
  readonly folder: string;
  readonly #offered = new Set<string>();

  constructor(
    private readonly connection: CdpConnection,
    profile: string,
  ) {
    this.folder = join(filesOf(profile), TRANSFERS);
    const { browser } = connection;
    browser.on('Fetch.requestPaused', async ({ requestId, request }) => {
      const path = pathOf(request.url) ?? '';
      const body = await this.#read(path).catch(() => undefined);
      if (body === undefined) return browser.tell('Fetch.continueRequest', { requestId });
      const type = contentTypeOf(path);
      const responseHeaders = type ? [{ name: 'content-type', value: type }] : [];
      browser.tell('Fetch.fulfillRequest', { requestId, responseCode: 200, responseHeaders, body });
    });
  }

  /** A copy that the browser can read. It lasts as long as the browser, since a page may read it at any time. */
  async copyIn(path: string): Promise<string> {
    await mkdir(this.folder, { recursive: true });
    const copy = join(await mkdtemp(join(this.folder, 'upload-')), basename(path));
    await cp(path, copy, { dereference: true, preserveTimestamps: true });
    return copy;
  }

  /** Lets it read this page's project. Any other URL is left to the browser. */
  async offer(url: string): Promise<void> {
    const path = pathOf(url);
    if (path === undefined) return;
    const folder = dirname(realPath(path));
    this.#offered.add(folder).add(projectAt(folder, {}));
    await this.connection.browser.send('Fetch.enable', { patterns: [{ urlPattern: 'file://*' }] });
  }

  /** Loads the page that the browser was started on, which it tried to read before anyone could answer. */
  async loadFirstPage(url: string): Promise<void> {
    const { browser } = this.connection;
    await this.offer(url);
    const { sessionId } = await this.connection.attachToFirstPage();
    await browser.send('Target.setDiscoverTargets', { discover: false });
    await this.connection.session(sessionId).send('Page.navigate', { url });
    await browser.send('Target.detachFromTarget', { sessionId });
  }

  async #read(path: string): Promise<string | undefined> {
    // This leaves out hidden files, which the sandbox is there to protect, and whatever `..` leads to.
    const isOffered = [...this.#offered].some((folder) => !/(^|\/)\./.test(relative(folder, realPath(path))));
    const facts = isOffered ? await stat(path) : undefined;
    return facts?.isFile() && facts.size <= MAX_BYTES ? readFile(path, 'base64') : undefined;
  }
}

const pathOf = (url: string) => quietly(() => fileURLToPath(url));
