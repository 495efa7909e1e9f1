import type { Guard } from '../../command/call.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import type { Logger } from '../../core/logger.ts';
import type { QuotaFolder } from '../../core/quota-folder.ts';
import type { Settings } from '../../core/settings.ts';
import type { Events } from '../../events/events.ts';
import type { Goals } from '../../goals/goals.ts';
import type { Sessions } from '../../terminal/sessions.ts';
import type { Supervisor } from '../../terminal/supervisor.ts';
import type { Preferences } from '../settings/preferences.ts';
import type { PageBrowsers } from './blocks/page-browsers.ts';
import type { SetupOffers } from './setup-offers.ts';

/** The parts of the runtime that windows work with. */
export interface WindowServices {
  config: ConfigFolder;
  settings: Settings;
  preferences: Preferences;
  events: Events;
  sessions: Sessions;
  goals: Goals;
  browsers: PageBrowsers;
  guard: Guard;
  supervisor: Supervisor;
  offers: SetupOffers;
  /** Shots, and pictures that were pasted. */
  pictures: QuotaFolder;
  logger: Logger;
}
