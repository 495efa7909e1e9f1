import { z } from 'zod';
import { parseArguments } from '../../../command/arguments.ts';
import type { Caller } from '../../../core/caller.ts';
import { TillerError } from '../../../core/errors.ts';
import { isRecord, type JsonObject } from '../../../core/json.ts';
import type { Apps } from '../../apps.ts';
import { type AppContext, chooseOperation } from '../../commands/define.ts';
import { type Target, target as targetSchema } from '../../model/target.ts';
import { addressed, targetIn } from './addressing.ts';
import { DEFAULT_PERMISSIONS, type FrozenSpec } from './spec.ts';

/** The runtime's other tools, by their MCP names. */
export interface Tools {
  find(name: string): { permission: string | undefined; mutation: boolean } | undefined;
  /** Resolves with the tool's reply, failed or not. */
  call(name: string, args: JsonObject, caller: Caller, signal: AbortSignal): Promise<JsonObject>;
}

const callSchema = z.object({
  command: z.string().max(100),
  args: z.record(z.string(), z.unknown()),
  options: z.strictObject({ target: targetSchema.optional() }),
});

/** A `ctx.call` that is allowed and well formed. */
export interface PlannedCall {
  args: JsonObject;
  mutation: boolean;
  stream: string | undefined;
  target: Target | undefined;
  typedIn?: readonly string[] | undefined;
  run(context: Omit<AppContext, 'apps'>): Promise<JsonObject>;
}

/** Throws the refusal that the Script is to get as its call's result. */
export function planCall(apps: Apps, spec: FrozenSpec, request: unknown): PlannedCall {
  const { command: name, args: given, options } = parseArguments(callSchema, request);
  if (name === 'page-summary')
    return { args: {}, mutation: false, stream: undefined, target: undefined, run: async () => pageSummary(given) };
  const tool = apps.tools.find(name);
  if (tool) {
    assertPermitted(name, tool.permission, spec);
    const run: PlannedCall['run'] = ({ caller, deadline }) => apps.tools.call(name, given, caller, deadline.signal);
    return { args: given, mutation: tool.mutation, stream: 'terminal', target: undefined, run };
  }
  const command = commandNamed(apps, name);
  const isCallable = Object.values(command.operations).some(({ permission }) => permission);
  const { operation } = isCallable ? chooseOperation(command, given) : { operation: undefined };
  assertPermitted(name, operation?.permission, spec);
  const args = addressed(command, operation?.input.shape ?? {}, given, options.target ?? spec.target);
  const invocation = apps.prepare(name, args);
  return {
    args,
    mutation: operation?.mutation === true,
    stream: command.stream,
    target: targetIn(command, args),
    typedIn: operation?.typedIn,
    run: (context) => apps.execute(invocation, context),
  };
}

function commandNamed(apps: Apps, name: string) {
  try {
    return apps.command(name);
  } catch (error) {
    if (!(error instanceof TillerError)) throw error;
    throw new TillerError(
      ['web-command', 'forward', 'remove-forward', 'ios-h5-eval'].includes(name)
        ? 'command_permanently_denied'
        : 'command_not_in_catalog',
      error.message,
    );
  }
}

function assertPermitted(command: string, permission: string | undefined, { permissions }: FrozenSpec): void {
  if (!permission) throw new TillerError('command_not_in_catalog', `A Script can't call ${command}.`);
  if (permissions.some((granted) => granted === permission)) return;
  const isOptIn = permission.startsWith('app.') && !DEFAULT_PERMISSIONS.some((usual) => usual === permission);
  const message = `${command} needs the permission ${permission}. List it in script.permissions, with the others that the Script uses.`;
  throw new TillerError(isOptIn ? 'command_not_in_default_allowlist' : 'permission_not_granted', message, {
    permission,
  });
}

/** The nodes of an earlier read, as a summary. */
function pageSummary(args: JsonObject): JsonObject {
  const input = z.strictObject({
    provider: z.string().default('h5'),
    rawTree: z.record(z.string(), z.unknown()),
    rawTreeId: z.string().optional(),
  });
  const { provider, rawTree, rawTreeId } = parseArguments(input, args);
  if (isRecord(rawTree.summary)) return { ...rawTree.summary, provider, rawTreeId };
  const { controls, ...page } = isRecord(rawTree.dom) ? rawTree.dom : ({} as JsonObject);
  if (!Array.isArray(controls))
    throw new TillerError('invalid_argument', 'rawTree: must be the result of a command that reads a page.', {
      field: 'rawTree',
    });
  return { provider, rawTreeId, page, nodes: controls, truncated: rawTree.truncated };
}
