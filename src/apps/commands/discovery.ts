import { z } from 'zod';
import { parseArguments } from '../../command/arguments.ts';
import { invalidArgument, missingArgument, TillerError, toFailure } from '../../core/errors.ts';
import { bytesOf, isRecord, type JsonObject } from '../../core/json.ts';
import { maskKeysIn } from '../../core/redaction/index.ts';
import { escapedSize } from '../../core/reply-size.ts';
import { actionHint } from '../model/action-hints.ts';
import { isPage, PLATFORMS, PROVIDERS, providersOf } from '../model/actions.ts';
import { decisionFor, formsOf, offeredSteps } from '../operations/intent/decision.ts';
import { defaultedIds } from './default-target.ts';
import {
  type AppCommand,
  chooseOperation,
  commandsByName,
  DOMAINS,
  findCommands,
  type OperationList,
  operationOf,
  scriptCatalog,
} from './table.ts';

const MAX_BYTES = 98_304;

export const discoveryInput = z.strictObject({
  command: z.string().optional().describe("Give this command's contract."),
  domain: z.string().optional().describe('List only this domain, such as web or execution.'),
  operation: z.string().optional().describe('With command: only this operation.'),
  platform: z.enum(PLATFORMS).optional().describe("With action or decide: only this platform's."),
  provider: z.enum(PROVIDERS).optional().describe("Likewise, only this provider's."),
  action: z.string().optional().describe("Give this action's arguments. With decide: only this action."),
  includeOptions: z.boolean().optional().describe('List contracts, not only names.'),
  client_id: z.string().min(1).max(200).optional().describe('Accepted, and not used.'),
});

type Filters = z.output<typeof discoveryInput>;

const TARGET_KINDS = { web: 'web-session', android: 'android-app', ios: 'ios-app', multi: 'explicit', host: 'none' };

const CLOSE = z
  .strictObject({ action: z.literal('close') })
  .describe("The last of a list. It closes a further tab, or else the browser, and only lets go of a phone's app.");

const USAGE =
  'Get a contract with {command}, narrowed by operation, or that of an action with {action}. Then call run {command, arguments, extract}, with extract null for the whole result. Ids may be left out for your current target, which open and web-open set.';

/** The reply of the `capabilities` tool. It is never pruned: a query that is too wide is refused. */
export function capabilities(args: unknown, replyBytes?: number): JsonObject {
  try {
    const { client_id: _, ...filters } = parseArguments(discoveryInput, args);
    const reply = answer(filters);
    const [attemptedBytes, limitBytes] = replyBytes ? [escapedSize(reply), replyBytes] : [bytesOf(reply), MAX_BYTES];
    if (attemptedBytes <= limitBytes) return reply;
    const example = { command: 'intent', operation: 'decide', platform: 'web', action: 'tap' };
    const message = `That would be ${attemptedBytes} bytes, and the limit is ${limitBytes}. Ask for one domain, or one command and operation.`;
    const details = { attemptedBytes, limitBytes, filters, example };
    throw new TillerError('discovery_output_too_large', message, details);
  } catch (error) {
    return maskKeysIn({ ...toFailure(error) });
  }
}

function answer(filters: Filters): JsonObject {
  const { command, action, domain, operation } = filters;
  const isOfAnAction = action !== undefined && (command ?? 'act') === 'act' && (domain ?? operation) === undefined;
  if (isOfAnAction) return actionContract(filters);
  return command === undefined ? directory(filters) : detail(findCommands(command), filters);
}

/** The arguments of one of the actions that `act` takes. */
function actionContract({ platform, provider, action }: Filters): JsonObject {
  if (action === 'close') return { ok: true, action, platforms: PLATFORMS, inputSchema: schemaOf([CLOSE]) };
  const steps = stepsFor({ platform, provider, action }, true);
  return {
    ok: true,
    action,
    platforms: [...new Set(steps.map((step) => step.platform))],
    inputSchema: schemaOf(formsOf(steps).map((form) => form.omit({ provider: true }))),
  };
}

function stepsFor({ platform, provider, action }: Filters, mayEvaluate = false) {
  const offered = (platform ? [platform] : PLATFORMS).flatMap((each) =>
    providersOf(each)
      .filter((it) => (provider ?? it) === it)
      .flatMap((it) =>
        offeredSteps(each, it, mayEvaluate).map((name) => ({ name, platform: each, onPage: isPage(each, it) })),
      ),
  );
  if (platform && offered.length === 0)
    throw invalidArgument('provider', `${platform} has only ${providersOf(platform).join(', ')}.`);
  const steps = offered.filter(({ name }) => (action ?? name) === name);
  if (steps.length > 0) return steps;
  const hint = actionHint(action ?? '', [...new Set(offered.map(({ name }) => name))]);
  throw invalidArgument('action', `there is no action ${action?.slice(0, 60)} here.${hint}`);
}

