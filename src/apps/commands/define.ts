import { z } from 'zod';
import type { CommandFacts } from '../../command/catalogue.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Platform } from '../model/actions.ts';
import type { Permission } from '../operations/script/spec.ts';

/** What an app command declares besides what every command does. Its effect is `reads` if it leaves the app as it is. */
export interface AppFacts {
  /** `multi` takes a target of any platform. Without one, the command is about this machine. */
  platform?: Platform | 'multi';
  permission?: Permission;
  /** A further permission that these arguments need. They have not been checked yet. */
  alsoNeeds?: (args: JsonObject) => Permission | undefined;
  /** Its handler finds the caller's current target itself, once the caller's earlier calls have ended. */
  findsTarget?: true;
  /** The kind of evidence that its result is, for a Script's assertions. */
  stream?: string;
  /** Whether the envelope's value is the result's `text` alone. */
  givesText?: (args: JsonObject) => boolean;
  /** Present when it is one of several operations under one name. */
  group?: CommandGroup;
}

/** A command of `run` whose argument `operation` says what is to be done. */
interface CommandGroup extends Pick<CommandFacts, 'name' | 'summary' | 'details'>, Pick<AppFacts, 'platform'> {
  role?: 'execution' | 'evidence' | 'expert';
}

/** For a command that must work with no runtime, or a hung one. */
export type ClientFacts = AppFacts & { inClient: true };

/** Makes `start` into `intent.start`. */
export function operationsOf<Operation extends CommandFacts>(group: CommandGroup, operations: Operation[]) {
  return operations.map(
    (it) => ({ ...it, name: `${group.name}.${it.name}`, platform: group.platform, group }) as Operation,
  );
}

export const READS = { permission: 'app.read', effect: 'reads' } as const;
export const INTERACTS = { permission: 'app.interact' } as const;

export const timeoutMs = (fallback: number) =>
  z.int().min(1).max(30_000).default(fallback).describe('The most that it may take.');

export const matching = (pattern: RegExp, maxLength: number, what: string) =>
  z.string().max(maxLength).regex(pattern, `must be ${what}`);
