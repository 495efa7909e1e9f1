import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { ConfigFolder } from '../core/config-folder.ts';
import { makeIgnoredFolder, PRIVATE_FILE, quietly, removeFile } from '../core/files.ts';
import { JsonStore } from '../core/json-store.ts';
import type { Logger } from '../core/logger.ts';
import { exists } from '../core/paths.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { Settings } from '../core/settings.ts';
import { type GuardSettings, guardSettings, PROJECT_SETTINGS, projectGuardSettings } from './settings.ts';

type ProjectRules = z.output<typeof projectGuardSettings.schema>;

/** The person's settings, tightened by what the project adds. */
export type Rules = GuardSettings & { ofProject?: ProjectRules };

const MAX_PROJECTS = 50;
const MAX_PROBLEMS = 5;

const keptSchema = z.object({ files: z.record(z.string(), projectGuardSettings.schema) });

/** Reads the rules to judge by. A new process has no last good settings, so what they held back is kept on disk. */
export class RuleBook {
  readonly #projects = new Map<string, Settings>();
  readonly #store;
  /** The rules that have been kept already. */
  readonly #seen = new WeakSet<object>();

  constructor(
    private readonly config: ConfigFolder,
    private readonly logger: Logger,
    private readonly settings = new Settings(config.settings, [guardSettings], logger, { partial: true }),
  ) {
    this.#store = new JsonStore(join(config.data, 'guard-rules.json'), keptSchema);
  }

  rulesFor(project: string, own = this.#own()): Rules {
    const file = this.#fileOf(project);
    const ofProject = this.#withLastGood(file, file.get(projectGuardSettings));
    return { ...tightened(own, ofProject), ofProject };
  }

  problemsIn(project: string): string[] {
    return [...this.settings.problems, ...this.#fileOf(project).problems].slice(0, MAX_PROBLEMS).map(maskKeys);
  }

  #own(): GuardSettings {
    const { settings, config } = this;
    const rules = settings.get(guardSettings);
    if (!settings.file.wasIncomplete && this.#seen.has(rules)) return rules;
    const { askCommands, refuseCommands } = rules;
    const kept = this.#withLastGood(settings, { askCommands, refuseCommands });
    // Of the switches only `neverDelete` is off by default, and an empty file notes that it is on.
    const marker = join(config.data, 'never-delete');
    const wasOn = exists(marker);
    if (settings.file.wasIncomplete)
      return { ...tightened(rules, kept), neverDelete: rules.neverDelete || wasOn, allowCommands: [] };
    if (wasOn && !rules.neverDelete) quietly(() => removeFile(marker));
    if (rules.neverDelete && !wasOn) {
      quietly(() => {
        makeIgnoredFolder(config.data);
        writeFileSync(marker, '', { mode: PRIVATE_FILE });
      });
    }
    this.#seen.add(rules);
    return rules;
  }

  #fileOf(project: string): Settings {
    if (this.#projects.size >= MAX_PROJECTS) this.#projects.clear();
    const file =
      this.#projects.get(project) ?? new Settings(join(project, PROJECT_SETTINGS), [projectGuardSettings], this.logger);
    this.#projects.set(project, file);
    return file;
  }

  #withLastGood({ file }: Settings, rules: ProjectRules): ProjectRules {
    const { path, wasIncomplete } = file;
    if (!wasIncomplete && this.#seen.has(rules)) return rules;
    const files = quietly(() => this.#store.read()?.files) ?? {};
    const last = files[path] ?? projectGuardSettings.schema.parse({});
    if (wasIncomplete) return tightened(rules, last);
    this.#seen.add(rules);
    if (JSON.stringify(last) !== JSON.stringify(rules)) {
      quietly(() => {
        makeIgnoredFolder(this.config.data);
        this.#store.write({ files: { ...files, [path]: rules } });
      });
    }
    return rules;
  }
}

function tightened<Base extends ProjectRules | GuardSettings>(rules: Base, more: ProjectRules): Base {
  return {
    ...rules,
    fence: more.fence ?? rules.fence,
    neverDelete: more.neverDelete ?? rules.neverDelete,
    keys: more.keys ?? rules.keys,
    askCommands: [...new Set([...rules.askCommands, ...more.askCommands])],
    refuseCommands: [...new Set([...rules.refuseCommands, ...more.refuseCommands])],
  };
}
