import { z } from 'zod';
import { parseArguments } from '../../command/arguments.ts';
import { missingArgument, TillerError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { parseAppCommand } from '../commands/table.ts';
import { DEFAULT_BUDGET } from './envelope.ts';
import { extract, output } from './extract-schema.ts';

const runRequest = z.object({
  extract,
  output: output.optional(),
  command: z.string(),
  arguments: z.record(z.string(), z.unknown()).default({}),
  client_id: z.string().min(1).max(200).optional(),
});

export function readRunRequest(request: unknown) {
  if (isRecord(request)) {
    const field = Object.keys(request).find((name) => !Object.hasOwn(runRequest.shape, name));
    if (field !== undefined) {
      const message = `There is no argument named ${field}. run takes command, arguments, extract and output; the command's own go inside arguments.`;
      throw new TillerError('unsupported_argument', message, { field });
    }
    if (request.extract === undefined) {
      const missing = missingArgument('extract');
      throw missing.with({}, `${missing.message} Pass null for the whole result.`);
    }
  }
  const { extract, output, command: name, arguments: args } = parseArguments(runRequest, request);
  return { name, invocation: parseAppCommand(name, args), extract, maxBytes: output?.maxBytes ?? DEFAULT_BUDGET };
}
