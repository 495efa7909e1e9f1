import { z } from 'zod';
import { parseArguments } from '../../command/arguments.ts';
import { invalidArgument, missingArgument, TillerError, toFailure } from '../../core/errors.ts';
import { bytesOf, isRecord, type JsonObject } from '../../core/json.ts';
import { maskKeysIn } from '../../core/redaction/index.ts';
import type { AppIndex } from '../front.ts';
import { INTENT_ACTIONS, isPage, PLATFORMS, PROVIDERS, providersOf, stepsOf } from '../model/actions.ts';
import { decisionFor } from '../operations/intent/decision.ts';
import {
  type AppCommand,
  DOMAINS,
  type Operation,
  operationNamed,
  PERMISSIONS,
  requestId,
  takesRequestId,
} from './define.ts';
import { openShapes, pathUses } from './paths.ts';
import { appCommands, findCommand } from './table.ts';

const MAX_BYTES = 98_304;

export const discoveryInput = z.strictObject({
  command: z.string().optional().describe("Give this command's contract."),
  domain: z.string().optional().describe('List only this domain, such as web or execution.'),
  operation: z.string().optional().describe('With command: only this operation.'),
  platform: z.enum(PLATFORMS).optional().describe("With decide: only this platform's actions."),
  provider: z.enum(PROVIDERS).optional().describe("Likewise, only this provider's."),
  action: z.string().optional().describe('Likewise, only this action.'),
  includeOptions: z.boolean().optional().describe('List contracts, not only names.'),
  client_id: z.string().min(1).max(200).optional().describe('Accepted, and not used.'),
});

type Filters = z.output<typeof discoveryInput>;

const TARGET_KINDS = { web: 'web-session', android: 'android-app', ios: 'ios-app', multi: 'explicit', host: 'none' };

const USAGE =
  'Get a contract with {command}, narrowed by operation. Then call run {command, arguments, extract}, with extract null for the whole result. Begin with web-open, or with devices for a phone.';

/** The reply of the `capabilities` tool. It is never pruned: a query that is too wide is refused. */
export function capabilities(args: unknown): JsonObject {
  try {
    const { client_id: _, ...filters } = parseArguments(discoveryInput, args);
    const reply = filters.command === undefined ? directory(filters) : detail(findCommand(filters.command), filters);
    const attemptedBytes = bytesOf(reply);
    if (attemptedBytes <= MAX_BYTES) return reply;
    const example = { command: 'intent', operation: 'decide', platform: 'web', action: 'tap' };
    const message = `That would be ${attemptedBytes} bytes, and the limit is ${MAX_BYTES}. Ask for one domain, or one command and operation.`;
    throw new TillerError('discovery_output_too_large', message, {
      attemptedBytes,
      limitBytes: MAX_BYTES,
      filters,
      example,
    });
  } catch (error) {
    return maskKeysIn({ ...toFailure(error) });
  }
}

function directory({ domain, includeOptions, ...narrower }: Filters): JsonObject {
  const stray = Object.entries(narrower).find(([, value]) => value !== undefined)?.[0];
  if (stray) throw invalidArgument(stray, 'narrows one command, so it needs command.');
  if (domain !== undefined && !Object.hasOwn(DOMAINS, domain)) {
    const why =
      domain === 'android' ? 'android is a platform, and no domain.' : `There is no domain ${domain.slice(0, 60)}.`;
    throw new TillerError('unknown_domain', `${why} Choose from: ${Object.keys(DOMAINS).join(', ')}.`, {
      field: 'domain',
    });
  }
  const entry = (command: AppCommand) =>
    includeOptions ? detail(command, {}) : { command: command.name, summary: command.summary };
  const listed = (domain === undefined ? Object.keys(DOMAINS) : [domain]).map((name) => [
    name,
    appCommands.filter((it) => it.domain === name).map(entry),
  ]);
  return {
    ok: true,
    surface: 'compact',
    supportedTargets: PLATFORMS,
    commandDomains: DOMAINS,
    usage: USAGE,
    domains: Object.fromEntries(listed),
  };
}

function detail(command: AppCommand, { command: _, includeOptions: _all, domain, ...selection }: Filters): JsonObject {
  if (domain !== undefined) throw invalidArgument('domain', 'give command or domain, not both.');
  const { name, summary, details, platform, role = 'capability' } = command;
  const chosen = operationsOf(command, selection);
  const inputSchema = schemaOf(command, chosen);
  const operations = chosen.map(([, operation]) => operation);
  const permission = operations.find((operation) => operation.permission)?.permission ?? null;
  const mutation = operations.every((operation) => operation.mutation);
  const mayMutate = operations.some((operation) => operation.mutation);
  return {
    ok: true,
    command: name,
    summary,
    details,
    targetApp: platform !== 'host' && name !== 'devices',
    role,
    platform,
    targetKind: TARGET_KINDS[platform],
    entrypoints: { mcp: true, cli: true, script: permission !== null },
    script: { supported: permission !== null, permission },
    execution: {
      kind: role === 'execution' ? 'operation' : mayMutate ? 'mutation' : 'query',
      mutation,
      conditionalMutation: mayMutate && !mutation,
      arbitration: mayMutate && platform !== 'host' ? 'target' : 'none',
    },
    options: Object.keys(propertiesOf(inputSchema)),
    inputSchema,
    selection: Object.keys(selection).length > 0 ? selection : undefined,
    contractVersion: 'aab.command/v1',
    ...(name === 'intent' && {
      executablePlatforms: PLATFORMS,
      providersByPlatform: Object.fromEntries(PLATFORMS.map((it) => [it, providersOf(it)])),
    }),
    ...(name === 'script' && {
      runtime: 'trusted-local-code',
      warning: 'A Script runs with your own rights. Its permissions gate ctx.call, and are no sandbox.',
      catalog: scriptCatalog(),
    }),
  };
}

