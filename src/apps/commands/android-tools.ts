import { z } from 'zod';
import { missingArgument } from '../../core/errors.ts';
import { partsOf } from '../model/target.ts';
import { operationsOf, READS } from './define.ts';
import { newActionId } from './screen/actions.ts';
import { nativeScreen, screenCommand } from './screen/address.ts';
import { plainTask } from './screen/device.ts';

const LOGCAT = {
  lines: z.int().min(1).max(100_000).default(200).describe('The last so many.'),
  pid: z.int().min(1).optional(),
  appPid: z.boolean().optional().describe("Only packageName's process."),
  tag: z
    .string()
    .max(500)
    .regex(/^[^-\0:*][^\0:*]*$/, 'must be tags with commas between')
    .optional()
    .describe('Tags, with commas between.'),
  level: z
    .string()
    .toUpperCase()
    .pipe(z.enum(['V', 'D', 'I', 'W', 'E', 'F']))
    .optional()
    .describe('The lowest: V, D, I, W, E or F.'),
  grep: z.string().min(1).max(500).optional().describe('Only lines that hold this.'),
  grepCaseSensitive: z.boolean().optional(),
  since: z
    .string()
    .max(40)
    .regex(/^\d[\d :.-]*$/, 'must be like 02-06 11:22:50.000')
    .optional()
    .describe("By the device's clock."),
  follow: z.boolean().optional().describe('Give what comes in the next durationSec.'),
  durationSec: z.number().min(0.1).max(40).default(5),
  format: z
    .enum(['threadtime', 'time', 'brief', 'tag', 'process', 'raw', 'long', 'thread', 'epoch'])
    .default('threadtime'),
};

export const logcat = screenCommand(nativeScreen, {
  name: 'logcat',
  summary: "Give an Android device's log as text.",
  permission: 'capture.read',
  effect: 'reads',
  stream: 'logs',
  givesText: ({ clear }) => !clear,
  input: { ...LOGCAT, clear: z.boolean().optional().describe("Empty the device's log first.") },
  policy: {},
  async handle(device, { clear, ...options }, { deadline }) {
    if (options.appPid && !partsOf(device.target).app) throw missingArgument('packageName');
    if (clear) await device.change({ operation: 'clearLog' }, newActionId(), deadline);
    return device.ask({ ...options, operation: 'logcat' }, deadline);
  },
});

export const uiaRuntimeCommands = operationsOf(
  {
    name: 'uia-runtime',
    summary:
      "Install, stop or look at Appium's UiAutomator2 helper, which reads the screen quickly and types any text.",
    platform: 'android',
    role: 'expert',
  },
  [
    plainTask(nativeScreen, 'status', 'Say whether it is installed, and running.', READS, {
      operation: 'helperStatus',
    }),
    plainTask(
      nativeScreen,
      'start',
      'Install it if need be, and start it. From then on it starts when it is needed.',
      {},
      { operation: 'helperStart' },
    ),
    plainTask(
      nativeScreen,
      'stop',
      'Stop it, and use the stock tools until the next start, or until the device has been idle for 10 minutes.',
      {},
      { operation: 'helperStop' },
    ),
  ],
);
