import { cp, mkdir, mkdtemp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { CdpConnection } from '../../browser/cdp.ts';
import { LocalFiles } from '../../browser/local-files.ts';
import { filesOf, TRANSFERS } from '../../browser/profile.ts';

/** How files reach a snap or a Flatpak, and leave it: through a folder in its profile. */
export class ConfinedFiles {
  readonly folder: string;
  readonly pages: LocalFiles;

  constructor(connection: CdpConnection, profile: string) {
    this.folder = join(filesOf(profile), TRANSFERS);
    this.pages = new LocalFiles(connection);
  }

  /** A copy that the browser can read. It lasts as long as the browser, since a page may read it at any time. */
  async copyIn(path: string): Promise<string> {
    await mkdir(this.folder, { recursive: true });
    const copy = join(await mkdtemp(join(this.folder, 'upload-')), basename(path));
    await cp(path, copy, { dereference: true, preserveTimestamps: true });
    return copy;
  }
}
