import { z } from 'zod';
import type { Call } from '../../command/call.ts';
import { commandsOf } from '../../command/command.ts';
import { toFailure } from '../../core/errors.ts';
import { findProgram } from '../../process/programs.ts';
import { PLATFORMS, type Platform } from '../model/actions.ts';
import { iosIds } from '../model/target.ts';
import type { Targets } from '../targets/targets.ts';
import { type AppFacts, READS } from './define.ts';
import { clientOf } from './screen/address.ts';
import { listSessions } from './web-sessions.ts';

const LIST_MS = 20_000;

const define = commandsOf<Targets, AppFacts>();

const listed = z.object({ devices: z.array(z.looseObject({})) });

export async function listDevices(platform: 'android' | 'ios', context: Call & Targets) {
  const { devices, deadline } = context;
  const answer = await devices.ask(platform, { operation: 'devices' }, clientOf(context).env, deadline.within(LIST_MS));
  return listed.parse(answer).devices.map(({ serial, deviceId, foregroundPackage: packageName, ...facts }) => {
    return { platform, serial, deviceId, ...facts, target: { platform, serial, deviceId, packageName } };
  });
}

async function listTargets(platform: Platform, context: Call & Targets): Promise<object[]> {
  if (platform !== 'web') return listDevices(platform, context);
  return (await listSessions(context)).flatMap(({ sessionId, runtimeEpoch, tabs }) =>
    tabs.map(({ targetId, ...tab }) => ({ platform, ...tab, target: { platform, sessionId, runtimeEpoch, targetId } })),
  );
}

export const devices = define({
  name: 'devices',
  summary: 'List every target that can be reached, ready for an Intent or a Script.',
  details:
    "An Android target names the app in front. An iOS target needs bundleId and wdaUrl added. `unavailable` says why a platform couldn't be asked.",
  platform: 'multi',
  ...READS,
  startsProcess: true,
  input: { platform: z.enum(PLATFORMS).optional().describe('Only this one, whose failure is then an error.') },
  policy: {},
  async handle({ platform: wanted }, context) {
    if (wanted) return { devices: await listTargets(wanted, context) };
    const hasXcode = findProgram('xcrun', clientOf(context).env, '/') !== undefined;
    const unavailable: object[] = [];
    const lists = PLATFORMS.filter((platform) => platform !== 'ios' || hasXcode).map((platform) =>
      listTargets(platform, context).catch((thrown) => {
        const { error, message } = toFailure(thrown);
        unavailable.push({ platform, error, message });
        return [];
      }),
    );
    return { devices: (await Promise.all(lists)).flat(), unavailable: unavailable[0] && unavailable };
  },
});

export const iosDevices = define({
  name: 'ios-devices',
  summary: 'List the simulators and iPhones that Xcode knows.',
  ...READS,
  startsProcess: true,
  input: { deviceId: iosIds.deviceId.optional().describe('Only this one.') },
  policy: {},
  async handle({ deviceId }, context) {
    const all = await listDevices('ios', context);
    return { devices: deviceId === undefined ? all : all.filter((device) => device.deviceId === deviceId) };
  },
});
