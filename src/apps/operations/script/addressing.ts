import type { z } from 'zod';
import { TillerError } from '../../../core/errors.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import type { AppCommand } from '../../commands/define.ts';
import { androidIds, iosIds, type Target, target as targetSchema, webIds } from '../../model/target.ts';

const IDS = { web: webIds, android: androidIds, ios: iosIds };

/** The argument that names a command's browser or device. */
const MAIN_ID = { web: 'sessionId', android: 'serial', ios: 'deviceId', multi: 'target', host: '' };

/** The Script's target gives the ids that a call leaves out, unless the call names another browser or device. */
export function addressed(
  { platform }: AppCommand,
  shape: z.ZodRawShape,
  args: JsonObject,
  target: Target | null,
): JsonObject {
  const main = MAIN_ID[platform];
  const own: JsonObject = { ...target };
  if (!(main in shape) || (args[main] !== undefined && args[main] !== own[main])) return args;
  // The only phone needs no name.
  if (!target && platform === 'android') return args;
  if (!target) {
    const message = `This call names no ${platform === 'web' ? 'browser' : 'target'}. Give the Script a target, pass {target} as ctx.call's third argument, or put the ids in its arguments.`;
    throw new TillerError('target_required', message);
  }
  if (platform === 'multi') return { ...args, target };
  if (target.platform !== platform)
    throw new TillerError(
      'target_platform_mismatch',
      `This command is for ${platform}, and the target is ${target.platform}.`,
    );
  return { ...pick(target, Object.keys(shape)), ...args };
}

/** The target that a call's arguments add up to, if they make a whole one. */
export function targetIn({ platform }: AppCommand, args: JsonObject): Target | undefined {
  if (platform === 'host') return undefined;
  return targetSchema.safeParse(
    platform === 'multi' ? args.target : { platform, ...pick(args, Object.keys(IDS[platform])) },
  ).data;
}
