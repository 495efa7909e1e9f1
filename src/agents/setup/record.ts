import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { TillerError } from '../../core/errors.ts';
import { PRIVATE_FOLDER, readText, removeFile, replaceFile } from '../../core/files.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import type { Client } from './clients.ts';

const FORMAT = 1;

const fileRecord = z.object({
  /** Setup made the file, and these folders for it. */
  isNew: z.boolean(),
  folders: z.array(z.string()),
  /** The entries that were there before, which are therefore the user's. */
  found: z.array(z.string()),
  made: z.array(z.string()),
  blanks: z.record(z.string(), z.string()),
});

const stored = z.object({ format: z.literal(FORMAT), files: z.record(z.string(), fileRecord) });

/** What `--remove` must know about a file. It holds none of the user's values, which may be secret. */
export type FileRecord = z.infer<typeof fileRecord>;

/** By path, since a variable can move a client's files between one setup and the next. */
export type Records = Record<string, FileRecord>;

const pathOf = (config: ConfigFolder, client: Client) => join(config.data, 'setup', `${client}.json`);

/** A damaged record counts as none: Tiller's entries are still known by their commands. */
export function readRecords(config: ConfigFolder, client: Client): Records {
  const path = pathOf(config, client);
  const value = parseJson(readText(path) ?? '');
  if (isRecord(value) && Number(value.format) > FORMAT) {
    const message = `A later release of Tiller wrote ${path}, so nothing was changed. Run setup with that release.`;
    throw new TillerError('later_format', message);
  }
  return stored.safeParse(value).data?.files ?? {};
}

export function writeRecords(config: ConfigFolder, client: Client, files: Records): void {
  const path = pathOf(config, client);
  if (Object.keys(files).length === 0) {
    removeFile(path);
    return;
  }
  mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
  writeFileSync(join(config.data, '.gitignore'), '*\n');
  replaceFile(path, `${JSON.stringify({ format: FORMAT, files })}\n`);
}
