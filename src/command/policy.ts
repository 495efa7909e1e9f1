import { homedir } from 'node:os';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import { isRecord, type JsonObject } from '../core/json.ts';
import { realPath, resolveTyped } from '../core/paths.ts';
import { holdsKey } from '../core/redaction/index.ts';
import { type Call, type FileChange, requireConsent, type ShellContext } from './call.ts';
import type { Risk } from './consent.ts';

/** Arguments by name. A nested one has dots, and a list on the way stands for each of its items. */
type Fields<Args> = readonly `${keyof Args & string}${'' | `.${string}`}`[];

/** The part of a policy that is plain data, and so is in the catalogue. */
export interface PolicyFacts<Args = JsonObject> {
  /** Code that runs in a shell of its own. The guard judges it before the handler starts. */
  shell?: Fields<Args>;
  /** Input for a live terminal. Its effect depends on the terminal's state, so the guard judges it as it is typed. */
  typed?: Fields<Args>;
  /** Other text that is stored or shown. As in shell code and typed input, a key in an agent's text is refused. */
  stored?: Fields<Args>;
  /** Text that may be a password, which evidence must leave out. */
  secret?: Fields<Args>;
  /** Files or folders that are read or run. */
  reads?: Fields<Args>;
  /** Files or folders that are written. An agent's must lie inside the fence. */
  writes?: Fields<Args>;
  /** Fields of the reply that the handler masks itself, because a page of output has to be masked before it is cut. */
  maskedFields?: readonly string[];
}

/** What a command's arguments are, and what it risks. `{}` says that it has nothing of these kinds. */
export interface Policy<Args, Context> extends PolicyFacts<Args> {
  /** Where the `shell` code will run, if not in the caller's folder and environment. */
  shellContext?: (args: Args, context: Context) => ShellContext | Promise<ShellContext>;
  /** The `shell` code is kept, and run again without being judged again. */
  shellRepeats?: boolean;
  /** Where relative paths start, if not in the caller's folder. */
  folder?: (args: Args, context: Context) => string | undefined;
  /** Files that it changes besides those in `writes`. */
  changes?: (args: Args, context: Context) => FileChange[];
  /** What an agent needs the person's consent for. */
  consent?: (args: Args, context: Context) => Risk | undefined | Promise<Risk | undefined>;
  /** It starts an autonomous goal, and has the rights of that goal's steps. */
  isAutonomous?: (args: Args) => boolean;
}

/** Throws, or rejects, unless the caller may go ahead. Undefined when there is nothing to wait for. */
export function applyPolicy<Context extends Call>(
  policy: Policy<JsonObject, Context>,
  args: JsonObject,
  context: Context,
): Promise<void> | undefined {
  const { shell = [], typed = [], stored = [], writes = [] } = policy;
  const { caller } = context;
  if (caller.origin === 'person') return undefined;
  for (const { value } of valuesAt(args, [...shell, ...typed, ...stored])) refuseKeys(textOf(value), caller);
  const needsGuard = policy.changes || policy.consent || valuesAt(args, [...shell, ...writes]).length > 0;
  return needsGuard ? judge(policy, args, context) : undefined;
}

async function judge<Context extends Call>(policy: Policy<JsonObject, Context>, args: JsonObject, context: Context) {
  const { caller, starter = caller, guard } = context;
  const commands = valuesAt(args, policy.shell).map(({ value }) => String(value));
  if (commands.length > 0) {
    const env = caller.env ?? currentEnvironment();
    const own = { cwd: caller.cwd, startedIn: caller.cwd, inheritedEnv: env, env };
    await guard.judgeShell(
      { commands, repeats: policy.shellRepeats },
      (await policy.shellContext?.(args, context)) ?? own,
      context,
    );
  }
  const judgeChange = async (change: FileChange) => {
    if (starter.origin === 'agent') await guard.judgeChange(change, { ...context, caller: starter });
  };
  for (const { field, value } of valuesAt(args, policy.writes)) {
    const path = realPath(resolveTyped(policy.folder?.(args, context) ?? caller.cwd, String(value), homedir()));
    await judgeChange({ type: 'write', path }).catch((error) => {
      throw error instanceof TillerError ? error.with({ field }) : error;
    });
  }
  context.judgedChanges = policy.changes?.(args, context);
  for (const change of context.judgedChanges ?? []) await judgeChange(change);
  const risk = await policy.consent?.(args, context);
  if (risk) await requireConsent(context, risk);
}

/** A map is read as NAME=VALUE lines, since a name can show that its value is a key. */
function textOf(value: unknown): string {
  if (!isRecord(value)) return String(value);
  return Object.entries(value)
    .map(([name, part]) => `${name}=${textOf(part)}`)
    .join('\n');
}

export function refuseKeys(text: string, { origin }: Pick<Caller, 'origin'>): void {
  if (origin === 'person' || !holdsKey(text)) return;
  throw new TillerError(
    'secret_refused',
    'The input holds what looks like a key or token, and nothing was typed or stored. Refer to it by a variable, or ' +
      'ask the person to put it in place. confirm does not change this.',
  );
}

/** The values that these fields have, each with its full name, such as `actions.2.outFile`. */
export function valuesAt(args: JsonObject, fields: readonly string[] = []): { field: string; value: unknown }[] {
  const walk = (value: unknown, passed: string[], rest: string[]): ReturnType<typeof valuesAt> => {
    if (Array.isArray(value)) return value.flatMap((item, index) => walk(item, [...passed, String(index)], rest));
    const [key, ...deeper] = rest;
    if (key === undefined) return value === undefined ? [] : [{ field: passed.join('.'), value }];
    return isRecord(value) ? walk(value[key], [...passed, key], deeper) : [];
  };
  return fields.flatMap((field) => walk(args, [], field.split('.')));
}
