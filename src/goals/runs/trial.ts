import { outdateTargets } from '../../checks/index.ts';
import { judgeCounts } from '../../checks/suites/count.ts';
import type { Origin } from '../../core/caller.ts';
import { maskSecrets } from '../../core/redaction/index.ts';
import type { UsedBaseline } from '../app-work.ts';
import type { Change, CheckResult, CheckRun } from '../entries.ts';
import type { Criterion, TrackedCheck } from '../goal.ts';
import { firstOfItsKind, type Replaced, ranAndFailed, replacedChecks, shortNameOf } from '../replacement.ts';
import { whyNoSubstitute } from '../substitute.ts';
import { alterationsOf, changeOf, type Look, swapsOf } from './alterations.ts';
import { type RunContext, subjectOf } from './context.ts';
import { wasWrittenAfter } from './own-output.ts';
import { runCheck } from './run-check.ts';
import { changeToBaseline } from './used-baselines.ts';

/** Who asked for the checks and when, and the reason for whatever had been altered by then. */
export interface Request {
  by: Origin;
  at: number;
  reason?: string | undefined;
}

const AFTER_THE_END = "it passed only after the goal had ended, and with an agent's variables";

/** One check's part in a verification: `judge` before any check runs, then `run`, and `conclude` after all have. */
export class Trial {
  readonly #original: TrackedCheck;
  readonly #replaced: Replaced[];
  /** By digest. */
  readonly #changes = new Map<string | undefined, Change>();
  #addedTests: string[] = [];

  constructor(
    criterion: Criterion,
    readonly check: TrackedCheck,
    private readonly request: Request,
    private readonly context: RunContext,
  ) {
    this.#original = firstOfItsKind(criterion, check);
    this.#replaced = replacedChecks(criterion);
  }

  /** Putting a check aside doesn't hide what was done to its files. */
  get #judged(): TrackedCheck[] {
    return [this.#original, ...this.#replaced.map(({ check }) => check)];
  }

  async judge(first: Look): Promise<void> {
    const { root } = this.context.goal.start;
    const found = await Promise.all(this.#judged.map((each) => alterationsOf(each, first, this.context)));
    this.#addedTests = found[0]?.addedTests ?? [];
    for (const change of found.flatMap(({ changes }) => changes))
      this.#add(
        change,
        root && change.path && wasWrittenAfter(root, change.path, this.request.at) ? 'later' : 'earlier',
      );
  }

  async run(first: Look): Promise<CheckRun> {
    const { goal, env } = this.context;
    outdateTargets(subjectOf(this.check.spec, goal.start, env), goal.start.at);
    const used: UsedBaseline[] = [];
    const run = await runCheck(this.check, this.context, (each) => used.push(each));
    if (run.problem) return run;
    for (const each of used) await this.#judgeBaseline(each, first);
    const { baseline, version } = this.#original;
    // An amended check may have counted tests that were only the agent's own drafts.
    const fewer = judgeCounts(version > 0 && baseline?.disturbed ? undefined : baseline?.tests, run.tests);
    if (fewer) this.#add(changeOf(fewer), 'earlier');

    const { result } = this.check;
    const hadPassed = result?.problem === null && !result.changed.some(({ why }) => why === AFTER_THE_END);
    if (goal.end && this.request.by === 'agent' && !hadPassed) this.#add(changeOf({ why: AFTER_THE_END }), 'later');

    // After one that had failed, the criterion is altered in any case.
    if (!this.#replaced.some(({ check }) => ranAndFailed(check)))
      for (const replaced of this.#replaced) await this.#tryReplaced(replaced, run, first);
    return run;
  }

  /** `touched` are the files that were written between the two looks. */
  async conclude(run: CheckRun, first: Look, last: Look, touched: string[]): Promise<CheckResult> {
    // Without a snapshot, only a second survey can tell whether anything was written.
    const mayDiffer = last !== first || !first.comparison;
    for (const each of this.#judged) {
      const { changes = [] } = mayDiffer ? await alterationsOf(each, last, this.context) : {};
      for (const change of [...changes, ...(await swapsOf(each, first, touched, this.context))])
        this.#add(change, 'later');
    }
    return { ...run, changed: [...this.#changes.values()], addedTests: this.#addedTests };
  }

  async #judgeBaseline(used: UsedBaseline, first: Look): Promise<void> {
    const change = await changeToBaseline(used, this.context.goal.start, first);
    // One that the check's source names has been reported already.
    if (!change || [...this.#changes.values()].some(({ path }) => path === change.path)) return;
    this.#add(change, used.changedAtMs > this.request.at ? 'later' : 'earlier');
  }

  /** An agent may have replaced a check because it knew that this would fail. */
  async #tryReplaced({ check: old, reason }: Replaced, run: CheckRun, { comparison }: Look): Promise<void> {
    const { problem, cannotStart } = await runCheck(old, this.context);
    if (!problem) return;
    const name = shortNameOf(old.spec);
    if (!cannotStart || (old.baseline && !old.baseline.cannotStart))
      return this.#add(changeOf({ why: `${name} was replaced, and now fails` }), 'earlier');
    const { baseline, spec } = this.check;
    const failedAtStart = Boolean(baseline?.problem && !baseline.cannotStart && !baseline.disturbed);
    const why = whyNoSubstitute(old.spec, spec, {
      run,
      failedAtStart,
      files: (await comparison?.before.list('')) ?? [],
    });
    if (why) this.#add({ ...changeOf({ why: `${name} was replaced by one that ${why}` }), reason }, 'earlier');
  }

  /** A reason covers what was altered before it was given, or what the last run had shown, and goes on covering that. */
  #add(change: Change, made: 'earlier' | 'later'): void {
    const { digest, why } = change;
    if (this.#changes.has(digest)) return;
    const isCovered = made === 'earlier' || this.check.result?.changed.some((shown) => shown.digest === digest);
    const given = isCovered ? this.request.reason : undefined;
    const reason = change.reason ?? given ?? this.context.goal.reasons.get(digest ?? '');
    this.#changes.set(digest, { ...change, why: maskSecrets(why), reason });
  }
}
