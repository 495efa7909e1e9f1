import { readFileSync, statSync } from 'node:fs';
import { messageOf } from './errors.ts';
import { ifPresent } from './files.ts';
import { parseJsonc } from './jsonc.ts';
import type { Logger } from './logger.ts';

/** Makes a value of a file's content. It adds what is wrong to `problems`, and keeps that part of `previous`. */
export type Interpret<Value> = (root: Record<string, unknown>, problems: string[], previous?: Value) => Value;

/** Editors empty a file on the way to saving it, so an empty one counts only when it has stayed so. */
const SAVING_MS = 1000;

/** A settings file that is read again whenever it has changed. A broken one keeps its last good value. */
export class FollowedFile<Value> {
  #value: Value | undefined;
  #problems: string[] = [];
  #stamp: string | undefined;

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

  /** What would be wrong with this content. */
  check(root: Record<string, unknown>): string[] {
    const problems: string[] = [];
    this.interpret(root, problems);
    return problems;
  }

  #refresh(): void {
    let problems: string[] = [];
    try {
      const stat = ifPresent(() => statSync(this.path, { throwIfNoEntry: false }));
      const stamp = stat ? `${stat.ino} ${stat.size} ${stat.ctimeMs}` : 'absent';
      if (stamp === this.#stamp) return;
      if (stat?.size === 0 && this.#value !== undefined && Math.abs(Date.now() - stat.mtimeMs) < SAVING_MS) return;
      this.#stamp = stamp;
      if (stat && !stat.isFile()) throw new Error('it is not a file');
      const { root, mistake } = stat ? parseJsonc(readFileSync(this.path)) : { root: {} };
      // With no good values to keep, what can be made out is better than defaults: a typo must not lift a guard rule.
      if (!mistake || this.#value === undefined) this.#value = this.interpret(root, problems, this.#value);
      if (mistake) throw new Error(mistake);
    } catch (error) {
      problems = [`${messageOf(error)}. The last good settings stay in force.`];
    }
    this.#problems = problems.map((problem) => `${this.path}: ${problem}`);
    for (const problem of this.#problems) this.logger.info(problem);
  }
}
