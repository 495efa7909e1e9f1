import { z } from 'zod';
import { TillerError } from '../core/errors.ts';
import { Journal } from '../core/journal.ts';

const FORMAT = 1;

export const FINAL_STATUSES = ['completed', 'blocked', 'failed', 'cancelled'] as const;

/** Set on a check whose text has secrets masked, and so can't be run as it stands here. */
const masked = z.boolean().optional();

const commandCheck = z.object({
  command: z.string(),
  exitCode: z.int(),
  outputMatches: z.string().optional(),
  timeoutSeconds: z.number(),
  masked,
});

const scriptCheck = z.object({ name: z.string(), script: z.record(z.string(), z.unknown()), masked });

export const checkSchema = z.union([commandCheck, scriptCheck]);

const evidenceSchema = z.object({
  criterion: z.int(),
  note: z.string(),
  command: z.object({ id: z.string(), text: z.string(), exitCode: z.int().nullable(), output: z.string() }).optional(),
  /** An Intent or a Script. */
  operation: z.object({ id: z.string(), text: z.string(), status: z.string(), output: z.string() }).optional(),
});

const checkResultSchema = z.object({
  criterion: z.int(),
  /** Why it failed. Null when it passed. */
  problem: z.string().nullable(),
  exitCode: z.int().nullable(),
  output: z.string(),
  durationMs: z.number(),
  /** The run of a Script check, whose evidence can be exported. */
  operationId: z.string().optional(),
});

const entrySchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('start'),
    at: z.number(),
    objective: z.string(),
    criteria: z.array(z.object({ text: z.string(), check: checkSchema.optional() })),
    /** Who set the checks. The fence binds the files that an agent's Script check writes. */
    origin: z.enum(['agent', 'person']).default('agent'),
    autonomy: z.enum(['supervised', 'autonomous']),
    maxSteps: z.int(),
    deadlineAt: z.number(),
    clientId: z.string().nullable(),
    sessionId: z.string(),
    shell: z.string(),
    /** Where checks run. */
    cwd: z.string(),
    /** The folder that fixed the session's project. */
    startedIn: z.string(),
    /** The session's commands up to this number were run before the goal. */
    lastEarlierCommand: z.int(),
  }),
  z.object({
    type: z.literal('step'),
    at: z.number(),
    sessionId: z.string(),
    input: z.string(),
    /** The number that the command will get, when the input is entered at the shell's prompt. */
    commandNumber: z.int().nullable(),
  }),
  z.object({
    type: z.literal('result'),
    step: z.int(),
    commandId: z.string(),
    exitCode: z.int().nullable(),
    /** The same for two runs that failed in the same way. */
    fingerprint: z.string(),
  }),
  z.object({
    type: z.literal('end'),
    at: z.number(),
    status: z.enum(FINAL_STATUSES),
    reason: z.string().nullable(),
  }),
  z.object({ type: z.literal('bind'), sessionId: z.string() }),
  z.object({
    type: z.literal('update'),
    at: z.number(),
    evidence: z.array(evidenceSchema),
    nextAction: z.string().optional(),
  }),
  /** `marker` identifies the checks' processes, should the runtime be killed before their verdict. */
  z.object({ type: z.literal('checking'), marker: z.string() }),
  z.object({ type: z.literal('checked'), at: z.number(), results: z.array(checkResultSchema) }),
]);

type Entry<Type = string> = Extract<z.output<typeof entrySchema>, { type: Type }>;
export type GoalStart = Entry<'start'>;
export type Check = z.output<typeof checkSchema>;
export type CommandCheck = z.output<typeof commandCheck>;
export type Evidence = z.output<typeof evidenceSchema>;
export type CheckResult = z.output<typeof checkResultSchema>;
export type FinalStatus = (typeof FINAL_STATUSES)[number];

