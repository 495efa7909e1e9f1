import { presentFields } from '../core/command.ts';
import { Logger } from '../core/logger.ts';
import { RuntimeController } from '../mailbox/control.ts';
import type { Context, Driver, Fields } from './context.ts';
import { print } from './print.ts';

function report(context: Context, fields: Fields, text = presentFields(fields).text): number {
  print(context.json ? `${JSON.stringify({ ok: true, ...fields })}\n` : text);
  return 0;
}

const runtimeOf = ({ mailbox }: Context) => new RuntimeController(mailbox);

export const status: Driver = async (_, context) => report(context, await runtimeOf(context).status());

export const start: Driver = async (_, context) => report(context, await runtimeOf(context).start());

export const stop: Driver = async ({ force }, context) =>
  report(context, await runtimeOf(context).stop(force === true));

export const log: Driver = ({ lines: count = 40 }, context) => {
  const lines = new Logger(context.config.log).lastLines(Number(count));
  return report(context, { lines }, lines.map((line) => `${line}\n`).join(''));
};

export const where: Driver = (_, context) => report(context, { path: context.config.path }, `${context.config.path}\n`);
