import { z } from 'zod';
import { appCommands } from '../apps/commands/table.ts';
import type { Catalogue, CommandFamily, InputSchema, PropertySchema } from '../command/catalogue.ts';
import type { Declaration } from '../command/command.ts';
import { actionsWith } from '../window/actions/index.ts';
import { table } from './table.ts';

/** Everything that Tiller can be asked to do. */
export const declarations: Record<CommandFamily, readonly Declaration[]> = {
  commands: table,
  apps: appCommands,
  actions: actionsWith(),
};

/** A family as plain data, for the build to write out. Writing it as JSON drops the handlers. */
export function catalogueOf(family: CommandFamily): Catalogue {
  return declarations[family].map(({ input, ...facts }) => {
    const schema = inputSchema(input);
    if (family !== 'apps') return { ...facts, input: schema };
    // An app command's whole schema is large, and `capabilities` gives it. A front needs only each flag's outline.
    const properties = Object.entries(schema.properties).map(([name, property]) => [name, outlineOf(property)]);
    return { ...facts, details: undefined, input: { ...schema, properties: Object.fromEntries(properties) } };
  });
}

function outlineOf({ type, anyOf = [], enum: choices, description }: PropertySchema) {
  const forms = anyOf.map((form) => form.type);
  const ofUnion = forms.includes('array')
    ? 'array'
    : forms.includes('string') && forms.length > 1 && !forms.includes('null')
      ? 'string or object'
      : 'object';
  return { type: type ?? ofUnion, enum: choices, description: description?.split('. ')[0] };
}

/** JSON Schema without the keywords that some model APIs refuse, and without bounds that say nothing. */
export function inputSchema(input: z.ZodObject): InputSchema {
  const schema = z.toJSONSchema(input, { io: 'input' });
  const isNoise = (key: string, value: unknown) =>
    ['$schema', 'propertyNames', 'minLength', 'maxLength'].includes(key) || value === Number.MAX_SAFE_INTEGER;
  return JSON.parse(JSON.stringify(schema, (key, value) => (isNoise(key, value) ? undefined : value)));
}
