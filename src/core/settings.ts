import { readFileSync, statSync } from 'node:fs';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import type { z } from 'zod';
import { messageOf } from './errors.ts';
import { decodeText, ifPresent } from './files.ts';
import { isRecord } from './json.ts';
import type { Logger } from './logger.ts';
import { suggest } from './suggest.ts';

/** One top-level key of `settings.json`. Every field has a default. */
export interface SettingsSection<Schema extends z.ZodObject = z.ZodObject> {
  key: string;
  schema: Schema;
}

/** Follows `settings.json`. A broken file or value keeps the last good one, and is reported. */
export class Settings {
  readonly #values = new Map<string, Record<string, unknown>>();
  #problems: string[] = [];
  #stamp: string | undefined;

  constructor(
    private readonly path: string,
    private readonly sections: readonly SettingsSection[],
    private readonly logger: Logger,
    /** For a short-lived reader of some sections, which leaves it to the runtime to report the rest. */
    private readonly options: { partial?: boolean } = {},
  ) {}

  get<Schema extends z.ZodObject>(section: SettingsSection<Schema>): z.output<Schema> {
    this.#refresh();
    return section.schema.parse(this.#values.get(section.key) ?? {});
  }

  get problems(): readonly string[] {
    this.#refresh();
    return this.#problems;
  }

  #refresh(): void {
    let problems: string[];
    try {
      const stat = ifPresent(() => statSync(this.path, { throwIfNoEntry: false }));
      const stamp = stat && `${stat.ino} ${stat.size} ${stat.ctimeMs}`;
      if (stamp === this.#stamp) return;
      this.#stamp = stamp;
      const { root, mistake } = stat ? parseSettings(readFileSync(this.path)) : { root: {} };
      // With no good values to keep, what can be made out is better than defaults: a typo must not lift a guard rule.
      const usable = !mistake || this.#values.size === 0;
      problems = usable ? this.sections.flatMap((section) => this.#take(section, root)) : [];
      if (mistake) throw new Error(mistake);
      if (!this.options.partial) problems.push(...this.#unknownSections(root));
    } catch (error) {
      problems = [`${messageOf(error)}. The last good settings stay in force.`];
    }
    this.#problems = problems.map((problem) => `${this.path}: ${problem}`);
    for (const problem of this.#problems) this.logger.info(problem);
  }

  #unknownSections(root: Record<string, unknown>): string[] {
    const known = this.sections.map((section) => section.key);
    return Object.keys(root)
      .filter((key) => !known.includes(key) && key !== '$schema')
      .map((key) => `${key} is not a group of settings.${suggest(key, known)}`);
  }

  #take({ key, schema }: SettingsSection, root: Record<string, unknown>): string[] {
    const given = root[key] ?? {};
    if (!isRecord(given)) return [`${key} must be an object.`];
    const previous = this.#values.get(key) ?? {};
    const values: Record<string, unknown> = {};
    const problems: string[] = [];
    for (const [name, value] of Object.entries(given)) {
      if (!Object.hasOwn(schema.shape, name)) {
        problems.push(`${key}.${name} is not a setting.${suggest(name, Object.keys(schema.shape))}`);
        continue;
      }
      const issue = schema.safeParse({ [name]: value }).error?.issues[0];
      if (issue) problems.push(`${key}.${name}: ${issue.message}. The last good value stays in force.`);
      values[name] = issue ? previous[name] : value;
    }
    this.#values.set(key, values);
    return problems;
  }
}

function parseSettings(bytes: Buffer): { root: Record<string, unknown>; mistake?: string } {
  const text = decodeText(bytes);
  const errors: ParseError[] = [];
  const root: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  if (!isRecord(root)) return { root: {}, mistake: 'the file must hold one JSON object' };
  const [first] = errors;
  if (!first) return { root };
  const line = text.slice(0, first.offset).split(/\r\n?|\n/).length;
  const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  return { root, mistake: `line ${line}: ${cause.toLowerCase()}` };
}
