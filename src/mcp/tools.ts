import { readFileSync } from 'node:fs';
import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import type { CatalogueEntry, PropertySchema } from '../command/catalogue.ts';
import type { Attachment } from '../command/reply.ts';

/** The instructions explain these once, which leaves room in a list that every conversation pays for. */
const EXPLAINED = ['client_id', 'confirm'];

const bare = ({ type, enum: choices, items }: PropertySchema): PropertySchema => ({
  type,
  enum: choices,
  items: items && { type: items.type },
});

export function describeTool(name: string, { summary, details, input, effect, tool }: CatalogueEntry): Tool {
  const properties = Object.entries({ ...input.properties, client_id: { type: 'string' } }).map(([key, schema]) => [
    key,
    tool?.brief || EXPLAINED.includes(key) ? bare(schema) : schema,
  ]);
  return {
    name,
    description: tool?.brief ?? (details ? `${summary} ${details}` : summary),
    inputSchema: { ...input, properties: Object.fromEntries(properties) },
    annotations: { readOnlyHint: effect === 'reads', destructiveHint: effect === 'destroys' },
  };
}

/** Every tool accepts `client_id`, and one that has no use for it never sees it. */
export function argumentsFor({ input }: CatalogueEntry, given: Record<string, unknown>): Record<string, unknown> {
  const { client_id: _, ...rest } = given;
  return 'client_id' in input.properties ? given : rest;
}

/** A reply's JSON as a tool's content. Only one that may have attachments is parsed. */
export function contentOf(json: string): CallToolResult['content'] {
  if (!json.includes(',"attachments":[')) return [{ type: 'text', text: json }];
  const { attachments = [], ...data }: { attachments?: Attachment[] } = JSON.parse(json);
  const files = attachments.map(({ type, mimeType, path }) => ({ type, mimeType, data: readFileSync(path, 'base64') }));
  return [{ type: 'text', text: JSON.stringify(data) }, ...files];
}
