import { resolve } from 'node:path';
import { TillerError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { LONGEST_REQUEST_MS } from '../mailbox/protocol.ts';
import { startWhenApproved } from './approval.ts';
import { type CliContext, type CliDriver, waitsWithin } from './context.ts';
import { print, printJson, tell } from './print.ts';

const PAGE_BYTES = 1024 * 1024;

/** How long `exec` gathers output before it prints for the first time. */
const FIRST_WAIT_MS = 100;

export const cursorOf = (reply: JsonObject) => ({ since_seq: reply.next_seq, since_offset: reply.next_offset });

/** A command that has opened a shell has done what it was run for. */
export const exitCodeOf = ({ exit_code, reason }: JsonObject) =>
  typeof exit_code === 'number' ? exit_code : Number(reason !== 'inner_shell');

function printDropped({ dropped_bytes }: JsonObject): void {
  if (dropped_bytes) tell(`${dropped_bytes} older bytes of output are no longer kept.`);
}

export function printPage(reply: JsonObject): void {
  printDropped(reply);
  print(String(reply.output));
}

export function printPartial({ partial }: JsonObject): void {
  if (partial) print(`${partial}\n`);
}

/** Prints one page, and says where the next one starts. */
function printOutput(reply: JsonObject): void {
  printPage(reply);
  const cursor = `--since-seq ${reply.next_seq} --since-offset ${reply.next_offset}`;
  if (reply.has_more) tell(`There is more: \`tiller session read ${reply.session_id} ${cursor}\``);
  else printPartial(reply);
}

/** Nothing gives up on a command line, so its wait lasts as long as it asks. */
const callPatiently = (context: CliContext, command: string, args: JsonObject) =>
  context.call(command, args, { waitMs: LONGEST_REQUEST_MS });

/** `exec` with --until or --until-port, which leaves the command running. */
const execUntilReady: CliDriver = async (args, context) => {
  const reply = await callPatiently(context, 'session.exec', {
    max_bytes: context.json ? undefined : PAGE_BYTES,
    ...args,
  });
  const isReady = reply.matched !== false && reply.listening !== false;
  if (context.json) printJson(reply);
  else {
    printOutput(reply);
    if (reply.note) tell(String(reply.note));
    const how = reply.done ? `ended with ${reply.exit_code}` : `is running in ${reply.session_id}`;
    if (!reply.done || !isReady) tell(`The command ${how}, and is ${isReady ? 'ready' : 'not ready'}.`);
  }
  return isReady ? 0 : exitCodeOf(reply) || 1;
};

/** Prints a command's output as it comes, and exits with its code. */
export const exec: CliDriver = async (given, context) => {
  // A path on a command line starts where it was typed.
  const isRelative = typeof given.cwd === 'string' && /^[^~/]/.test(given.cwd);
  const args = isRelative ? { ...given, cwd: resolve(process.cwd(), String(given.cwd)) } : given;
  if (args.until !== undefined || args.until_port !== undefined) return execUntilReady(args, context);
  if (context.json) {
    const reply = await callPatiently(context, 'session.exec', args);
    printJson(reply);
    return exitCodeOf(reply);
  }

  const nextWait = waitsWithin(args.timeout_ms);
  const max_bytes = args.max_bytes ?? PAGE_BYTES;
  const start = () =>
    context.call('session.exec', { ...args, timeout_ms: Math.min(FIRST_WAIT_MS, nextWait()), max_bytes });
  const starting = startWhenApproved(start, args, context);
  const sessionOf = ({ session_id }: JsonObject) => ({ session_id, client_id: args.client_id });
  // The first Ctrl+C is for the command. A second one finds no listener, and ends this process alone.
  process.once('SIGINT', () => {
    starting.then((reply) => context.call('session.send', { ...sessionOf(reply), keys: ['ctrl+c'] })).catch(() => {});
  });

  let reply = await starting.catch((error) => {
    if (error instanceof TillerError && error.details.screen) tell(`The session shows:\n${error.details.screen}`);
    throw error;
  });
  let past_quiet = false;
  const firstNote = String(reply.note ?? '');
  if (firstNote) tell(firstNote);
  for (let late = false; ; late = nextWait() === 0) {
    printPage(reply);
    const isOver = reply.done || reply.reason === 'waiting_input' || reply.reason === 'inner_shell';
    if (isOver ? !reply.has_more : late) break;
    if (reply.reason === 'quiet') {
      past_quiet = true;
      const doing = reply.editor ? `waits for the editor ${reply.editor}` : 'is quiet and accepts input';
      tell(`The command ${doing}. Still waiting; \`tiller session attach ${reply.session_id}\` reaches it.`);
    }
    const position = { ...sessionOf(reply), goal_id: args.goal_id, command_id: reply.command_id, ...cursorOf(reply) };
    reply = await context.call('session.follow', { ...position, past_quiet, timeout_ms: nextWait(), max_bytes });
  }
  if (reply.stalled) tell('This command has now failed in the same way three times running.');
  if (reply.note && !firstNote.includes(String(reply.note))) tell(String(reply.note));
  if (!reply.done && reply.reason !== 'inner_shell') {
    printPartial(reply);
    const doing = reply.reason === 'waiting_input' ? `waiting for ${reply.editor ?? 'input'}` : 'still running';
    const id = reply.session_id;
    tell(`The command is ${doing} in ${id}. Go on with \`tiller session attach ${id}\`, send or read.`);
  }
  return exitCodeOf(reply);
};

interface SearchMatch {
  line: number;
  text: string;
  before?: string[];
  after?: string[];
}

/** Prints the matches as `grep -n` does, and exits as it does. */
const search: CliDriver = async (args, context) => {
  const paged = context.json || args.max_bytes !== undefined;
  let reply = await callPatiently(context, 'session.read', paged ? args : { ...args, max_bytes: PAGE_BYTES });
  if (context.json) {
    printJson(reply);
    return 0;
  }

  const next = nextPageOf(args, reply);
  let last = 0;
  for (; ; reply = await context.call('session.read', next(reply))) {
    printDropped(reply);
    const lines: string[] = [];
    for (const { line, text, before = [], after = [] } of reply.matches as SearchMatch[]) {
      if (args.context && last > 0 && line - before.length > last + 1) lines.push('--\n');
      last = line - before.length - 1;
      for (const shown of [...before, text, ...after]) lines.push(`${++last}${last === line ? ':' : '-'}${shown}\n`);
    }
    print(lines.join(''));
    if (paged || !reply.has_more) break;
  }
  tellOfMore(reply);
  return last > 0 ? 0 : 1;
};

/** The arguments that read on from a reply, without waiting again. */
function nextPageOf(args: JsonObject, first: JsonObject): (reply: JsonObject) => JsonObject {
  const { until, until_done, wait_ms, ...rest } = args;
  const scope = until_done && !until && args.since_seq === undefined ? first.command_id : undefined;
  return (reply) => ({ command_id: scope ?? undefined, ...rest, ...cursorOf(reply), max_bytes: PAGE_BYTES });
}

function tellOfMore({ has_more, next_seq, next_offset }: JsonObject): void {
  if (has_more) tell(`There is more: --since-seq ${next_seq} --since-offset ${next_offset}`);
}

/** Prints all the output that is there, unless --max-bytes asks for one page. */
export const read: CliDriver = async (args, context) => {
  if (args.search !== undefined) return search(args, context);
  const paged = context.json || args.max_bytes !== undefined;
  let reply = await callPatiently(context, 'session.read', paged ? args : { ...args, max_bytes: PAGE_BYTES });
  const isUnmatched = reply.matched === false && !context.json;
  const exitCode = isUnmatched ? 1 : args.until_done && reply.reason !== 'ready' ? exitCodeOf(reply) : 0;
  if (context.json) {
    printJson(reply);
    return exitCode;
  }

  const next = nextPageOf(args, reply);
  for (printPage(reply); reply.has_more && !paged; printPage(reply))
    reply = await context.call('session.read', next(reply));
  printPartial(reply);
  if (args.tail && reply.truncated) tell(`Those are only the last lines that fit. --max-bytes gives more room.`);
  if (args.format === 'screen') print('\n');
  tellOfMore(reply);
  if (isUnmatched) tell(`Nothing matched --until, and the session is ${reply.state}.`);
  return exitCode;
};

/** Prints the answer, if it was asked to wait for one. */
export const send: CliDriver = async (args, context) => {
  const reply = await callPatiently(context, 'session.send', args);
  if (context.json) printJson(reply);
  else if (reply.screen !== undefined) print(`${reply.screen}\n`);
  else if (reply.output !== undefined) printOutput(reply);
  if (reply.note && !context.json) tell(String(reply.note));
  if (reply.matched !== false || context.json) return 0;
  tell(`Nothing matched --until, and the session is ${reply.state}.`);
  return 1;
};
