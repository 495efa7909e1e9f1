import { presentFields } from '../core/command.ts';
import { Deadline } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { readEnd } from '../core/files.ts';
import { MAX_LOG_BYTES } from '../core/logger.ts';
import { findRuntime } from '../mailbox/launch.ts';
import { PROTOCOL } from '../mailbox/protocol.ts';
import { isAlive, sendSignal } from '../process/identity.ts';
import type { Context, Driver, Fields } from './context.ts';
import { print } from './print.ts';

const STATUS_TIMEOUT_MS = 5000;
const STOP_TIMEOUT_MS = 10_000;
const STOP_POLL_MS = 10;

function report(context: Context, fields: Fields, text = presentFields(fields).text): number {
  print(context.json ? `${JSON.stringify({ ok: true, ...fields })}\n` : text);
  return 0;
}

export const status: Driver = async (_, context) => {
  const config = context.config.path;
  const runtime = findRuntime(context.config);
  if (!runtime) return report(context, { status: 'stopped', config });
  const { pid, version, protocol } = runtime;
  const identity = { pid, version, protocol, compatible: protocol === PROTOCOL, config };
  if (!identity.compatible) return report(context, { status: 'running', ...identity });
  const signal = AbortSignal.timeout(STATUS_TIMEOUT_MS);
  try {
    const { ok: _ok, ...holdings } = await context.call('runtime.describe', {}, { signal });
    return report(context, { status: 'running', ...identity, ...holdings });
  } catch (error) {
    if (!signal.aborted) throw error;
    return report(context, { status: 'unresponsive', ...identity });
  }
};

export const start: Driver = async (args, context) => {
  await context.mailbox.connect();
  return status(args, context);
};

/** Stops by a signal and not by a request, so that it works on a runtime of any release. */
export const stop: Driver = async ({ force }, context) => {
  const runtime = findRuntime(context.config);
  if (runtime) {
    sendSignal(runtime.pid, force ? 'SIGKILL' : 'SIGTERM');
    const deadline = new Deadline(STOP_TIMEOUT_MS);
    while (isAlive(runtime) && !deadline.expired) await deadline.sleep(STOP_POLL_MS);
    if (isAlive(runtime)) {
      const message = `The runtime (pid ${runtime.pid}) did not stop. \`tiller runtime stop --force\` kills it.`;
      throw new TillerError('runtime_unresponsive', message);
    }
  }
  return report(context, { status: 'stopped', pid: runtime?.pid });
};

export const log: Driver = ({ lines: count = 40 }, context) => {
  const all = readEnd(context.config.log, MAX_LOG_BYTES).toString().split('\n').filter(Boolean);
  const lines = all.slice(-Number(count));
  return report(context, { lines }, lines.map((line) => `${line}\n`).join(''));
};

export const where: Driver = (_, context) => report(context, { path: context.config.path }, `${context.config.path}\n`);
