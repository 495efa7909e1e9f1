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

/** A tool's reply, which is JSON unless it says otherwise. */
export interface ToolReply {
  text: string;
  isError: boolean;
  /** Plain text, whose writer has kept it within every client's limit. Its attachments are beside it. */
  isPlain?: true;
  attachments?: readonly Attachment[];
}

/** Every reply leaves through here, so none is larger than its client passes on. */
export function resultOf(reply: ToolReply, limits: ClientLimits | undefined, config: ConfigFolder): CallToolResult {
  const { text, isError } = reply;
  if (reply.isPlain)
    return { content: [{ type: 'text', text: text.trimEnd() }, ...filesOf(reply.attachments)], isError };
  // A program's reply can be megabytes, and is parsed only if it may have attachments.
  if (!limits && !text.includes(',"attachments":[')) return { content: [{ type: 'text', text }], isError };
  const { attachments, ...data }: JsonObject & { attachments?: Attachment[] } = JSON.parse(text);
  const size = escapedSize(data);
  const shown = limits && size > limits.replyBytes ? cutToFit(data, limits.replyBytes, save(data, config)) : data;
  return {
    content: [{ type: 'text', text: JSON.stringify(shown) }, ...filesOf(attachments)],
    // The text says that it is a failure. Flagged as one too, a long one would be cut.
    isError: isError && (!limits || size <= limits.errorBytes),
  };
}

const filesOf = (attachments: readonly Attachment[] = []) =>
  attachments.map(({ type, mimeType, path }) => ({ type, mimeType, data: readFileSync(path, 'base64') }));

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
