import type { z } from 'zod';
import type { Caller } from '../core/caller.ts';
import type { Deadline } from '../core/deadline.ts';
import { parseArguments } from './arguments.ts';
import type { CommandFacts } from './catalogue.ts';

/** What a handler gets besides its arguments and its feature's services. */
export interface Call {
  caller: Caller;
  deadline: Deadline;
}

/** A reply as a person reads it: `text` for standard output, and a `note` for standard error. */
export interface Presentation {
  text: string;
  note?: string;
}

/** A command that a front carries out by itself, with no handler in the runtime. */
export interface Declaration extends CommandFacts {
  input: z.ZodObject;
}

interface Masking {
  /**
   * Fields of the reply in which the handler itself has masked keys for an agent. A page of output has to be masked
   * before it is cut. Dispatch masks all other fields.
   */
  maskedFields?: readonly string[];
}

export interface Command<Services> extends Declaration, Masking {
  execute(args: unknown, context: Call & Services): Promise<{ reply: object; present(): Presentation }>;
}

interface Definition<Services, Input extends z.ZodObject, Reply extends object> extends CommandFacts, Masking {
  input: Input;
  handle(args: z.output<Input>, context: Call & Services): Reply | Promise<Reply>;
  /** Defaults to one `name: value` line for each field. */
  present?(reply: Reply): Presentation;
}

/** Gives a feature its `define` function. A command is declared once, and every front is made from that. */
export function commandsOf<Services>() {
  return <Input extends z.ZodObject, Reply extends object>({
    handle,
    present = presentFields,
    ...declaration
  }: Definition<Services, Input, Reply>): Command<Services> => ({
    ...declaration,
    async execute(args, context) {
      const reply = await handle(parseArguments(declaration.input, args), context);
      return { reply, present: () => present(reply) };
    },
  });
}

export function presentFields(reply: object): Presentation {
  const show = (value: unknown): string =>
    Array.isArray(value) ? value.map(show).join(', ') : typeof value === 'object' ? JSON.stringify(value) : `${value}`;
  const fields = Object.entries(reply).filter(([, value]) => value !== undefined && value !== null && show(value));
  return { text: presentTable(fields.map(([name, value]) => [`${name}:`, show(value)])) };
}

/** Aligned columns. Control characters are shown as escapes, so a name or a path can't drive the terminal. */
export function presentTable(rows: readonly (readonly string[])[]): string {
  const visible = (character: string) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  const cells = rows.map((row) => row.map((cell) => cell.replaceAll('\n', '\\n').replace(/\p{Cc}/gu, visible)));
  const width = (column: number) => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const widths = (cells[0] ?? []).map((_, column) => width(column));
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return cells.map((row) => `${line(row).trimEnd()}\n`).join('');
}
