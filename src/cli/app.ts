import { type Envelope, exitCodeOf, failureEnvelope } from '../apps/envelope/envelope.ts';
import { AppFront } from '../apps/front.ts';
import type { CommandLine } from '../command/command-line.ts';
import { currentCaller } from '../core/caller.ts';
import { invalidArgument, toFailure } from '../core/errors.ts';
import { type JsonObject, pick } from '../core/json.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { commandLineOwner } from '../process/agent-clients.ts';
import type { CliContext } from './context.ts';
import { appHelp } from './help.ts';
import { print, printJson, tell } from './print.ts';

const FILTERS = ['operation', 'platform', 'provider', 'action', 'domain'];

const commandOf = ({ entry }: CommandLine) => entry?.name.replace('app.', '');

/** `logcat` has formats of its own. */
const FORMATS = ['json', 'text'];

/** The `run` request that a command line stands for. */
export function requestOf(line: CommandLine): JsonObject {
  const { extract = null, output, format, ...args } = line.args;
  const isOwn = format !== undefined && !FORMATS.includes(String(format));
  if (isOwn && !line.entry?.input.properties.format) throw invalidArgument('format', `takes ${FORMATS.join(' or ')}.`);
  return { command: commandOf(line), arguments: isOwn ? { ...args, format } : args, extract, output };
}

/** `tiller app`: one line of JSON for every outcome, or else text, and the exit code of the stage that failed. */
export async function app(line: CommandLine, { dist, mailbox, config }: CliContext): Promise<number> {
  const front = new AppFront(dist, mailbox);
  if (line.entry && !line.options.help) {
    const caller = currentCaller(config.path);
    const request = { ...requestOf(line), client_id: commandLineOwner(caller) };
    if (line.args.format !== 'text') return printEnvelope(await front.run(request, caller));
    const { text, isError } = await front.runAsText(request, caller);
    print(text);
    return isError ? 1 : 0;
  }
  const filters = pick(line.args, FILTERS);
  if (!line.entry && Object.keys(filters).length === 0) {
    print(appHelp(line.commandsBelow));
    return 0;
  }
  const reply = front.capabilities({ command: commandOf(line), ...filters });
  printJson(reply.inputSchema ?? reply);
  return reply.ok ? 0 : 1;
}

/** A bad word may have stopped the parse before it came to `--format`. */
export function refuseApp(line: CommandLine, words: readonly string[], error: unknown): number {
  const failure = toFailure(error);
  if (words.some((word, at) => word === '--format=text' || (word === '--format' && words[at + 1] === 'text'))) {
    tell(`${maskKeys(failure.message)} (${failure.error})`);
    return 1;
  }
  return printEnvelope(failureEnvelope(commandOf(line) ?? failure.command, failure, 'validation'));
}

function printEnvelope(envelope: Envelope): number {
  printJson(envelope);
  return exitCodeOf(envelope);
}
