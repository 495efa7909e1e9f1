import { z } from 'zod';
import { parseArguments } from '../../command/arguments.ts';
import type { Caller } from '../../core/caller.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import type { Deadline } from '../../core/deadline.ts';
import { invalidArgument, missingArgument } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { suggest } from '../../core/suggest.ts';
import type { Apps } from '../apps.ts';
import type { DeviceOwner } from '../targets/ownership.ts';

export const DOMAINS = {
  execution: 'Intents, Scripts and the runtime.',
  evidence: 'Archives of what was done, and saved replies.',
  core: 'What can be reached, and what it shows.',
  app: 'Installing, launching and permissions on Android.',
  action: 'Single actions on Android.',
  flutter: 'Flutter apps.',
  webview: 'Web content inside Android apps.',
  ios: 'iOS apps.',
  web: 'Web apps in Chromium.',
  diagnostics: 'Device logs.',
  advanced: 'Helpers on the device.',
};

export const PERMISSIONS = [
  'app.read',
  'app.interact',
  'capture.read',
  'app.lifecycle',
  'app.permissions',
  'app.test',
  'terminal.run',
  'window.control',
] as const;

export type Permission = (typeof PERMISSIONS)[number];

export interface AppContext {
  apps: Apps;
  caller: Caller;
  /** It outlasts the caller: leaving cancels nothing. */
  deadline: Deadline;
  /** Given by a Script, which numbers its own actions. */
  actionId?: string;
  operator?: DeviceOwner;
  /** For a Script's call: who started the Script. Their fence holds, wherever the Script runs. */
  starter?: Caller;
}

export interface RuntimeControl {
  status(): Promise<JsonObject>;
  start(): Promise<JsonObject>;
  stop(): Promise<JsonObject>;
}

/** For commands that work with no runtime, or a hung one. */
export interface ClientContext {
  caller: Caller;
  config: ConfigFolder;
  runtime: RuntimeControl;
}

export interface OperationFacts {
  /** It may change the app or the machine. */
  mutation?: boolean;
  /** What a Script needs to call it. Without one, Scripts can't. */
  permission?: Permission;
  /** The caller's environment travels with the request. */
  startsProcess?: boolean;
  /** The path, in its arguments, of text that is typed and so may be a password. */
  typedIn?: readonly string[];
  /** Where its relative paths start, if not in the caller's folder. */
  folderOf?(args: JsonObject, apps: Apps): string | undefined;
  /** `run` delivers its result's `text` alone. */
  givesText?(args: JsonObject): boolean;
  summary?: string;
}

export type Work =
  | { inClient: false; run(context: AppContext): Promise<JsonObject> }
  | { inClient: true; run(context: ClientContext): Promise<JsonObject> };

export interface Operation extends OperationFacts {
  input: z.ZodObject;
  inClient: boolean;
  /** Checks the arguments, and does nothing yet. */
  prepare(args: unknown): Work;
}

export interface AppCommand {
  name: string;
  domain: keyof typeof DOMAINS;
  summary: string;
  details?: string | undefined;
  role?: 'execution' | 'evidence' | 'expert';
  platform: 'host' | 'multi' | 'android' | 'ios' | 'web';
  /** The kind of evidence that its result is, for a Script's assertions. */
  stream?: string;
  /** By the argument `operation`. A command that does one thing has it under the empty name. */
  operations: Record<string, Operation>;
}

type Definition<Shape extends z.ZodRawShape, Context> = OperationFacts & {
  input: Shape;
  handle(args: z.output<z.ZodObject<Shape>>, context: Context): JsonObject | Promise<JsonObject>;
};

export function operation<Shape extends z.ZodRawShape>({
  input,
  handle,
  ...facts
}: Definition<Shape, AppContext>): Operation {
  const schema = z.strictObject(input);
  const prepare = (args: unknown): Work => {
    const parsed = parseArguments(schema, args) as z.output<z.ZodObject<Shape>>;
    return { inClient: false, run: async (context) => handle(parsed, context) };
  };
  return { ...facts, input: schema, inClient: false, prepare };
}

export function clientOperation<Shape extends z.ZodRawShape>({
  input,
  handle,
  ...facts
}: Definition<Shape, ClientContext>): Operation {
  const schema = z.strictObject(input);
  const prepare = (args: unknown): Work => {
    const parsed = parseArguments(schema, args) as z.output<z.ZodObject<Shape>>;
    return { inClient: true, run: async (context) => handle(parsed, context) };
  };
  return { ...facts, input: schema, inClient: true, prepare };
}

export const requestId = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe('A repeat with the same id and arguments gives the first result, and does nothing again.');

/** Intents and Scripts have ids of their own, and what runs in the client has no memory. */
export const takesRequestId = (command: AppCommand, { inClient }: Operation) =>
  command.role !== 'execution' && !inClient;

/** The operation that the arguments name, and the rest of them. */
export function chooseOperation(
  { operations }: AppCommand,
  args: JsonObject,
): { operation: Operation; rest: JsonObject } {
  if (operations['']) return { operation: operations[''], rest: args };
  const { operation: name, ...rest } = args;
  if (name === undefined) throw missingArgument('operation');
  return { operation: operationNamed(operations, name), rest };
}

export function operationNamed(operations: AppCommand['operations'], name: unknown): Operation {
  const found = typeof name === 'string' && Object.hasOwn(operations, name) ? operations[name] : undefined;
  if (found) return found;
  throw invalidArgument(
    'operation',
    `there is no operation ${JSON.stringify(name)?.slice(0, 60)}.${suggest(String(name), Object.keys(operations))}`,
  );
}
