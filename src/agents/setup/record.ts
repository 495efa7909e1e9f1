import { join } from 'node:path';
import { z } from 'zod';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { makeIgnoredFolder } from '../../core/files.ts';
import { JsonStore } from '../../core/json-store.ts';
import type { Client } from './clients.ts';

const fileRecord = z.object({
  /** Setup made the file, and these folders for it. */
  isNew: z.boolean(),
  folders: z.array(z.string()),
  /** The entries that were there before, which are therefore the user's. */
  found: z.array(z.string()),
  made: z.array(z.string()),
  blanks: z.record(z.string(), z.string()),
});

const stored = z.object({ files: z.record(z.string(), fileRecord) });

/** What `--remove` must know about a file. It holds none of the user's values, which may be secret. */
export type FileRecord = z.infer<typeof fileRecord>;

/** By path, since a variable can move a client's files between one setup and the next. */
type Records = Record<string, FileRecord>;

const storeOf = ({ data }: ConfigFolder, client: Client) =>
  new JsonStore(join(data, 'setup', `${client}.json`), stored);

/** A damaged record counts as none: Tiller's entries are still known by their commands. */
export const readRecords = (config: ConfigFolder, client: Client): Records =>
  storeOf(config, client).read()?.files ?? {};

export function writeRecords(config: ConfigFolder, client: Client, files: Records): void {
  if (Object.keys(files).length === 0) {
    storeOf(config, client).remove();
  } else {
    makeIgnoredFolder(config.data);
    storeOf(config, client).write({ files });
  }
}
