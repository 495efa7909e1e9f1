import { z } from 'zod';
import { parseArguments } from '../../command/arguments.ts';
import { invalidArgument, missingArgument, TillerError } from '../../core/errors.ts';
import { type JsonObject, nestsDeeperThan } from '../../core/json.ts';
import {
  type AppCommand,
  chooseOperation,
  type Operation,
  requestId,
  takesRequestId,
  type Work,
} from '../commands/define.ts';
import { findCommand } from '../commands/table.ts';
import { DEFAULT_BUDGET } from './envelope.ts';
import { type Extract, extract, output } from './extract-schema.ts';

const MAX_DEPTH = 64;

const anything = z.unknown().optional();
const outline = z.strictObject({
  command: anything,
  arguments: anything,
  extract: anything,
  output: anything,
  client_id: anything,
});

const parts = z.object({
  extract,
  output: output.optional(),
  command: z.string(),
  arguments: z.record(z.string(), z.unknown()).default({}),
  client_id: z.string().min(1).max(200).optional(),
});

/** A command whose arguments have been checked. */
export interface Invocation {
  command: AppCommand;
  operation: Operation;
  args: JsonObject;
  requestId: string | undefined;
  work: Work;
}

export function readRunRequest(request: unknown): {
  invocation: Invocation;
  extract: Extract | null;
  maxBytes: number;
} {
  const given = outline.safeParse(request).error?.issues[0];
  if (given?.code === 'unrecognized_keys') {
    const [field] = given.keys;
    const message = `There is no argument named ${field}. run takes command, arguments, extract and output; the command's own go inside arguments.`;
    throw new TillerError('unsupported_argument', message, { field });
  }
  if (parseArguments(outline, request).extract === undefined) {
    const { code, message, details } = missingArgument('extract');
    throw new TillerError(code, `${message} Pass null for the whole result.`, details);
  }
  const { extract, output, command, arguments: args } = parseArguments(parts, request);
  return { invocation: invoke(findCommand(command), args), extract, maxBytes: output?.maxBytes ?? DEFAULT_BUDGET };
}

export function invoke(command: AppCommand, args: JsonObject): Invocation {
  const deep = Object.keys(args).find((name) => nestsDeeperThan(args[name], MAX_DEPTH));
  if (deep) throw invalidArgument(deep, `nests more than ${MAX_DEPTH} deep.`);
  const { operation, rest } = chooseOperation(command, args);
  if (!takesRequestId(command, operation))
    return { command, operation, args, requestId: undefined, work: operation.prepare(rest) };
  const { requestId: _, ...own } = rest;
  return {
    command,
    operation,
    args,
    ...{ requestId: parseArguments(z.object({ requestId }), rest).requestId },
    work: operation.prepare(own),
  };
}
