import { z } from 'zod';
import type { JsonObject } from '../core/json.ts';
import type { Call } from './call.ts';
import type { CommandFacts } from './catalogue.ts';
import type { Policy } from './policy.ts';
import type { Attachment, Presentation } from './reply.ts';

/** A command that a front carries out by itself, in the caller's own process and with the caller's own rights. */
export interface Declaration extends CommandFacts {
  input: z.ZodObject;
}

interface Behaviour<Services, Args, Data> {
  policy: Policy<Args, Call & Services>;
  handle: (args: Args, context: Call & Services) => Data | Promise<Data>;
  /** Defaults to one `name: value` line for each field. */
  present?: (data: Data) => Presentation;
  attachments?: (data: Data) => Attachment[];
}

/** A command, an app command or an action of the window. `Services` is all that it gets of the runtime. */
export interface Command<Services> extends Declaration, Behaviour<Services, JsonObject, object | undefined> {}

export type ArgsOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape, z.core.$strict>>;

/** `input` has a schema for each argument. Any other argument is refused. */
export type Definition<Services, Shape extends z.ZodRawShape, Data> = CommandFacts & {
  input?: Shape;
} & Behaviour<Services, NoInfer<ArgsOf<Shape>>, Data>;

export function declare({ input = {}, ...facts }: CommandFacts & { input?: z.ZodRawShape }): Declaration {
  return { ...facts, input: z.strictObject(input) };
}

/** Gives a feature its `define` function. `Facts` is whatever else each command of its family says of itself. */
export function commandsOf<Services, Facts = unknown>() {
  // biome-ignore lint/suspicious/noConfusingVoidType: a handler with nothing to say needs no return statement
  return <Shape extends z.ZodRawShape = Record<never, never>, Data extends object | void = object>(
    definition: Definition<Services, Shape, Data> & Facts,
    // Dispatch parses with `input` first, so the handler does get its own type of arguments.
  ) => declare(definition) as Command<Services> & Facts;
}
