import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { messageOf } from '../../core/errors.ts';
import { listFolder, PRIVATE_FOLDER, readText, replaceFile } from '../../core/files.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import { assertKnownFormat } from '../../core/json-store.ts';
import { timeForName } from '../../core/paths.ts';
import type { Layout } from '../protocol/layout.ts';
import { VIEWS } from '../protocol/scene.ts';
import type { Workspace } from './workspace.ts';

const FORMAT = 1;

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

export const layoutPath = (config: ConfigFolder, name: string) => join(config.path, 'layouts', `${name}.json`);

export function savedNames(config: ConfigFolder): string[] {
  return listFolder(join(config.path, 'layouts')).flatMap((file) => (file.endsWith('.json') ? file.slice(0, -5) : []));
}

/** Undefined for one that is absent or unreadable. */
export function peekLayout(config: ConfigFolder, name: string): SavedLayout | undefined {
  return fileSchema.safeParse(parseJson(readText(layoutPath(config, name)) ?? '')).data;
}

/** A workspace's tabs and blocks on disk. */
export class LayoutFile {
  problem: string | undefined;
  readonly #path: string;
  /** Undefined while the file doesn't follow the workspace: before it was brought back, and after the workspace has quit. */
  #written: string | undefined;

  constructor(private readonly workspace: Workspace) {
    this.#path = layoutPath(workspace.services.config, workspace.name);
  }

  /** A damaged file is moved aside. One from a later release is refused. */
  read(): SavedLayout | undefined {
    const text = readText(this.#path);
    const value = parseJson(text?.replace(/^\uFEFF/, '') ?? '');
    assertKnownFormat(this.#path, isRecord(value) && value.format, FORMAT);
    const saved = fileSchema.safeParse(value).data;
    if (text !== undefined && !saved) {
      const aside = `${this.#path}.${timeForName()}.damaged`;
      renameSync(this.#path, aside);
      this.problem = `The saved layout couldn't be read, and was moved to ${aside}.`;
      this.workspace.services.logger.info(this.problem);
    }
    return saved;
  }

  /** From now on the file is kept as the workspace is. */
  follow(): void {
    this.#written = '';
  }

  save(): void {
    if (this.#written === undefined) return;
    const { folder, activeTab, tabs, services } = this.workspace;
    const layout: SavedLayout = {
      folder,
      activeTab: activeTab?.id,
      tabs: tabs
        .filter(({ isAgents }) => !isAgents)
        .map(({ id, name, layout, active, blocks }) => ({
          id,
          name,
          layout,
          activeBlock: active.id,
          blocks: blocks.map((block) => ({ id: block.id, view: block.view, folder: block.folder, ...block.saved() })),
        })),
    };
    const text = `${JSON.stringify({ format: FORMAT, ...layout })}\n`;
    if (text === this.#written) return;
    this.#written = text;
    try {
      mkdirSync(dirname(this.#path), { recursive: true, mode: PRIVATE_FOLDER });
      replaceFile(this.#path, text);
    } catch (error) {
      services.logger.info(`the layout wasn't saved: ${messageOf(error)}`);
    }
  }

  /** Saves it for the last time, so that closing the blocks doesn't empty it. */
  freeze(): void {
    this.save();
    this.#written = undefined;
  }
}