/** A goal is its journal. An entry takes effect only once it is written, so a goal that was acknowledged is on disk. */
export class Goal {
  readonly steps: (Entry<'step'> & { result?: Entry<'result'> })[] = [];
  readonly evidence: Evidence[] = [];
  /** The session that it works in is the last. The earlier ones have ended. */
  readonly sessionIds: string[];
  /** The latest run of each check, by criterion. */
  readonly checks = new Map<number, CheckResult>();
  /** Each run of a check that failed, with the number of steps taken by then. */
  readonly failures: { result: CheckResult; atStep: number }[] = [];
  /** How many steps had been taken when the checks last ran. */
  checkedAtStep = 0;
  nextAction: string | null = null;
  end: Entry<'end'> | undefined;
  /** The marker of checks whose verdict the journal lacks. */
  unfinishedChecks: string | undefined;
  /** The run of its checks, until their processes have gone. */
  checkRun: { cancel: AbortController; done: Promise<void> } | undefined;
  /** The lines of its file that were passed over. */
  readonly damagedLines: number[] = [];
  readonly start: GoalStart;
  readonly #journal: Journal<Entry>;

  /** With `start` it begins the file. Otherwise it reads the file, and throws if that doesn't say how the goal started. */
  constructor(
    readonly id: string,
    path: string,
    start?: GoalStart,
  ) {
    this.#journal = new Journal(path, FORMAT, entrySchema);
    if (start) this.#journal.append(start);
    const [first, ...rest] = start ? [start] : this.#journal.read((line) => this.damagedLines.push(line));
    if (first?.type !== 'start') {
      const message = `Goal ${id} can't be read, because the first line of ${path} is damaged. The file is left as it is.`;
      throw new TillerError('goal_damaged', message, { goal_id: id });
    }
    this.start = first;
    this.sessionIds = [first.sessionId];
    for (const entry of rest) this.#apply(entry);
  }

  get status(): 'active' | FinalStatus {
    return this.end?.status ?? 'active';
  }

  get sessionId(): string {
    return this.sessionIds.at(-1) ?? this.start.sessionId;
  }

  get isChecking(): boolean {
    return this.checkRun !== undefined && !this.end;
  }

  /** The Intents and Scripts that its proof rests on. */
  get citedOperations(): string[] {
    const runs = [...this.checks.values()].flatMap(({ operationId }) => operationId ?? []);
    return [...runs, ...this.evidence.flatMap(({ operation }) => operation?.id ?? [])];
  }

  /** The same command has failed in the same way three times running. */
  get stalled(): boolean {
    const runs = this.steps.filter(({ commandNumber }) => commandNumber !== null).slice(-3);
    const { fingerprint } = runs[0]?.result ?? {};
    return runs.length === 3 && runs.every(({ result }) => result?.exitCode && result.fingerprint === fingerprint);
  }

  assertActive(): void {
    if (!this.end) return;
    const { status, reason } = this.end;
    const message = `Goal ${this.id} is ${status}${reason ? ` (${reason})` : ''}, which is final. Nothing was done. Tell the person how far it got, and start another goal only if they want that.`;
    throw new TillerError('goal_not_active', message, { goal_id: this.id, status, reason });
  }

  record(entry: Exclude<Entry, GoalStart>): void {
    this.#journal.append(entry);
    this.#apply(entry);
  }

  #apply(entry: Entry): void {
    switch (entry.type) {
      case 'bind':
        this.sessionIds.push(entry.sessionId);
        break;
      case 'step':
        this.steps.push({ ...entry });
        break;
      case 'result':
        Object.assign(this.steps[entry.step - 1] ?? {}, { result: entry });
        break;
      case 'update':
        this.evidence.push(...entry.evidence);
        this.nextAction = entry.nextAction ?? this.nextAction;
        break;
      case 'checking':
        this.unfinishedChecks = entry.marker;
        break;
      case 'checked':
        this.unfinishedChecks = undefined;
        this.checkedAtStep = this.steps.length;
        for (const result of entry.results) {
          this.checks.set(result.criterion, result);
          if (result.problem) this.failures.push({ result, atStep: this.steps.length });
        }
        break;
      case 'end':
        this.end = entry;
        break;
    }
  }
}
