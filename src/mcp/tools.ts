import type { Tool } from '@modelcontextprotocol/server';
import type { CatalogueEntry, PropertySchema } from '../command/catalogue.ts';

/** The instructions explain these once, which leaves room in a list that every conversation pays for. */
const EXPLAINED = ['client_id', 'confirm'];

/** Gemini CLI adds this to every schema, for its own scheduler, and then sends it on. */
const CLIENTS_OWN = 'wait_for_previous';

const bare = ({ type, enum: choices, items }: PropertySchema): PropertySchema => ({
  type,
  enum: choices,
  items: items && { type: items.type },
});

/**
 * Codex shows a model no defaults or bounds, so a default goes into the description. A bound that a model needs is
 * written there by hand, and the refusal names any other.
 */
function forModel(schema: PropertySchema): PropertySchema {
  const { type, enum: choices, required, items, anyOf, properties, additionalProperties: others } = schema;
  const sentences = [schema.description, schema.default === undefined ? undefined : `Default ${schema.default}.`];
  return {
    type,
    description: sentences.filter(Boolean).join(' ') || undefined,
    enum: choices,
    items: items && forModel(items),
    anyOf: anyOf?.map(forModel),
    properties: properties && Object.fromEntries(Object.entries(properties).map(([key, it]) => [key, forModel(it)])),
    required,
    // Only a map's type of value is kept. An unknown field is refused by name in any case.
    additionalProperties: others?.type ? others : undefined,
  };
}

export function describeTool(name: string, entry: CatalogueEntry): Tool {
  const { summary, details, input, effect, tool, personsArguments } = entry;
  const properties = Object.entries({ ...input.properties, client_id: { type: 'string' } })
    .filter(([key]) => !personsArguments?.includes(key))
    .map(([key, schema]) => [key, tool?.brief || EXPLAINED.includes(key) ? bare(schema) : forModel(schema)]);
  return {
    name,
    description: tool?.brief ?? (details ? `${summary} ${details}` : summary),
    inputSchema: { ...input, properties: Object.fromEntries(properties) },
    // In the protocol a tool is not read-only by default, and only then can it be destructive.
    annotations: effect === 'reads' ? { readOnlyHint: true } : { destructiveHint: effect === 'destroys' },
  };
}

/** Every tool accepts `client_id`, and one that has no use for it never sees it. */
export function argumentsFor({ input }: CatalogueEntry, given: Record<string, unknown>): Record<string, unknown> {
  const isDropped = (name: string) => name === CLIENTS_OWN || (name === 'client_id' && !(name in input.properties));
  return Object.fromEntries(Object.entries(given).filter(([name]) => !isDropped(name)));
}