function directory({ domain, includeOptions, ...narrower }: Filters): JsonObject {
  const stray = Object.entries(narrower).find(([, value]) => value !== undefined)?.[0];
  if (stray) throw invalidArgument(stray, 'narrows one command, so it needs command.');
  if (domain !== undefined && !Object.hasOwn(DOMAINS, domain)) {
    const why =
      domain === 'android' ? 'android is a platform, and no domain.' : `There is no domain ${domain.slice(0, 60)}.`;
    const message = `${why} Choose from: ${Object.keys(DOMAINS).join(', ')}.`;
    throw new TillerError('unknown_domain', message, { field: 'domain' });
  }
  const entry = (commands: OperationList) => {
    const { name, summary } = commands[0].group ?? commands[0];
    return includeOptions ? detail(commands, {}) : { command: name, summary };
  };
  const listed = (domain === undefined ? Object.keys(DOMAINS) : [domain]).map((name) => [
    name,
    [...commandsByName.values()].filter(([first]) => first.domain === name).map(entry),
  ]);
  return {
    ok: true,
    surface: 'compact',
    supportedTargets: PLATFORMS,
    commandDomains: Object.fromEntries(Object.entries(DOMAINS).map(([name, [summary]]) => [name, summary])),
    usage: USAGE,
    domains: Object.fromEntries(listed),
  };
}

function detail(all: OperationList, { command: _, includeOptions: _all, domain, ...selection }: Filters): JsonObject {
  if (domain !== undefined) throw invalidArgument('domain', 'give command or domain, not both.');
  const { name, summary, details, platform = 'host' as const } = all[0].group ?? all[0];
  const role = all[0].group?.role ?? 'capability';
  const chosen = narrow(all, name, selection);
  const forms = chosen.map(formOf);
  const permission = chosen.find((command) => command.permission)?.permission ?? null;
  const mutation = chosen.every(({ effect }) => effect !== 'reads');
  const mayMutate = chosen.some(({ effect }) => effect !== 'reads');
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
    options: [...new Set(forms.flatMap(({ shape }) => Object.keys(shape)))],
    inputSchema: schemaOf(forms),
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

function narrow(commands: OperationList, name: string, { operation, platform, provider, action }: Filters) {
  if (operation !== undefined && !commands[0].group) throw invalidArgument('operation', `${name} has no operations.`);
  const narrower = platform ? 'platform' : provider ? 'provider' : action === undefined ? undefined : 'action';
  if (narrower && name === 'intent' && operation === undefined) throw missingArgument('operation');
  if (narrower && (name !== 'intent' || operation !== 'decide'))
    throw invalidArgument(narrower, 'narrows only an action, or the operation decide of intent.');
  const all = operation === undefined ? commands : [chooseOperation(commands, operation)];
  if (name !== 'intent') return all;

  // The runtime checks an action once it knows the Intent's provider, so the table's own schema leaves it open.
  const decision = decisionFor(stepsFor({ platform, provider, action }));
  return all.map((it) => (it.name === 'intent.decide' ? { ...it, input: it.input.extend({ decision }) } : it));
}

function formOf(command: AppCommand): z.ZodObject {
  const { group, summary: description } = command;
  const { shape } = command.input;
  const defaulted = defaultedIds(command).flatMap((id) => (id in shape ? [[id, z.optional(shape[id])]] : []));
  const input = command.input.extend(Object.fromEntries(defaulted));
  if (!group) return input;
  return z.strictObject({ operation: z.literal(operationOf(command)), ...input.shape }).meta({ description });
}

function schemaOf(forms: z.ZodObject[]): JsonObject {
  const [only] = forms;
  const schema = z.toJSONSchema(only && forms.length === 1 ? only : z.union(forms), { io: 'input' });
  return { type: 'object', ...JSON.parse(JSON.stringify(schema, withoutNoise)) };
}

/** A model reads this, so it goes without what says nothing, and without a selector's keys three times over. */
function withoutNoise(key: string, value: unknown): unknown {
  if (key === 'within' && isRecord(value)) return { type: 'object', description: value.description };
  const isUnbounded = typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER;
  return isUnbounded || ['$schema', 'propertyNames', 'minLength'].includes(key) ? undefined : value;
}
