import { createHash } from 'node:crypto';
import type { Call } from '../command/call.ts';
import { asksInAGoal, costOf, type PlacedQuestion, RISK_KINDS, type Risk } from '../command/consent.ts';
import type { Caller, Origin } from '../core/caller.ts';
import { matchesCommand } from '../core/command-pattern.ts';
import { isWithin } from '../core/paths.ts';
import { maskKeys, maskSecrets } from '../core/redaction/index.ts';
import type { Events } from '../events/events.ts';
import type { Goal } from '../goals/goal.ts';
import type { Goals } from '../goals/goals.ts';
import type { Approval } from './approval.ts';
import { approvalPending, approvalRefused, askInChat } from './errors.ts';
import type { ApprovalQueue } from './queue.ts';

const REPEATS = ". As a goal's check, it runs again each time that the goal is verified";
const MAX_PATHS = 200;
const MAX_RECORDED_LENGTH = 500;

const gravestFirst = (a: Risk, b: Risk) => RISK_KINDS.indexOf(a.kind) - RISK_KINDS.indexOf(b.kind);

/** Decides whether an agent's risky call may go on, by its goal, by the person's answers, and by where they can be asked. */
export class Approvals {
  /** Whether Tiller itself can put a question to the person, as a window can. */
  canShow: (caller: Caller) => boolean = () => false;
  /** What each request in flight has been granted, since it may be judged more than once. */
  readonly #granted = new WeakMap<Caller, Set<string>>();

  constructor(
    readonly queue: ApprovalQueue,
    private readonly goals: Goals,
    private readonly events: Events,
  ) {}

  /**
   * Rejects with `approval_refused`, `approval_pending` or `confirmation_required` unless the call may go on.
   * `canAsk` says that the agent's client can put a question to the person.
   */
  async require(given: PlacedQuestion, call: Call, canAsk = false): Promise<void> {
    if (this.isSettled(given, call)) return;
    const { caller } = call;
    const { question, digest, goal, grant } = this.#caseOf(given, call);
    const isRun = this.goals.active.some((each) => each.isRun && isGoalIn(each, question.project));
    const isShown =
      canAsk || isRun || this.canShow(caller) || question.risks.some((risk) => this.#isDoubted(question, risk));
    if (call.confirmed && !isShown && !this.#pendingFor(digest)?.wasShown) {
      const pending = this.#pendingFor(digest);
      if (pending) this.queue.remove(pending);
      grant('agent', pending?.id);
      return;
    }
    const approval = await this.#ask(question, digest, goal, caller, isShown);
    throw approval.wasShown ? approvalPending(approval) : askInChat(approval);
  }

  /** Whether the call may go on by its goal or an earlier yes. It asks nobody, and throws `approval_refused` for a no. */
  isSettled(given: PlacedQuestion, call: Call): boolean {
    const { question, digest, goal, grant } = this.#caseOf(given, call);
    if (question.risks.length === 0 || this.#granted.get(call.caller)?.has(digest)) return true;

    const refusals = this.queue.all.filter((each) => each.answer?.approved === false && bearsOn(each, question));
    const standing = refusals.find(({ answer }) => !answer?.mayAskAgain);
    if (standing) throw approvalRefused(standing);
    if (refusals.length === 0) {
      const open = question.risks.filter(
        (risk) => !call.autonomous || asksInAGoal(risk) || this.#isDoubted(question, risk),
      );
      if (open.every((risk) => goal && isGoalIn(goal, question.project) && isAllowedBy(goal, risk))) {
        // A request that stayed open would let the person refuse what has run, or approve a second run.
        const pending = this.#pendingFor(digest);
        if (pending) this.queue.remove(pending);
        return open.length === 0 || grant('person');
      }
    }

    const yes = this.queue.all.find((each) => each.digest === digest && isYesFor(each, goal));
    if (yes?.answer) {
      for (const outdated of refusals) this.queue.remove(outdated);
      if (yes.answer.scope === 'once') this.queue.update(yes, { answer: { ...yes.answer, isSpent: true } });
      return grant('person', yes.id);
    }
    return false;
  }

  /** The person said yes to their client's own question, which outdates a request or a no about the same deed. */
  approvedInClient(given: PlacedQuestion, call: Call): void {
    const { question, digest, grant } = this.#caseOf(given, call);
    for (const each of this.queue.all)
      if (each.answer ? each.answer.mayAskAgain && bearsOn(each, question) : each.digest === digest)
        this.queue.remove(each);
    grant('person');
  }

  /** After a prompt of the person's, what they refused in that project may be put to them again. */
  prompted(project: string): void {
    for (const approval of this.queue.all) {
      const { answer } = approval;
      if (approval.project === project && answer?.approved === false && !answer.mayAskAgain)
        this.queue.update(approval, { answer: { ...answer, mayAskAgain: true } });
    }
  }

  #caseOf(given: PlacedQuestion, call: Call) {
    const question = { ...given, risks: given.risks.toSorted(gravestFirst) };
    const digest = digestOf(question);
    const goal = this.goals.active.find(({ id }) => id === call.goalId);
    const grant = (by: Origin, id?: string) => {
      this.#grant(question, digest, { by, id, goal }, call);
      return true;
    };
    return { question, digest, goal, grant };
  }

  /** It may be what the person refused, in other words. So neither a goal's autonomy nor the agent's word lets it run. */
  #isDoubted({ project }: PlacedQuestion, risk: Risk): boolean {
    return this.queue.all.some(
      ({ answer, ...refused }) =>
        answer?.approved === false &&
        !answer.mayAskAgain &&
        refused.project === project &&
        refused.risks.some((was) => resembles(was, risk)),
    );
  }

