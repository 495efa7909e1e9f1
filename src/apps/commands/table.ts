import type { Command } from '../../command/command.ts';
import { dispatch, type Incoming, parse } from '../../command/dispatch.ts';
import { invalidArgument, missingArgument, TillerError } from '../../core/errors.ts';
import { type JsonObject, nestsDeeperThan } from '../../core/json.ts';
import { suggest } from '../../core/suggest.ts';
import type { Responses } from '../envelope/responses.ts';
import { textOf, withKeysMasked } from '../envelope/text.ts';
import type { ClientServices } from '../front.ts';
import { target } from '../model/target.ts';
import type { CurrentTargets } from '../operations/current-target.ts';
import type { Intents } from '../operations/intent/intents.ts';
import { targetIn } from '../operations/script/calls.ts';
import type { Scripts } from '../operations/script/scripts.ts';
import { PERMISSIONS } from '../operations/script/spec.ts';
import { androidActionCommands, flutterCommands } from './android-actions.ts';
import { androidAppCommands, logcat, uiaRuntimeCommands } from './android-apps.ts';
import { coreCommands } from './core.ts';
import type { AppFacts, ClientFacts } from './define.ts';
import { evidenceCommands } from './evidence.ts';
import { type IdempotencyCache, withRequestId } from './idempotency-cache.ts';
import { intentCommands } from './intent.ts';
import { iosCommands } from './ios.ts';
import { ownershipCommands } from './ownership.ts';
import { runtimeCommands } from './runtime.ts';
import type { ScreenServices } from './screen/address.ts';
import { scriptCommands } from './script.ts';
import { webPageCommands } from './web.ts';
import { webSessionCommands, webStorageCommands } from './web-sessions.ts';
import { webViewCommands } from './webview.ts';

const MAX_DEPTH = 64;

/** All that the app commands together ask of the runtime. */
interface AppServices extends ScreenServices {
  intents: Intents;
  scripts: Scripts;
  responses: Responses;
  requests: IdempotencyCache;
  currentTargets: CurrentTargets;
}

type Declared =
  | (Command<AppServices & { scriptCatalog: typeof scriptCatalog }> & AppFacts & { inClient?: never })
  | (Command<ClientServices> & ClientFacts);

export type AppCommand = Declared & { domain: string };

const executionCommands = [...intentCommands, ...scriptCommands, ...runtimeCommands, ...ownershipCommands];

export const DOMAINS: Record<string, [summary: string, ...commands: Declared[]]> = {
  execution: ['Intents, Scripts and the runtime.', ...executionCommands],
  evidence: ['Archives of what was done, and saved replies.', ...evidenceCommands],
  core: ['What can be reached, and what it shows.', ...coreCommands],
  app: ['Installing, launching and permissions on Android.', ...androidAppCommands],
  action: ['Single actions on Android.', ...androidActionCommands],
  flutter: ['Flutter apps.', ...flutterCommands],
  webview: ['Web content inside Android apps.', ...webViewCommands],
  ios: ['iOS apps.', ...iosCommands],
  web: ['Web apps in Chromium.', ...webSessionCommands, ...webPageCommands, ...webStorageCommands],
  diagnostics: ['Device logs.', logcat],
  advanced: ['Helpers on the device.', ...uiaRuntimeCommands],
};

/** Every app command, with each operation as one of its own, such as `intent.start`. */
export const appCommands: readonly AppCommand[] = Object.entries(DOMAINS).flatMap(([domain, [, ...commands]]) =>
  commands.map((command) =>
    // Intents and Scripts have ids of their own, and a client has no memory.
    command.inClient || command.group?.role === 'execution'
      ? { ...command, domain }
      : { ...command, ...withRequestId(command), domain },
  ),
);

export type OperationList = [AppCommand, ...AppCommand[]];

/** By the name that `run` takes: one command, or the operations of one. */
export const commandsByName = new Map<string, OperationList>();
for (const command of appCommands) {
  const { name } = command.group ?? command;
  commandsByName.set(name, [...(commandsByName.get(name) ?? []), command] as OperationList);
}

/** Empty for a command that has no operations. */
export const operationOf = ({ name }: AppCommand) => name.split('.')[1] ?? '';

export const noSuchCommand = (name: string) =>
  name === 'capabilities'
    ? 'capabilities is a tool of its own, and no command of run. At the command line it is `tiller app --help`.'
    : `There is no command ${name.slice(0, 100)}.${suggest(name, [...commandsByName.keys()])}`;

export function findCommands(name: string): OperationList {
  const found = commandsByName.get(name);
  if (!found) throw new TillerError('unknown_command', noSuchCommand(name), { field: 'command' });
  return found;
}

export function chooseOperation(commands: OperationList, operation: unknown): AppCommand {
  if (!commands[0].group) return commands[0];
  if (operation === undefined) throw missingArgument('operation');
  const found = commands.find((command) => operationOf(command) === operation);
  if (found) return found;
  const hint = suggest(String(operation), commands.map(operationOf));
  throw invalidArgument('operation', `there is no operation ${JSON.stringify(operation).slice(0, 60)}.${hint}`);
}

/** The commands that each permission opens to `ctx.call`. */
export function scriptCatalog(): Record<string, string[]> {
  const tools: Record<string, string[]> = { 'terminal.run': ['os_*'], 'window.control': ['window_*'] };
  const openedBy = (permission: string) =>
    [...commandsByName].flatMap(([name, commands]) =>
      commands.some((it) => it.permission === permission) ? name : [],
    );
  return Object.fromEntries(PERMISSIONS.map((permission) => [permission, tools[permission] ?? openedBy(permission)]));
}

export type AppInvocation = { command: AppCommand; args: JsonObject };

export function parseAppCommand(name: string, given: JsonObject): AppInvocation {
  const commands = findCommands(name);
  const deep = Object.keys(given).find((field) => nestsDeeperThan(given[field], MAX_DEPTH));
  if (deep) throw invalidArgument(deep, `nests more than ${MAX_DEPTH} deep.`);
  const { operation, ...rest } = given;
  const command = chooseOperation(commands, operation);
  return { command, args: parse<never>(command, command.group ? rest : given).args };
}

export async function dispatchInRuntime(
  { command, args }: AppInvocation,
  incoming: Incoming & AppServices,
  options?: { unmasked: boolean },
) {
  const tool = (command.group ?? command).name;
  if (!command.inClient) {
    const present = (data: object | undefined) => {
      const result: JsonObject = { ...data };
      if (command.givesText?.(args)) return { text: String(result.text) };
      const screen = target.safeParse(result.target).data ?? targetIn(command, args) ?? incoming.current?.target;
      const shown = screen && !command.group ? incoming.current?.shownOf(screen) : undefined;
      return { text: textOf(incoming.caller.origin === 'agent' ? withKeysMasked(result) : result, shown) };
    };
    return dispatch({ command: { ...command, present }, args }, { ...incoming, scriptCatalog, tool }, options);
  }
  const message = `This operation of ${tool} runs in the CLI or the MCP server, and not in the runtime.`;
  throw new TillerError('unknown_command', message);
}
