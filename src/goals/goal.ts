import type { Survey } from '../checks/index.ts';
import type { Origin } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import { Journal } from '../core/journal.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  type CheckRun,
  type Entry,
  type Evidence,
  entrySchema,
  type FinalStatus,
  FORMAT,
  type GoalStart,
} from './entries.ts';

/** A check, and what its runs have shown. */
export interface TrackedCheck {
  criterion: number;
  /** The version of the criterion that brought it. */
  version: number;
  spec: Check;
  setBy: Origin;
  survey: Survey | undefined;
  baseline?: Baseline;
  /** Its latest run, other than the baseline. */
  result?: CheckResult;
  /** Each such run that failed, with the number of steps taken by then. */
  failures: { result: CheckResult; atStep: number }[];
}

export interface CriterionVersion {
  text: string;
  check: TrackedCheck | undefined;
  setBy: Origin;
  /** Absent for one that the goal started with. */
  amended?: { at: number; reason: string };
  evidence: Evidence[];
}

/** A criterion as it stands, with the versions that it replaced, oldest first. */
export type Criterion = CriterionVersion & { earlier: CriterionVersion[] };

/** A run of checks, from when it is asked for until its processes have gone. */
export interface QueuedRun {
  purpose: 'baseline' | 'check' | 'completion';
  reason?: string | undefined;
  /** Whoever asked for it has waited ever since, and so has edited nothing. */
  isAwaited: boolean;
  cancel: AbortController;
  done: Promise<void>;
}

export const isPass = ({ problem, changed }: CheckResult) => !problem && changed.every(({ reason }) => reason);

