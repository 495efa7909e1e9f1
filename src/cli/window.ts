import { MAX_WAIT_MS } from '../core/deadline.ts';
import { hasCode, TillerError } from '../core/errors.ts';
import { startWhenApproved } from './approval.ts';
import { type CliDriver, relay, waitsWithin } from './context.ts';
import { print, printJson, tell } from './print.ts';
import { cursorOf, exitCodeOf, printPage, printPartial } from './session.ts';

const MAX_READ_BYTES = 4 * 1024 * 1024;

export const open: CliDriver = async (args, context) => {
  const reply = await context.call('open', args);
  if (context.json) printJson(reply);
  else if (reply.note) tell(String(reply.note));
  if (context.json || !reply.headless || args.headless) return 0;
  const commands = ['state', 'run ls', 'shot'].map((words) => `  ${context.program} ${words}\n`);
  print(`There is no display, so the window is open headless. Try:\n${commands.join('')}`);
  return 0;
};

/** Prints the output as it comes, and exits with the command's code. */
export const run: CliDriver = async (args, context) => {
  const nextWait = waitsWithin(args.timeout_ms);
  const starting = startWhenApproved(() => context.call('run', { ...args, timeout_ms: 0 }), args, context);
  const interrupt = () =>
    starting.then(({ session_id }) => context.call('session.send', { session_id, keys: ['ctrl+c'] })).catch(() => {});
  // The first Ctrl+C is for the command. A second one finds no listener, and ends this process alone.
  process.once('SIGINT', interrupt);
  process.once('SIGTERM', () => void interrupt().then(() => process.exit(143)));
  let reply = await starting;
  const { block, session_id, command_id } = reply;
  let output = '';
  let hasSaidWaiting = false;
  for (;;) {
    if (context.json) output += reply.output;
    else printPage(reply);
    if (reply.done ? !reply.has_more : nextWait() === 0) break;
    if (reply.state === 'waiting_input' && !hasSaidWaiting) tell(`The command is waiting for input in block ${block}.`);
    hasSaidWaiting ||= reply.state === 'waiting_input';
    reply = await context.call('run.follow', { session_id, command_id, ...cursorOf(reply), timeout_ms: nextWait() });
  }
  if (context.json) {
    printJson({ ...reply, block, output });
  } else if (reply.exit_code === null) {
    printPartial(reply);
    tell(
      reply.done
        ? `Block ${block} was closed before the command ended.`
        : `The command is still running in block ${block}.`,
    );
  }
  return exitCodeOf(reply);
};

export const readBlock: CliDriver = (args, context) =>
  relay('read')({ ...(!context.json && { max_bytes: MAX_READ_BYTES }), ...args }, context);

export const wait: CliDriver = async (args, context) => {
  const nextWait = waitsWithin(Number(args.timeout ?? 30) * 1000, MAX_WAIT_MS / 2);
  for (;;) {
    const ms = nextWait();
    try {
      return await relay('wait')({ ...args, timeout: ms / 1000 }, context);
    } catch (error) {
      if (!hasCode(error, 'timeout') || ms < MAX_WAIT_MS / 2) throw error;
    }
  }
};

export const edit: CliDriver = async (args, context) => {
  const { path } = await context.call('edit.examine', args);
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  // As git does, this takes the variable for shell text, so that it can hold flags.
  const { status } = spawnSync('/bin/sh', ['-c', `${editor} "$1"`, 'sh', String(path)], { stdio: 'inherit' });
  if (status !== 0)
    throw new TillerError(
      'editor_failed',
      `\`${editor}\` exited with ${status}. Set EDITOR, or open ${path} yourself.`,
    );
  const reply = await context.call('edit.examine', args);
  const problems = Array.isArray(reply.problems) ? reply.problems : [];
  if (problems.length > 0) throw new TillerError('settings_broken', problems.join(' '), { path });
  return context.succeed(reply, '');
};

/** A question doesn't end the wait, since the person can answer it in the block. */
export const prompt: CliDriver = async (args, context) => {
  const nextWait = waitsWithin(Number(args.timeout ?? Number.POSITIVE_INFINITY) * 1000, MAX_WAIT_MS / 2);
  let reply = await context.call('prompt', { ...args, timeout: 0 });
  const { block, turn } = reply;
  for (let hasSaid = false; !reply.done && nextWait() > 0; ) {
    if (reply.status === 'waiting' && !hasSaid) tell(`The agent in block ${block} is waiting for an answer.`);
    hasSaid ||= reply.status === 'waiting';
    reply = await context.call('prompt.follow', { block, turn, timeout: nextWait() / 1000, orQuestion: !hasSaid });
  }
  if (context.json) printJson(reply);
  else if (reply.status === 'done') print(reply.message ? `${reply.message}\n` : '');
  else
    tell(
      `The turn ${reply.done ? 'has ended' : 'goes on'}: ${[reply.status, reply.message].filter(Boolean).join(', ')}.`,
    );
  return reply.status === 'done' ? 0 : 1;
};
