import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { Attachment } from '../command/reply.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { quietly } from '../core/files.ts';
import type { JsonObject } from '../core/json.ts';
import { QuotaFolder } from '../core/quota-folder.ts';
import { escapedSize } from '../core/reply-size.ts';
import type { ClientLimits } from './client-limits.ts';
import { cutToFit } from './cut.ts';

const SAVED_MEBIBYTES = 32;

/** A tool's reply as JSON. */
export interface ToolReply {
  text: string;
  isError: boolean;
}

/** Every reply leaves through here, so none is larger than its client passes on. */
export function resultOf(reply: ToolReply, limits: ClientLimits | undefined, config: ConfigFolder): CallToolResult {
  const { text, isError } = reply;
  // A program's reply can be megabytes, and is parsed only if it may have attachments.
  if (!limits && !text.includes(',"attachments":[')) return { content: [{ type: 'text', text }], isError };
  const { attachments = [], ...data }: JsonObject & { attachments?: Attachment[] } = JSON.parse(text);
  const files = attachments.map(({ type, mimeType, path }) => ({ type, mimeType, data: readFileSync(path, 'base64') }));
  const size = escapedSize(data);
  const shown = limits && size > limits.replyBytes ? cutToFit(data, limits.replyBytes, save(data, config)) : data;
  return {
    content: [{ type: 'text', text: JSON.stringify(shown) }, ...files],
    // The text says that it is a failure. Flagged as one too, a long one would be cut.
    isError: isError && (!limits || size <= limits.errorBytes),
  };
}

function save(reply: JsonObject, { data }: ConfigFolder): string | undefined {
  const folder = new QuotaFolder(join(data, 'cut-replies'), () => SAVED_MEBIBYTES);
  return quietly(() => {
    const path = join(folder.open(), `${crypto.randomUUID()}.json`);
    writeFileSync(path, `${JSON.stringify(reply, null, 1)}\n`, { mode: 0o600 });
    folder.grew(Number.POSITIVE_INFINITY);
    folder.trim();
    return path;
  });
}