/** The commands that each permission opens to `ctx.call`. */
export function scriptCatalog(): Record<string, string[]> {
  const allowedBy = (permission: string) =>
    appCommands.filter(({ operations }) => Object.values(operations).some((it) => it.permission === permission));
  const tools: Record<string, string[]> = { 'terminal.run': ['os_*'], 'window.control': ['window_*'] };
  return Object.fromEntries(
    PERMISSIONS.map((permission) => [permission, tools[permission] ?? allowedBy(permission).map(({ name }) => name)]),
  );
}

function operationsOf(command: AppCommand, { operation, platform, provider, action }: Filters): [string, Operation][] {
  if (operation !== undefined && command.operations[''])
    throw invalidArgument('operation', `${command.name} has no operations.`);
  const narrower = platform ? 'platform' : provider ? 'provider' : action === undefined ? undefined : 'action';
  if (narrower && command.name === 'intent' && operation === undefined) throw missingArgument('operation');
  if (narrower && (command.name !== 'intent' || operation !== 'decide'))
    throw invalidArgument(narrower, 'narrows only the operation decide of intent.');
  const all =
    operation === undefined
      ? Object.entries(command.operations)
      : [[operation, operationNamed(command.operations, operation)] as [string, Operation]];
  if (command.name !== 'intent') return all;

  const pairs = (platform ? [platform] : PLATFORMS).flatMap((each) =>
    providersOf(each)
      .filter((it) => (provider ?? it) === it)
      .map((it) => stepsOf(each, it).map((name) => ({ name, onPage: isPage(each, it) }))),
  );
  if (pairs.length === 0)
    throw invalidArgument(
      'provider',
      `${platform} has only ${Object.keys(INTENT_ACTIONS[platform ?? 'web']).join(', ')}.`,
    );
  const offered = [...new Set(pairs.flat().map(({ name }) => name))];
  const steps = pairs.flat().filter(({ name }) => (action ?? name) === name);
  if (steps.length === 0)
    throw invalidArgument(
      'action',
      `there is no action ${action?.slice(0, 60)} here. Choose from: ${offered.join(', ')}.`,
    );
  // The runtime checks an action once it knows the Intent's provider, so the table's own schema leaves it open.
  return all.map(([name, it]) => [
    name,
    name === 'decide' ? { ...it, input: it.input.extend({ decision: decisionFor(steps) }) } : it,
  ]);
}

function schemaOf(command: AppCommand, operations: [string, Operation][]): JsonObject {
  const forms = operations.map(([name, operation]) => {
    const shape = {
      ...(name && { operation: z.literal(name) }),
      ...operation.input.shape,
      ...(takesRequestId(command, operation) && { requestId }),
    };
    return z.strictObject(shape).meta({ description: operation.summary });
  });
  const [only] = forms;
  const schema = z.toJSONSchema(only && forms.length === 1 ? only : z.union(forms), { io: 'input' });
  return { type: 'object', ...JSON.parse(JSON.stringify(schema, brief)) };
}

/** A model reads this, so it goes without what says nothing, and without a selector's keys three times over. */
function brief(key: string, value: unknown): unknown {
  if (key === 'within' && isRecord(value)) return { type: 'object', description: value.description };
  const isUnbounded = typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER;
  return isUnbounded || ['$schema', 'propertyNames', 'minLength'].includes(key) ? undefined : value;
}

/** The arguments of a schema, whichever of its operations takes them. */
function propertiesOf(schema: JsonObject): Record<string, JsonObject> {
  const forms: unknown[] = Array.isArray(schema.anyOf) ? schema.anyOf : [schema];
  return Object.assign({}, ...forms.map((form) => (isRecord(form) ? form.properties : {})));
}

/** Whether any of its arguments, or of an action that it takes, is a path that is written. */
function writesFiles({ input }: Operation): boolean {
  let found = false;
  z.toJSONSchema(input, {
    io: 'input',
    override: ({ zodSchema }) => {
      found ||= pathUses.get(zodSchema)?.use === 'write' || openShapes.has(zodSchema);
    },
  });
  return found;
}

export function appIndex(): AppIndex {
  const typeOf = ({ type, anyOf }: JsonObject) =>
    typeof type === 'string' ? type : Array.isArray(anyOf) && anyOf[0]?.type === 'string' ? 'text-or-json' : 'json';
  const entries = appCommands.map((command) => {
    const properties = Object.entries(propertiesOf(schemaOf(command, Object.entries(command.operations))));
    const routes = Object.entries(command.operations).map(([name, it]) => [
      name,
      {
        inClient: it.inClient || undefined,
        startsProcess: it.startsProcess,
        writesFiles: writesFiles(it) || undefined,
      },
    ]);
    const flags = Object.fromEntries(properties.map(([name, property]) => [name, typeOf(property)]));
    return [
      command.name,
      { domain: command.domain, summary: command.summary, flags, routes: Object.fromEntries(routes) },
    ];
  });
  return Object.fromEntries(entries);
}
