import { join } from 'node:path';
import { type Catalogue, readCatalogue } from '../../command/catalogue.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { listFolder, quietly, readText } from '../../core/files.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import { findRuntime } from '../../mailbox/launch.ts';
import type { Candidate } from './completions.ts';

/** What completion draws on. It only reads files, so Tab never starts a runtime, or waits for one that hangs. */
export class CompletionData {
  #apps: Catalogue | undefined;

  constructor(
    private readonly dist: string,
    readonly commands: Catalogue,
    private readonly config: ConfigFolder,
  ) {}

  get apps(): Catalogue {
    this.#apps ??= readCatalogue(this.dist, 'apps');
    return this.#apps;
  }

  get actions(): Catalogue {
    return readCatalogue(this.dist, 'actions');
  }

  /** The names and ids of the live sessions. */
  sessions(): Candidate[] {
    if (!findRuntime(this.config)) return [];
    const folder = join(this.config.data, 'sessions');
    return listFolder(folder).flatMap((id) => {
      const record = quietly(() => parseJson(readText(join(folder, id, 'session.json')) ?? ''));
      if (!isRecord(record) || record.exit) return [];
      if (typeof record.name !== 'string') return [{ text: id, description: String(record.cwd) }];
      return [
        { text: record.name, description: `${id} in ${record.cwd}` },
        { text: id, description: `${record.name} in ${record.cwd}` },
      ];
    });
  }

  goals(): Candidate[] {
    return listFolder(this.config.goals).flatMap(
      (file) => /^.+(?=\.jsonl$)/.exec(file)?.map((text) => ({ text })) ?? [],
    );
  }
}
