import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { messageOf } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { JsonStore } from '../../core/json-store.ts';
import type { Logger } from '../../core/logger.ts';
import { timeForName } from '../../core/paths.ts';
import type { Layout } from '../protocol/layout.ts';
import { VIEWS } from '../protocol/scene.ts';
import { jsonNamesIn } from '../settings/preferences.ts';

const layoutSchema: z.ZodType<Layout> = z.union([
  z.object({ block: z.int() }),
  z
    .object({
      split: z.enum(['row', 'column']),
      sizes: z.array(z.number().positive()),
      get children() {
        return z.array(layoutSchema);
      },
    })
    .refine(({ sizes, children }) => sizes.length === children.length),
]);

const blockSchema = z.object({
  id: z.int().positive(),
  view: z.enum(VIEWS),
  folder: z.string(),
  /** With its start, as a backup may bring the id to a folder where it is another session's. */
  session: z.object({ id: z.string(), createdAt: z.number() }).optional(),
  agent: z.string().optional(),
  url: z.string().optional(),
  path: z.string().optional(),
  expanded: z.array(z.string()).optional(),
});

const tabSchema = z.object({
  id: z.int().positive(),
  name: z.string().optional(),
  layout: layoutSchema,
  activeBlock: z.int(),
  blocks: z.array(blockSchema),
});

const fileSchema = z.object({ folder: z.string(), activeTab: z.int().optional(), tabs: z.array(tabSchema) });

export type SavedBlock = z.output<typeof blockSchema>;
export type SavedLayout = z.output<typeof fileSchema>;

export const layoutStore = (config: ConfigFolder, name: string) =>
  new JsonStore(join(config.path, 'layouts', `${name}.json`), fileSchema);

export const savedNames = (config: ConfigFolder) => jsonNamesIn(join(config.path, 'layouts'));

/** The tabs of every layout that can be read. */
export function savedTabs(config: ConfigFolder): SavedLayout['tabs'] {
  return savedNames(config).flatMap((name) => quietly(() => layoutStore(config, name).read())?.tabs ?? []);
}

/** A workspace's tabs and blocks on disk. */
export class LayoutFile {
  problem: string | undefined;
  /** Undefined while the file doesn't follow the workspace: before it was restored, and after the workspace has quit. */
  #written: string | undefined;

  constructor(
    private readonly store: JsonStore<SavedLayout>,
    private readonly current: () => SavedLayout,
    private readonly logger: Logger,
  ) {}

  /** A damaged file is moved aside. One from a later release is refused. */
  read(): SavedLayout | undefined {
    return this.store.read(() => {
      const aside = `${this.store.path}.${timeForName()}.damaged`;
      renameSync(this.store.path, aside);
      this.problem = `The saved layout couldn't be read, and was moved to ${aside}.`;
      this.logger.info(this.problem);
    });
  }

  /** From now on the file is kept as the workspace is. */
  follow(): void {
    this.#written = '';
  }

  save(): void {
    if (this.#written === undefined) return;
    const layout = this.current();
    const text = JSON.stringify(layout);
    if (text === this.#written) return;
    this.#written = text;
    try {
      this.store.write(layout);
    } catch (error) {
      this.logger.info(`the layout wasn't saved: ${messageOf(error)}`);
    }
  }

  /** Saves it for the last time, so that closing the blocks doesn't empty it. */
  freeze(): void {
    this.save();
    this.#written = undefined;
  }
}
