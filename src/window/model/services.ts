import type { Approvals } from '../../approvals/approvals.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import type { Logger } from '../../core/logger.ts';
import type { QuotaFolder } from '../../core/quota-folder.ts';
import type { Settings } from '../../core/settings.ts';
import type { Events } from '../../events/events.ts';
import type { Goals } from '../../goals/goals.ts';
import type { ProjectSnapshots } from '../../project/snapshots/project-snapshots.ts';
import type { Sessions } from '../../terminal/sessions.ts';
import type { Preferences } from '../settings/preferences.ts';
import type { PageBrowsers } from './blocks/page-browsers.ts';
import type { SetupOffers } from './setup-offers.ts';

interface AllServices {
  config: ConfigFolder;
  settings: Settings;
  preferences: Preferences;
  events: Events;
  sessions: Sessions;
  goals: Goals;
  approvals: Approvals;
  pageBrowsers: PageBrowsers;
  snapshots: ProjectSnapshots;
  setupOffers: SetupOffers;
  /** Shots, and pictures that were pasted. */
  pictures: QuotaFolder;
  logger: Logger;
}

/** The parts of the runtime that a block or a handler works with, by name. */
export type WindowServices<Names extends keyof AllServices = keyof AllServices> = Pick<AllServices, Names>;
