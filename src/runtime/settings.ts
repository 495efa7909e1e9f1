import { z } from 'zod';
import { appSettings } from '../apps/settings.ts';
import { browserSettings } from '../browser/settings.ts';
import { guardSettings } from '../guard/settings.ts';
import { copySettings, snapshotSettings } from '../project/settings.ts';
import { terminalSettings } from '../terminal/settings.ts';
import { monitorSettings, signalSettings, windowSettings } from '../window/settings/sections.ts';

export const runtimeSettings = {
  key: 'runtime',
  schema: z.object({
    idleSeconds: z.number().min(1).default(60).describe('How long the runtime stays once it holds nothing.'),
  }),
};

export const settingsSections = [
  windowSettings,
  terminalSettings,
  signalSettings,
  monitorSettings,
  snapshotSettings,
  copySettings,
  guardSettings,
  browserSettings,
  appSettings,
  runtimeSettings,
];
