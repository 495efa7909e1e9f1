import type { ConfigFolder } from '../core/config-folder.ts';
import { Logger } from '../core/logger.ts';
import { Settings } from '../core/settings.ts';
import { checkAction } from '../window/actions/perform.ts';
import { Preferences } from '../window/settings/preferences.ts';
import { settingsSections } from './settings.ts';

/** The entry of `settings.cjs`, for `doctor`: what a runtime would find wrong in the settings files. */
export function settingsProblems(config: ConfigFolder): string[] {
  const logger = new Logger(config.log);
  return new Preferences(config, new Settings(config.settings, settingsSections, logger), checkAction, logger).problems;
}
