import { statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ConfigFolder } from './config-folder.ts';
import { listFolder, makePrivateFolder, PRIVATE_FILE, quietly, readText, removeFile } from './files.ts';

const KEPT_MS = 30 * 24 * 3600_000;

const fileName = (text: string) => text.replace(/[^\w-]/g, '_').slice(0, 100);

/** One thing that the hooks know of a client's chat, kept in a file between their runs. Without a topic, its project. */
export class ChatNote {
  readonly #path: string;

  constructor(config: ConfigFolder, chat: string, topic?: string) {
    this.#path = join(config.data, 'projects', fileName(chat) + (topic ? `.${fileName(topic)}` : ''));
  }

  read(): string | undefined {
    return quietly(() => readText(this.#path)) || undefined;
  }

  write(text: string): void {
    const folder = dirname(this.#path);
    quietly(() => {
      makePrivateFolder(folder);
      writeFileSync(this.#path, text, { mode: PRIVATE_FILE });
      for (const name of listFolder(folder)) {
        if (Date.now() - statSync(join(folder, name)).mtimeMs > KEPT_MS) removeFile(join(folder, name));
      }
    });
  }

  remove(): void {
    quietly(() => removeFile(this.#path));
  }
}
