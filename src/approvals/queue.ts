import { z } from 'zod';
import type { ConfigFolder } from '../core/config-folder.ts';
import { Emitter } from '../core/emitter.ts';
import { invalidArgument, TillerError } from '../core/errors.ts';
import { JsonStore } from '../core/json-store.ts';
import type { Events } from '../events/events.ts';
import { type Answer, type Approval, approvalFields, approvalSchema, scopesOf, statusOf } from './approval.ts';

const HOUR_MS = 3600_000;

/** A yes for one run is for the command as things stood, so it lapses soon. */
const KEPT_MS = { pending: 24 * HOUR_MS, refused: 24 * HOUR_MS, once: HOUR_MS, goal: 7 * 24 * HOUR_MS };
const MAX_PENDING = 100;

const storedSchema = z.object({ last: z.int(), approvals: z.array(approvalSchema) });

function hasLapsed({ at, answer }: Approval): boolean {
  const state = !answer ? 'pending' : answer.approved ? answer.scope : 'refused';
  return state !== 'project' && Date.now() > (answer?.at ?? at) + KEPT_MS[state];
}

/** An event has a `kind` of its own. */
function eventFields(approval: Approval) {
  const { kind: risk, ...fields } = approvalFields(approval);
  return { ...fields, risk, block: approval.block };
}

/** Every request for consent, and the answers that still hold. They outlast the runtime, and no id is used twice. */
export class ApprovalQueue {
  readonly #store;
  readonly #changed = new Emitter();
  readonly onChange = this.#changed.subscribe;
  #stored: z.output<typeof storedSchema> | undefined;

  constructor(
    config: ConfigFolder,
    private readonly events: Events,
  ) {
    this.#store = new JsonStore(config.approvals, storedSchema);
  }

  /** Oldest first. */
  get all(): Approval[] {
    return this.#load().approvals.filter((approval) => !hasLapsed(approval));
  }

  get pending(): Approval[] {
    return this.all.filter(({ answer }) => !answer);
  }

  find(id: string): Approval | undefined {
    return this.all.find((approval) => approval.id === id);
  }

  get(id: string): Approval {
    const approval = this.find(id);
    if (approval) return approval;
    const message = `There is no request ${id.slice(0, 40)}: it may have lapsed or been withdrawn. \`tiller approvals\` lists them.`;
    throw new TillerError('approval_not_found', message, { field: 'id' });
  }

  add(request: Omit<Approval, 'id' | 'at'>): Approval {
    for (const oldest of this.pending.slice(0, 1 - MAX_PENDING)) this.remove(oldest);
    const last = this.#load().last + 1;
    const approval = { id: `a${last}`, at: Date.now(), ...request };
    this.#save([...this.all, approval], last);
    this.events.emit('approval.requested', eventFields(approval));
    return approval;
  }

  /** Only for the person's own answer: whoever calls this has made sure of that. The first answer wins. */
  answer(id: string, { approved, scope = 'once', words }: Answer): Approval {
    const approval = this.get(id);
    if (approval.answer) {
      const message = `${id} was ${statusOf(approval)} already, and the first answer stands. \`tiller approvals forget ${id}\` takes it back.`;
      throw new TillerError('approval_answered', message, { status: statusOf(approval) });
    }
    if (!scopesOf(approval).includes(scope)) throw invalidArgument('for', `${id} is not a step of a goal.`);
    const answered = this.update(approval, { answer: { at: Date.now(), approved, scope, words: words || undefined } });
    this.events.emit('approval.answered', eventFields(answered));
    return answered;
  }

  update(approval: Approval, changes: Partial<Approval>): Approval {
    const updated = { ...approval, ...changes };
    this.#save(this.all.map((each) => (each.id === approval.id ? updated : each)));
    return updated;
  }

  /** Whoever asked no longer needs an answer. */
  withdraw(id: string): void {
    const approval = this.pending.find((each) => each.id === id);
    if (approval) this.remove(approval);
  }

  remove({ id }: Approval): void {
    this.#save(this.all.filter((each) => each.id !== id));
  }

  #load() {
    this.#stored ??= this.#store.read() ?? { last: 0, approvals: [] };
    return this.#stored;
  }

  /** A change takes effect only once it is written. */
  #save(approvals: Approval[], last = this.#load().last): void {
    this.#store.write({ last, approvals });
    this.#stored = { last, approvals };
    this.#changed.fire();
  }
}
