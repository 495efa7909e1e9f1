import { join } from 'node:path';
import type { Browsers } from '../apps/targets/browsers.ts';
import type { Guard } from '../command/call.ts';
import { QuotaFolder } from '../core/quota-folder.ts';
import { ProjectSnapshots } from '../project/snapshots/project-snapshots.ts';
import type { Supervisor } from '../terminal/supervisor.ts';
import { takeFromPerson } from './actions/page-messages.ts';
import { checkAction } from './actions/perform.ts';
import { PageBrowsers } from './model/blocks/page-browsers.ts';
import type { WindowServices } from './model/services.ts';
import { SetupOffers } from './model/setup-offers.ts';
import { Workspaces } from './model/workspaces.ts';
import { Preferences } from './settings/preferences.ts';

const PICTURES_MIB = 64;

interface Given
  extends WindowServices<'config' | 'settings' | 'events' | 'sessions' | 'goals' | 'approvals' | 'logger'> {
  apps: { browsers: Browsers };
  guard: Guard;
  supervisor: Supervisor;
}

/** The services that the window's commands get, made from those of the runtime. */
export function assembleWindows({ apps, ...given }: Given) {
  const { config, settings, events, logger } = given;
  const made = {
    preferences: new Preferences(config, settings, checkAction, logger),
    snapshots: new ProjectSnapshots(config, settings, events),
    setupOffers: new SetupOffers(config),
    pictures: new QuotaFolder(join(config.data, 'pictures'), () => PICTURES_MIB),
  };
  const services = { ...given, ...made, pageBrowsers: new PageBrowsers(apps.browsers) };
  const workspaces: Workspaces = new Workspaces(services, (message, workspace) =>
    takeFromPerson(message, { ...services, workspace, workspaces }),
  );
  given.approvals.canShow = () => workspaces.canAsk;
  return { ...made, workspaces };
}