/** A goal is its journal. An entry takes effect only once it is written, so a goal that was acknowledged is on disk. */
export class Goal {
  readonly steps: (Entry<'step'> & { result?: Entry<'result'> })[] = [];
  readonly criteria: Criterion[] = [];
  /** Every session that it has worked in, with the number of that session's last command before the goal's. */
  readonly sessions = new Map<string, number>();
  /** Where a step goes that names no session. */
  sessionId: string;
  /** The latest run of its checks, other than a baseline. */
  checked: Entry<'checked'> | undefined;
  /** The latest such run in which all passed, with a reason for every alteration. */
  lastPassed: Entry<'checked'> | undefined;
  /** The reasons that were given for alterations, by their digests. */
  readonly reasons = new Map<string, string>();
  /** Files that its checks themselves write. */
  readonly writtenByChecks = new Set<string>();
  /** How many steps had been taken when the checks last ran. */
  checkedAtStep = 0;
  nextAction: string | null = null;
  /** The conversation that works on it, where a client's hooks have told that. */
  owner: string | undefined;
  /** `tiller goal run` drives it, sends its agent back, and shows the person what that one asks for. */
  isRun = false;
  readonly approvals: Entry<'approval'>[] = [];
  end: Entry<'end'> | undefined;
  /** The marker of checks whose verdict the journal lacks. */
  unfinishedChecks: string | undefined;
  /** The first is under way, and the others wait for it. */
  readonly runs: QueuedRun[] = [];
  /** Whether the files had changed since its checks ran, when that was last looked at. */
  stale: boolean | undefined;
  /** The commit that the checked files have become since, as of the same look. */
  committedAs: string | undefined;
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
    this.sessionId = first.sessionId;
    this.sessions.set(first.sessionId, first.lastEarlierCommand);
    for (const [criterion, given] of first.criteria.entries())
      this.#setCriterion({ ...given, criterion }, first.origin);
    for (const entry of rest) this.#apply(entry);
  }

  get status(): 'active' | FinalStatus {
    return this.end?.status ?? 'active';
  }

  /** The checks that its criteria have now. */
  get checks(): TrackedCheck[] {
    return this.criteria.flatMap(({ check }) => check ?? []);
  }

  get isChecking(): boolean {
    return this.runs.some(({ cancel }) => !cancel.signal.aborted);
  }

  /** The Intents and Scripts that its proof rests on. */
  get citedOperations(): string[] {
    const versions = this.criteria.flatMap((criterion) => [...criterion.earlier, criterion]);
    const runs = versions.flatMap(({ check }) => [check?.baseline?.operationId, check?.result?.operationId]);
    const cited = versions.flatMap(({ evidence }) => evidence.map(({ operation }) => operation?.id));
    return [...runs, ...cited].filter((id) => id !== undefined);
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

  /** A baseline holds nothing up, since it notices when it is disturbed. */
  assertNotBeingJudged(): void {
    if (this.end || this.runs.every(({ purpose }) => purpose === 'baseline')) return;
    const message = `The checks of goal ${this.id} are running, and a change now could affect their result. Wait with os_goal_status.`;
    throw new TillerError('goal_checking', message, { goal_id: this.id });
  }

  record(entry: Exclude<Entry, GoalStart>): void {
    this.#journal.append(entry);
    this.#apply(entry);
  }

  #apply(entry: Entry): void {
    switch (entry.type) {
      case 'bind':
        this.sessionId = entry.sessionId;
        if (!this.sessions.has(entry.sessionId)) this.sessions.set(entry.sessionId, 0);
        break;
      case 'approval':
        this.approvals.push(entry);
        break;
      case 'owner':
        this.owner = entry.conversation;
        break;
      case 'join':
        this.sessions.set(entry.sessionId, entry.lastEarlierCommand);
        break;
      case 'amend':
        this.lastPassed = undefined;
        for (const given of entry.criteria) this.#setCriterion(given, entry.by, { at: entry.at, reason: entry.reason });
        break;
      case 'baseline':
        this.unfinishedChecks = undefined;
        for (const path of entry.written) this.writtenByChecks.add(path);
        for (const baseline of entry.results) Object.assign(this.#checkOf(baseline) ?? {}, { baseline });
        break;
      case 'step':
        this.steps.push({ ...entry });
        break;
      case 'result':
        Object.assign(this.steps[entry.step - 1] ?? {}, { result: entry });
        break;
      case 'update':
        for (const item of entry.evidence) this.criteria[item.criterion]?.evidence.push(item);
        this.nextAction = entry.nextAction ?? this.nextAction;
        break;
      case 'checking':
        this.unfinishedChecks = entry.marker;
        break;
      case 'checked':
        this.unfinishedChecks = undefined;
        this.checked = entry;
        if (entry.results.every(isPass)) this.lastPassed = entry;
        for (const path of entry.written) this.writtenByChecks.add(path);
        [this.stale, this.committedAs] = [entry.wasEdited, undefined];
        this.checkedAtStep = this.steps.length;
        for (const result of entry.results) {
          const check = this.#checkOf(result);
          if (check) check.result = result;
          for (const { digest, reason } of result.changed) if (digest && reason) this.reasons.set(digest, reason);
          if (result.problem) check?.failures.push({ result, atStep: this.steps.length });
        }
        break;
      case 'end':
        this.end = entry;
        break;
    }
  }

  #setCriterion(given: Entry<'amend'>['criteria'][number], setBy: Origin, amended?: CriterionVersion['amended']): void {
    const { criterion, text, check: spec, survey, keepsCheck } = given;
    const old = this.criteria[criterion];
    const earlier = old ? [...old.earlier, old] : [];
    const version = earlier.length;
    const check = keepsCheck ? old?.check : spec && { criterion, version, spec, setBy, survey, failures: [] };
    // Evidence was given for the old wording, and says nothing of a new one.
    const evidence = old?.text === text ? [...old.evidence] : [];
    if (criterion <= this.criteria.length)
      this.criteria[criterion] = { text, check, setBy, amended, evidence, earlier };
  }

  #checkOf({ criterion, version }: CheckRun): TrackedCheck | undefined {
    const found = this.criteria[criterion];
    return found && [...found.earlier, found][version]?.check;
  }
}