  #pendingFor(digest: string): Approval | undefined {
    return this.queue.pending.find((each) => each.digest === digest);
  }

  async #ask(question: PlacedQuestion, digest: string, goal: Goal | undefined, caller: Caller, isShown: boolean) {
    const { risks, command, cwd, project } = question;
    const cost = this.#pendingFor(digest)?.cost ?? `${await costOf(risks)}${question.repeats ? REPEATS : ''}`;
    // The same request may have come while the cost was worked out.
    const known = this.#pendingFor(digest);
    if (known) return isShown && !known.wasShown ? this.queue.update(known, { wasShown: true }) : known;
    const [{ kind, what }] = risks as [Risk];
    return this.queue.add({
      digest,
      command: maskKeys(command),
      cwd,
      project,
      kind,
      what,
      cost,
      risks: risks.map(({ kind, what, paths = [] }) => ({ kind, what, paths: paths.slice(0, MAX_PATHS) })),
      goalId: goal?.id,
      block: caller.block,
      conversation: caller.conversation,
      wasShown: isShown,
    });
  }

  #grant(
    { risks, command: whole, cwd }: PlacedQuestion,
    digest: string,
    { by, id, goal }: { by: Origin; id: string | undefined; goal: Goal | undefined },
    { caller, tool }: Call,
  ): void {
    this.#granted.set(caller, (this.#granted.get(caller) ?? new Set<string>()).add(digest));
    const [{ kind, what }] = risks as [Risk];
    const command = maskSecrets(whole).slice(0, MAX_RECORDED_LENGTH);
    const fields = { approval_id: id, approved_by: by, risk: kind, what, command, cwd, tool, goal_id: goal?.id };
    this.events.emit('approval.used', fields);
    goal?.record({ type: 'approval', at: Date.now(), kind, command, approvedBy: by });
  }
}

function digestOf({ command, cwd, project, risks, repeats }: PlacedQuestion): string {
  const parts = [command, cwd, project, repeats, risks.map(({ kind, what, paths }) => [kind, what, paths])];
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

function isYesFor({ answer, goalId }: Approval, goal: Goal | undefined): boolean {
  return answer?.approved === true && !answer.isSpent && (answer.scope !== 'goal' || goalId === goal?.id);
}

export function isGoalIn({ start: { root, cwd } }: Goal, project: string): boolean {
  return isWithin(project, root ?? cwd) || isWithin(root ?? cwd, project);
}

/** An entry of a goal's `allow` is a kind of risk, or the first words of a command. */
function isAllowedBy({ start }: Goal, { kind, what }: Risk): boolean {
  return start.allow.some((entry) => entry === kind || matchesCommand(entry, what));
}

const lastOperandOf = (what: string) => what.split(/\s+/).findLast((word) => !word.startsWith('-'));

/** For deeds without files, as `npm i lodash` and `yarn add lodash` are. Any two that can't be undone may be the same. */
function resembles(was: Approval['risks'][number], { kind, what }: Risk): boolean {
  if (was.paths.length > 0 || was.kind !== kind) return false;
  return kind === 'irreversible' || lastOperandOf(was.what) === lastOperandOf(what);
}

/** A no is about the deed, so it holds for another command that has the same part, or that reaches the same files. */
function bearsOn(refused: Approval, { project, risks }: PlacedQuestion): boolean {
  const overlap = (a: readonly string[], b: readonly string[]) =>
    a.some((one) => b.some((other) => isWithin(one, other) || isWithin(other, one)));
  const isSame = (was: Approval['risks'][number], { kind, what, paths = [] }: Risk) =>
    was.paths.length > 0 && paths.length > 0 ? overlap(was.paths, paths) : was.kind === kind && was.what === what;
  return refused.project === project && refused.risks.some((was) => risks.some((risk) => isSame(was, risk)));
}
