import { lstatSync, readFileSync, statSync } from 'node:fs';
import { messageOf } from './errors.ts';
import { ifPresent } from './files.ts';
import { isRecord, type JsonObject } from './json.ts';
import { type Jsonc, parseJsonc, type Repeat } from './jsonc.ts';
import type { Logger } from './logger.ts';

/** Makes a value of a file's content. It adds what is wrong to `problems`, and keeps that part of `previous`. */
export type Interpret<Value> = (root: JsonObject, problems: string[], previous?: Value, source?: Jsonc) => Value;

/** Editors empty a file on the way to saving it, so an empty one counts only when it has stayed so. */
const SAVING_MS = 1000;

/** A settings file that is read again whenever it has changed. A broken one keeps its last good value. */
export class FollowedFile<Value> {
  #value: Value | undefined;
  #problems: string[] = [];
  #stamp: string | undefined;
  #isIncomplete = false;

  constructor(
    readonly path: string,
    private readonly interpret: Interpret<Value>,
    private readonly logger: Logger,
  ) {}

  get value(): Value {
    this.#refresh();
    return this.#value ?? this.interpret({}, []);
  }

  get problems(): readonly string[] {
    this.#refresh();
    return this.#problems;
  }

  /** When `value` was last taken, the file was broken, unreadable or being saved, and may be meant to say more. */
  get wasIncomplete(): boolean {
    return this.#isIncomplete;
  }

  /** What would be wrong with the values in this content. */
  check(source: Jsonc): string[] {
    const problems: string[] = [];
    this.interpret(source.root, problems, undefined, source);
    return problems;
  }

  #refresh(): void {
    let problems: string[] = [];
    try {
      const entry = ifPresent(() => lstatSync(this.path, { throwIfNoEntry: false }));
      const stat = entry?.isSymbolicLink() ? ifPresent(() => statSync(this.path)) : entry;
      const isDeadLink = entry !== undefined && !stat;
      const stamp = stat ? `${stat.ino} ${stat.size} ${stat.ctimeMs}` : `absent ${isDeadLink}`;
      if (stamp === this.#stamp) return;
      this.#isIncomplete = true;
      if (stat?.size === 0 && Math.abs(Date.now() - stat.mtimeMs) < SAVING_MS) return;
      this.#stamp = stamp;
      if (isDeadLink) throw new Error('it is a link to a file that is missing');
      if (stat && !stat.isFile()) throw new Error('it is not a file');
      const source = parseJsonc(stat ? readFileSync(this.path) : Buffer.alloc(0));
      problems.push(...source.repeats.map(describeRepeat));
      // With no good values to keep, what can be made out is better than defaults: a typo must not lift a guard rule.
      if (!source.mistake || this.#value === undefined)
        this.#value = this.interpret(source.root, problems, this.#value, source);
      if (source.mistake) throw new Error(source.mistake);
      this.#isIncomplete = false;
    } catch (error) {
      this.#isIncomplete = true;
      problems = [`${messageOf(error)}. The last good settings stay in force.`];
    }
    this.#problems = problems.map((problem) => `${this.path}: ${problem}`);
    for (const problem of this.#problems) this.logger.info(problem);
  }
}

export function describeRepeat({ path, lines, values }: Repeat): string {
  const outcome = values.every(isRecord)
    ? 'They are merged.'
    : path[0] === 'guard'
      ? 'The stricter value holds.'
      : 'The last value holds.';
  return `line ${lines.slice(1).join(', ')}: ${path.join('.')} is repeated from line ${lines[0]}. ${outcome}`;
}
