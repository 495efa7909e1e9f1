import type { z } from 'zod';
import { FollowedFile, type Interpret } from './followed-file.ts';
import { isRecord, type JsonObject } from './json.ts';
import { type Jsonc, nest } from './jsonc.ts';
import type { Logger } from './logger.ts';
import { nearest, suggest } from './suggest.ts';

/** One top-level key of `settings.json`. Every field has a default. */
export interface SettingsSection<Schema extends z.ZodObject = z.ZodObject> {
  key: string;
  schema: Schema;
  /** Has the last word on the fields that were read, knowing all that the file says. */
  revise?(fields: JsonObject, source: Jsonc, problems: string[]): JsonObject;
}

/** Follows `settings.json`. A broken file or value keeps the last good one, and is reported. */
export class Settings {
  readonly file: FollowedFile<Map<string, JsonObject>>;
  /** Each command asks for settings, so a section is parsed once for each version of the file. */
  #parsed: { value: object; sections: Map<object, unknown> } | undefined;

  constructor(
    path: string,
    readonly sections: readonly SettingsSection[],
    logger: Logger,
    /** For a short-lived reader of some sections, which leaves it to the runtime to report the rest. */
    private readonly options: { partial?: boolean } = {},
  ) {
    this.file = new FollowedFile(path, this.#interpret, logger);
  }

  get<Schema extends z.ZodObject>(section: SettingsSection<Schema>): z.output<Schema> {
    const { value } = this.file;
    if (this.#parsed?.value !== value) this.#parsed = { value, sections: new Map() };
    const { sections } = this.#parsed;
    if (!sections.has(section)) sections.set(section, section.schema.parse(value.get(section.key) ?? {}));
    return sections.get(section) as z.output<Schema>;
  }

  get problems(): readonly string[] {
    return this.file.problems;
  }

  readonly #interpret: Interpret<Map<string, JsonObject>> = (root, problems, previous, source) => {
    const known = this.sections.map(({ key }) => key);
    const read = ({ key, schema, revise }: SettingsSection) => {
      const [given, before] = [root[key] ?? {}, previous?.get(key) ?? {}];
      if (!isRecord(given)) problems.push(`${key} must be an object.`);
      const fields = isRecord(given) ? takeFields(schema, given, before, problems, `${key}.`) : before;
      return [key, revise && source ? revise(fields, source, problems) : fields] as const;
    };
    const values = new Map(this.sections.map(read));
    for (const key of Object.keys(root).filter((name) => !known.includes(name) && name !== '$schema')) {
      const [group = '', ...names] = key.split('.');
      if (names.length > 0 && known.includes(group))
        problems.push(
          `${key} is not read. Write it as ${JSON.stringify(nest([group, ...names], '…')).replace('"…"', '…')}.`,
        );
      else if (!this.options.partial || nearest(key, known))
        problems.push(`${key} is not a group of settings.${suggest(key, known)}`);
    }
    return values;
  };
}

/** The fields that fit the schema. One that doesn't is reported, and keeps its last good value. */
export function takeFields(
  schema: z.ZodObject,
  given: JsonObject,
  previous: JsonObject,
  problems: string[],
  prefix = '',
): JsonObject {
  const values: JsonObject = {};
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(schema.shape, name)) {
      if (name !== '$schema')
        problems.push(`${prefix}${name} is not a setting.${suggest(name, Object.keys(schema.shape))}`);
      continue;
    }
    // Null takes back a setting that has no default.
    if (value === null && schema.parse({})[name] === undefined) continue;
    const issue = schema.safeParse({ [name]: value }).error?.issues[0];
    if (issue) problems.push(`${prefix}${issue.path.join('.')}: ${issue.message}. ${KEPT}`);
    values[name] = issue ? previous[name] : value;
  }
  return values;
}

export const KEPT = 'The last good value stays in force.';
