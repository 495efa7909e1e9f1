import { type Envelope, exitCodeOf, failureEnvelope } from '../apps/envelope/envelope.ts';
import { AppFront } from '../apps/front.ts';
import type { CommandLine } from '../command/command-line.ts';
import { currentCaller } from '../core/caller.ts';
import { toFailure } from '../core/errors.ts';
import { type JsonObject, pick } from '../core/json.ts';
import type { CliContext } from './context.ts';
import { appHelp } from './help.ts';
import { print, printJson } from './print.ts';

const FILTERS = ['operation', 'platform', 'provider', 'action', 'domain'];

const commandOf = ({ entry }: CommandLine) => entry?.name.replace('app.', '');

/** The `run` request that a command line stands for. */
export function requestOf(line: CommandLine): JsonObject {
  const { extract = null, output, ...args } = line.args;
  return { command: commandOf(line), arguments: args, extract, output };
}

/** `tiller app`: one line of JSON for every outcome, and the exit code of the stage that failed. */
export async function app(line: CommandLine, { dist, mailbox, config }: CliContext): Promise<number> {
  const front = new AppFront(dist, mailbox);
  if (line.entry && !line.options.help)
    return printEnvelope(await front.run(requestOf(line), currentCaller(config.path)));
  const filters = pick(line.args, FILTERS);
  if (!line.entry && Object.keys(filters).length === 0) {
    print(appHelp(line.commandsBelow));
    return 0;
  }
  const reply = front.capabilities({ command: commandOf(line), ...filters });
  printJson(reply.inputSchema ?? reply);
  return reply.ok ? 0 : 1;
}

export function refuseApp(line: CommandLine, error: unknown): number {
  const failure = toFailure(error);
  return printEnvelope(failureEnvelope(commandOf(line) ?? failure.command, failure, 'validation'));
}

function printEnvelope(envelope: Envelope): number {
  printJson(envelope);
  return exitCodeOf(envelope);
}
