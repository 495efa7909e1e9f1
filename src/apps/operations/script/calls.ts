import { z } from 'zod';
import { parseArguments } from '../../../command/arguments.ts';
import type { Call } from '../../../command/call.ts';
import type { Declaration } from '../../../command/command.ts';
import { type PolicyFacts, valuesAt } from '../../../command/policy.ts';
import { TillerError } from '../../../core/errors.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import type { Platform } from '../../model/actions.ts';
import { androidIds, iosIds, type Target, target as targetSchema, webIds } from '../../model/target.ts';
import { isCharacter } from '../../model/text.ts';
import type { DeviceOwner } from '../../targets/ownership.ts';
import { DEFAULT_PERMISSIONS, type FrozenSpec } from './spec.ts';

/** Dispatches a call, and gives its data or its failure. */
type RunCall = (
  call: Pick<Call, 'caller' | 'starter' | 'deadline'> & { actionId: string | undefined; operator: DeviceOwner },
) => Promise<JsonObject>;

interface CallableCommand extends Pick<Declaration, 'effect' | 'permission' | 'input'> {
  policy: PolicyFacts;
  platform?: Platform | 'multi';
  stream?: string;
  alsoNeeds?(args: JsonObject): string | undefined;
  /** Checks the arguments, and does nothing yet. */
  prepare(args: JsonObject): RunCall;
}

/** Throws `command_not_in_catalog` when there is none of that name. */
export type FindCommand = (name: string, args: JsonObject) => CallableCommand;

/** A `ctx.call` that is allowed and well formed. */
export interface PlannedCall {
  args: JsonObject;
  isAction?: boolean;
  stream?: string;
  target?: Target;
  /** The texts among its arguments that may be passwords. */
  secrets?: { field: string; value: string }[];
  run: RunCall;
}

const callSchema = z.object({
  command: z.string().max(100),
  args: z.record(z.string(), z.unknown()),
  options: z.strictObject({ target: targetSchema.optional() }),
});

/** Throws the refusal that the Script is to get as its call's result. */
export function planCall(findCommand: FindCommand, spec: FrozenSpec, request: unknown): PlannedCall {
  const { command: name, args: given, options } = parseArguments(callSchema, request);
  const command = findCommand(name, given);
  assertPermitted(name, command.permission, spec);
  const further = command.alsoNeeds?.(given);
  if (further) assertPermitted(`${name} with these arguments`, further, spec);
  const args = withTargetIds(command, given, options.target ?? spec.target);
  const run = command.prepare(args);
  const { effect, stream, policy } = command;
  // Of the keys, only one that types itself can be a part of a password.
  const secrets = valuesAt(args, policy.secret).flatMap(({ field, value }) =>
    typeof value === 'string' && (!/\bkey$/.test(field) || isCharacter(value)) ? { field, value } : [],
  );
  return { args, isAction: effect !== 'reads', stream, target: targetIn(command, args), secrets, run };
}

function assertPermitted(command: string, permission: string | undefined, { permissions }: FrozenSpec): void {
  if (!permission) throw new TillerError('command_not_in_catalog', `A Script can't call ${command}.`);
  if (permissions.some((granted) => granted === permission)) return;
  const isOptIn = permission.startsWith('app.') && !DEFAULT_PERMISSIONS.some((usual) => usual === permission);
  const message = `${command} needs the permission ${permission}. List it in script.permissions, with the others that the Script uses.`;
  const code = isOptIn ? 'command_not_in_default_allowlist' : 'permission_not_granted';
  throw new TillerError(code, message, { permission });
}

/** The argument that names a command's browser or device. */
export const MAIN_ID = { web: 'sessionId', android: 'serial', ios: 'deviceId', multi: 'target' };

/** The Script's target gives the ids that a call leaves out, unless the call names another browser or device. */
function withTargetIds({ platform, input }: CallableCommand, args: JsonObject, target: Target | null): JsonObject {
  const main = platform && MAIN_ID[platform];
  const own: JsonObject = { ...target };
  if (!main || !(main in input.shape) || (args[main] !== undefined && args[main] !== own[main])) return args;
  // The only phone needs no name.
  if (!target && platform === 'android') return args;
  if (!target) {
    const message = `This call names no ${platform === 'web' ? 'browser' : 'target'}. Give the Script a target, pass {target} as ctx.call's third argument, or put the ids in its arguments.`;
    throw new TillerError('target_required', message);
  }
  if (platform === 'multi') return { ...args, target };
  if (target.platform === platform) return { ...pick(target, Object.keys(input.shape)), ...args };
  const message = `This command is for ${platform}, and the target is ${target.platform}.`;
  throw new TillerError('target_platform_mismatch', message);
}

const IDS = { web: webIds, android: androidIds, ios: iosIds };

/** The target that a call's arguments add up to, if they make a whole one. */
export function targetIn({ platform }: Pick<CallableCommand, 'platform'>, args: JsonObject): Target | undefined {
  if (!platform) return undefined;
  const given = platform === 'multi' ? args.target : { platform, ...pick(args, Object.keys(IDS[platform])) };
  return targetSchema.safeParse(given).data;
}
