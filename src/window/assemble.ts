import { join } from 'node:path';
import type { Apps } from '../apps/apps.ts';
import type { ActionFacts } from '../command/catalogue.ts';
import { QuotaFolder } from '../core/quota-folder.ts';
import { actionsWith, checkAction } from './actions/index.ts';
import { PageBrowsers } from './model/blocks/page-browsers.ts';
import type { WindowServices } from './model/services.ts';
import { SetupOffers } from './model/setup-offers.ts';
import { Workspaces } from './model/workspaces.ts';
import { readAgents } from './settings/agents.ts';
import { Preferences } from './settings/preferences.ts';

const PICTURES_MIB = 64;

type Given = Omit<WindowServices, 'preferences' | 'offers' | 'browsers' | 'pictures'> & { apps: Apps };

/** The services that the window's commands get, made from those of the runtime. */
export function assembleWindows({ apps, ...given }: Given) {
  const { config, settings, logger } = given;
  const workspaces = new Workspaces({
    ...given,
    preferences: new Preferences(config, settings, checkAction, logger),
    offers: new SetupOffers(config),
    browsers: new PageBrowsers(apps.browsers),
    pictures: new QuotaFolder(join(config.data, 'pictures'), () => PICTURES_MIB),
  });
  return { workspaces };
}

/** The window's actions as plain data. A list of choices that takes no window is the same in every one. */
export function actionIndex(): ActionFacts[] {
  return actionsWith(readAgents({}, [])).map(({ name, summary, argument, choices }) => ({
    name,
    summary,
    argument,
    choices: choices?.length === 0 ? Reflect.apply(choices, undefined, []) : undefined,
  }));
}
