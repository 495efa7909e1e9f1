import { z } from 'zod';
import { LANGUAGES } from '../protocol/scene.ts';

const clockTime = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'must be a time such as 22:30');

const aboutSize = (side: string) => `The ${side} of a headless window, and of any other when it first opens.`;

export const windowSettings = {
  key: 'window',
  schema: z.object({
    theme: z.string().min(1).default('dark').describe('dark, light, or the name of a file in `themes/`.'),
    language: z
      .enum(['auto', ...LANGUAGES])
      .default('auto')
      .describe("The labels' language. auto follows the system's."),
    width: z.int().min(400).max(7680).default(1280).describe(aboutSize('width')),
    height: z.int().min(300).max(4320).default(800).describe(aboutSize('height')),
  }),
};

export const signalSettings = {
  key: 'signals',
  schema: z.object({
    sound: z.boolean().default(true).describe('A signal plays a chime.'),
    notify: z
      .boolean()
      .default(true)
      .describe("A signal shows a system notification, unless you're looking at its tab."),
    quiet: z
      .strictObject({
        enabled: z.boolean().default(false).describe('In quiet hours a signal is only a badge.'),
        from: clockTime.default('22:00').describe('When quiet hours begin, in local time.'),
        to: clockTime.default('08:00').describe('When they end. The same time as from means all day.'),
      })
      .prefault({}),
  }),
};

export const monitorSettings = {
  key: 'monitor',
  schema: z.object({
    skin: z.string().min(1).default('full').describe('full, essentials, cores, or the name of a file in `skins/`.'),
    every: z.number().min(1).max(3600).default(2).describe('The seconds between two readings.'),
  }),
};

export function isQuiet({ enabled, from, to }: z.output<typeof signalSettings.schema>['quiet'], now: Date): boolean {
  const time = now.toTimeString().slice(0, 5);
  return enabled && (from < to ? time >= from && time < to : time >= from || time < to);
}
