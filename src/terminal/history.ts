import { join } from 'node:path';
import { z } from 'zod';
import { Journal } from '../core/journal.ts';
import type { Logger } from '../core/logger.ts';

const FORMAT = 1;
const KEPT_IN_MEMORY = 32;
const MAX_TEXT_LENGTH = 2000;

export const commandRecordSchema = z.object({
  number: z.int(),
  text: z.string(),
  startedAt: z.number(),
  /** The shell's folder: before the command, and once it has ended, after it. */
  cwd: z.string(),
  /** Positions in the output log. `start` is null until the shell has begun it, and `end` until it is over. */
  start: z.int().nullable(),
  end: z.int().nullable(),
  /** Null also for a command that was lost with its runtime. */
  exitCode: z.int().nullable(),
  durationMs: z.number().nullable(),
  /** The inner shell that it ran in, whose folder `cwd` then is. */
  where: z.string().optional(),
  /** The other machine or the container that this shell is on. */
  host: z.string().optional(),
  /** Its inner shell ended under it. */
  cutOff: z.enum(['connection_lost', 'inner_shell_exited']).optional(),
});

export type CommandRecord = z.output<typeof commandRecordSchema>;

/** A session's commands. The journal has a line for each start and each end; the last line of a number stands. */
export class CommandHistory {
  readonly #journal: Journal<CommandRecord>;
  readonly #recent: CommandRecord[] = [];
  #unsaved: CommandRecord[] = [];

  constructor(
    folder: string,
    private readonly logger: Logger,
    latest?: CommandRecord,
  ) {
    this.#journal = new Journal(join(folder, 'commands.jsonl'), FORMAT, commandRecordSchema);
    if (latest) this.#recent.push(latest);
  }

  get latest(): CommandRecord | undefined {
    return this.#recent.at(-1);
  }

  find(number: number): CommandRecord | undefined {
    const matches = (command: CommandRecord) => command.number === number;
    if (number > (this.latest?.number ?? 0)) return undefined;
    return this.#recent.find(matches) ?? this.#unsaved.find(matches) ?? this.#journal.read().findLast(matches);
  }

  add(text: string, cwd: string): CommandRecord {
    const command: CommandRecord = {
      number: (this.latest?.number ?? 0) + 1,
      text: text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text,
      startedAt: Date.now(),
      cwd,
      start: null,
      end: null,
      exitCode: null,
      durationMs: null,
    };
    if (this.#recent.push(command) > KEPT_IN_MEMORY) this.#recent.shift();
    return command;
  }

  /** For a session that has ended: the rest can be read from the journal. */
  keepOnlyLatest(): void {
    this.#recent.splice(0, this.#recent.length - 1);
  }

  /** Takes up the last command that a killed runtime had recorded. */
  recover(): void {
    // A command that opened an inner shell is saved after those that ran in it.
    const latest = this.#journal
      .read()
      .sort((a, b) => a.number - b.number)
      .at(-1);
    if (latest) this.#recent.push(latest);
  }

  /** On a full disk the record waits in memory, and goes in with the next one. */
  save(command: CommandRecord): void {
    if (!this.#unsaved.includes(command)) this.#unsaved.push(command);
    try {
      for (const unsaved of this.#unsaved) this.#journal.append(unsaved);
      this.#unsaved = [];
    } catch (error) {
      this.logger.error(`recording a command in ${this.#journal.path}`, error);
    }
  }
}
