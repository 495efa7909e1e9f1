import { hash } from 'node:crypto';
import { basename } from 'node:path';
import type { BrowserSession, Browsers } from '../../../apps/targets/browsers.ts';
import type { TabHandle } from '../../../apps/targets/tab-handle.ts';
import { Deadline } from '../../../core/deadline.ts';
import { projectAt } from '../../../core/project-folders.ts';
import { SerialQueue } from '../../../core/serial-queue.ts';

const CLOSE_MS = 10_000;

/** A block's own tab of a browser. */
export interface Lease {
  tab: TabHandle;
  /** For a tab that this one has opened. */
  sibling(targetId: string): Lease;
  release(): Promise<void>;
}

interface SharedBrowser {
  session: BrowserSession;
  tabs: Set<string>;
}

/** One browser for each project, with a lasting profile, for as long as a block shows one of its tabs. */
export class PageBrowsers {
  readonly #byProfile = new Map<string, SharedBrowser>();
  readonly #queue = new SerialQueue();

  constructor(private readonly browsers: Browsers) {}

  lease(folder: string, env: Record<string, string>, scale: number, deadline: Deadline): Promise<Lease> {
    const project = projectAt(folder, {});
    const name = basename(project).replace(/[^\w-]/g, '');
    const profile = `page-${name.slice(0, 30)}-${hash('sha256', project).slice(0, 8)}`;
    return this.#queue.run(deadline, async () => {
      const open = this.#byProfile.get(profile);
      if (open && !open.session.host.lost) {
        const { host } = open.session;
        const { targetId } = await host.call('lifecycle', { operation: 'openView', ownWindow: true }, deadline);
        return this.#leaseOf(open, String(targetId));
      }
      await open?.session.cleared;
      const choices = { headless: true, viewport: { width: 1280, height: 720 }, profile, shownAtScale: scale };
      const { session, targetId } = await this.browsers.launch(choices, env, deadline);
      const shared = { session, tabs: new Set<string>() };
      this.#byProfile.set(profile, shared);
      return this.#leaseOf(shared, targetId);
    });
  }

  #leaseOf(shared: SharedBrowser, targetId: string): Lease {
    const { session, tabs } = shared;
    const { host, sessionId } = session;
    const tab = this.browsers.handle({ sessionId, targetId }, {});
    tabs.add(targetId);
    const release = async () => {
      if (!tabs.delete(targetId)) return;
      if (tabs.size === 0) return this.browsers.close(session);
      await host.call('lifecycle', { operation: 'closeView', view: targetId }, new Deadline(CLOSE_MS)).catch(() => {});
    };
    return {
      tab,
      sibling: (other) => this.#leaseOf(shared, other),
      release: () => this.#queue.run(new Deadline(6 * CLOSE_MS), release),
    };
  }
}
