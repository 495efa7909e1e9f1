import { z } from 'zod';
import type { Catalogue, InputSchema } from '../core/catalogue.ts';
import type { Command, Declaration } from '../core/command.ts';
import type { Settings } from '../core/settings.ts';
import { terminalCommands } from '../terminal/commands/index.ts';
import type { Terminals } from '../terminal/terminals.ts';
import { runtimeCommands } from './commands.ts';

export interface Services {
  settings: Settings;
  terminals: Terminals;
}

/** Every command, in the order of the help, the tool list and the reference. */
export const table: readonly (Command<Services> | Declaration)[] = [...terminalCommands, ...runtimeCommands];

export function catalogue(): Catalogue {
  return table.map(({ input, ...facts }) => ({ ...facts, input: inputSchema(input) }));
}

/** JSON Schema without the keywords that some model APIs refuse, and without bounds that say nothing. */
export function inputSchema(input: z.ZodObject): InputSchema {
  const schema = z.toJSONSchema(input, { io: 'input' });
  const isNoise = (key: string, value: unknown) =>
    ['$schema', 'propertyNames', 'minLength', 'maxLength'].includes(key) || value === Number.MAX_SAFE_INTEGER;
  return JSON.parse(JSON.stringify(schema, (key, value) => (isNoise(key, value) ? undefined : value)));
}
