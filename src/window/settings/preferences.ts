import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { invalidArgument } from '../../core/errors.ts';
import { listFolder } from '../../core/files.ts';
import { FollowedFile, type Interpret } from '../../core/followed-file.ts';
import type { Logger } from '../../core/logger.ts';
import { type Settings, takeFields } from '../../core/settings.ts';
import { suggest } from '../../core/suggest.ts';
import { DOCK_SIDES, LANGUAGES, type Skin, type Theme, type UiLanguage } from '../protocol/scene.ts';
import { type AgentProfile, readAgents } from './agents.ts';
import { dockSchema } from './dock.ts';
import { type CheckAction, readKeys } from './keys.ts';
import { monitorSettings, windowSettings } from './sections.ts';
import { SKINS, skinSchema, THEMES, themeSchema } from './themes.ts';

/** A theme's, a skin's or a workspace's name, which is also its file's. */
export const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_ .-]{0,59}$/u;

export const SETTINGS_FILES = ['settings.json', 'keys.json', 'buttons.json', 'agents.json'];
export const SETTINGS_FOLDERS = ['themes', 'skins', 'workspaces'];

export type Appearance = 'theme' | 'skin' | 'dock';

/** Reads a file that is one object of optional fields. */
function fieldsOf<Schema extends z.ZodObject>(schema: Schema): Interpret<z.output<Schema>> {
  return (root, problems, previous) => schema.parse(takeFields(schema, root, previous ?? {}, problems));
}

const readWorkspace = fieldsOf(
  z.object({ folder: z.string().optional(), theme: z.string().optional(), dock: z.enum(DOCK_SIDES).optional() }),
);

export const jsonNamesIn = (folder: string) =>
  listFolder(folder).flatMap((file) => (file.endsWith('.json') ? file.slice(0, -5) : []));

/** A folder of like files. */
class FollowedFolder<Value> {
  readonly #files = new Map<string, FollowedFile<Value>>();

  constructor(
    readonly path: string,
    private readonly interpret: Interpret<Value>,
    private readonly logger: Logger,
  ) {}

  get names(): string[] {
    return jsonNamesIn(this.path).filter((name) => NAME.test(name));
  }

  get followed(): FollowedFile<Value>[] {
    return this.names.map((name) => this.file(name));
  }

  get problems(): string[] {
    return this.followed.flatMap(({ problems }) => problems);
  }

  file(name: string): FollowedFile<Value> {
    const file =
      this.#files.get(name) ?? new FollowedFile(join(this.path, `${name}.json`), this.interpret, this.logger);
    this.#files.set(name, file);
    return file;
  }

  find(name: string): Value | undefined {
    return NAME.test(name) && existsSync(join(this.path, `${name}.json`)) ? this.file(name).value : undefined;
  }
}

type EditableFile = Pick<FollowedFile<unknown>, 'path' | 'problems' | 'check'>;

/** Every settings file of the config folder, as it stands now. */
export class Preferences {
  readonly keys;
  readonly dock;
  readonly agents;
  readonly workspaces;
  readonly #themes;
  readonly #skins;

  constructor(
    readonly config: ConfigFolder,
    readonly settings: Settings,
    checkWith: (action: string, agents: ReadonlyMap<string, AgentProfile>) => string | undefined,
    logger: Logger,
  ) {
    const at = (name: string) => join(config.path, name);
    this.agents = new FollowedFile(at('agents.json'), readAgents, logger);
    const checkAction: CheckAction = (action) => checkWith(action, this.agents.value);
    this.keys = new FollowedFile(at('keys.json'), readKeys(checkAction), logger);
    this.dock = new FollowedFile(at('buttons.json'), fieldsOf(dockSchema(checkAction)), logger);
    this.workspaces = new FollowedFolder(at('workspaces'), readWorkspace, logger);
    this.#themes = new FollowedFolder(at('themes'), fieldsOf(themeSchema), logger);
    this.#skins = new FollowedFolder(at('skins'), fieldsOf(skinSchema), logger);
  }

  get problems(): string[] {
    const files = [this.settings, this.keys, this.dock, this.agents, this.workspaces, this.#themes, this.#skins];
    const chosen = [
      [this.config.settings, 'theme', this.settings.get(windowSettings).theme] as const,
      [this.config.settings, 'skin', this.settings.get(monitorSettings).skin] as const,
      ...this.workspaces.followed.map(({ path, value }) => [path, 'theme', value.theme] as const),
    ];
    const unknown = chosen.flatMap(([path, kind, name]) => {
      const problem = name === undefined ? undefined : this.checkName(kind, name);
      return problem ? `${path}: ${problem}` : [];
    });
    return [...files.flatMap(({ problems }) => problems), ...unknown];
  }

  choices(kind: Appearance): readonly string[] {
    if (kind === 'dock') return DOCK_SIDES;
    const [builtIn, folder] = kind === 'theme' ? [THEMES, this.#themes] : [SKINS, this.#skins];
    return [...new Set([...Object.keys(builtIn), ...folder.names])];
  }

  checkName(kind: 'theme' | 'skin', name: string): string | undefined {
    const known = this.choices(kind);
    return known.includes(name) ? undefined : `There is no ${kind} ${name}.${suggest(name, known)}`;
  }

  /** The names that are chosen for a workspace. */
  appearance(workspace: string) {
    const own = this.workspaces.find(workspace);
    return {
      theme: own?.theme ?? this.settings.get(windowSettings).theme,
      skin: this.settings.get(monitorSettings).skin,
      dock: own?.dock ?? this.dock.value.side,
    };
  }

  theme(name: string): Theme {
    const own = this.#themes.find(name);
    const { base, colors, ansi } = THEMES[own?.base ?? (name === 'light' ? 'light' : 'dark')];
    return { base, colors: { ...colors, ...own?.colors }, ansi: own?.ansi ?? ansi };
  }

  get skin(): Skin {
    const name = this.settings.get(monitorSettings).skin;
    const own = this.#skins.find(name);
    return { panels: own?.panels ?? SKINS[name]?.panels ?? SKINS.full.panels, colors: own?.colors };
  }

  language(env: Record<string, string>): UiLanguage {
    const { language } = this.settings.get(windowSettings);
    const wanted = language === 'auto' ? (env.LC_ALL || env.LC_MESSAGES || env.LANG || '').slice(0, 2) : language;
    return LANGUAGES.find((known) => known === wanted) ?? 'en';
  }

  /** A file by its path in the config folder. */
  file(given: string): EditableFile {
    const path = resolve(this.config.path, given);
    const name = basename(path, '.json');
    const folder = [this.#themes, this.#skins, this.workspaces].find(
      (each) => join(each.path, `${name}.json`) === path,
    );
    const single = [this.settings.file, this.keys, this.dock, this.agents].find((each) => each.path === path);
    const file = single ?? (NAME.test(name) ? folder?.file(name) : undefined);
    if (file) return file;
    const choices = [...SETTINGS_FILES, ...SETTINGS_FOLDERS.map((folder) => `${folder}/NAME.json`)];
    throw invalidArgument('file', `${given} is no settings file.${suggest(given, choices)}`);
  }
}
