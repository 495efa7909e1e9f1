import { presentFields } from '../command/present.ts';
import type { JsonObject } from '../core/json.ts';
import { Logger } from '../core/logger.ts';
import { RuntimeController } from '../mailbox/control.ts';
import type { CliContext, CliDriver } from './context.ts';
import { print } from './print.ts';

function report(context: CliContext, fields: JsonObject, text = presentFields(fields).text): number {
  print(context.json ? `${JSON.stringify({ ok: true, ...fields })}\n` : text);
  return 0;
}

const runtimeOf = ({ mailbox }: CliContext) => new RuntimeController(mailbox);

export const status: CliDriver = async (_, context) => report(context, await runtimeOf(context).status());

export const start: CliDriver = async (_, context) => report(context, await runtimeOf(context).start());

export const stop: CliDriver = async ({ force }, context) =>
  report(context, await runtimeOf(context).stop(force === true));

export const log: CliDriver = ({ lines: count = 40 }, context) => {
  const lines = new Logger(context.config.log).lastLines(Number(count));
  return report(context, { lines }, lines.map((line) => `${line}\n`).join(''));
};

export const where: CliDriver = (_, context) =>
  report(context, { path: context.config.path }, `${context.config.path}\n`);
