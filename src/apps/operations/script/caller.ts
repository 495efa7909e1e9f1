import type { Caller } from '../../../core/caller.ts';
import type { ConfigFolder } from '../../../core/config-folder.ts';
import type { Deadline } from '../../../core/deadline.ts';
import { TillerError, toFailure } from '../../../core/errors.ts';
import { bytesOf, isRecord, type JsonObject, pick, valueAt } from '../../../core/json.ts';
import { REDACTED } from '../../../core/redaction/index.ts';
import { resultOf } from '../../envelope/envelope.ts';
import { type Target, target as targetSchema } from '../../model/target.ts';
import { isCharacter } from '../../model/text.ts';
import type { DeviceOwner } from '../../targets/ownership.ts';
import { handleOf, type Targets } from '../../targets/targets.ts';
import { ScreenshotRecorder } from '../evidence/screenshot-recorder.ts';
import { AssertionChecker, actionsIn, comparisonsIn } from './assertions.ts';
import { type FindCommand, type PlannedCall, planCall } from './calls.ts';
import { loginsIn } from './logins.ts';
import type { ScriptRecord } from './record.ts';
import type { FrozenSpec } from './spec.ts';

/** A larger result is on record by its hash alone. */
const MAX_STORED_BYTES = 256 * 1024;

/** How a Script reaches Tiller: by `ctx.call`, and by the `tiller` commands that it runs. */
export type ScriptAccess = { findCommand: FindCommand; config: ConfigFolder };

/** Makes a Script's calls, and puts each on record before and after. */
export class ScriptCaller {
  readonly assertions = new AssertionChecker();
  /** Calls under way, and whether each may change the app. */
  readonly running = new Map<Promise<unknown>, boolean>();
  /** The browsers that it opened or joined. */
  readonly opened: string[] = [];
  wasAmbiguous = false;
  readonly screenshots: ScreenshotRecorder;
  #lastTarget: Target | undefined;

  constructor(
    private readonly services: Targets & ScriptAccess,
    private readonly record: ScriptRecord & DeviceOwner,
    private readonly spec: FrozenSpec,
    private readonly callers: { caller: Caller & { env: Record<string, string> }; starter: Caller },
    private readonly isCheck = false,
  ) {
    this.screenshots = new ScreenshotRecorder(record.log);
  }

  get isActing(): boolean {
    return [...this.running.values()].includes(true);
  }

  /** A command's failure is a result. Only a record that can't be stored throws. */
  call(request: JsonObject, deadline: Deadline): Promise<JsonObject> {
    let plan: PlannedCall;
    try {
      const refusal = "An earlier action's outcome is unknown, so this Script may call nothing more.";
      if (this.wasAmbiguous) throw new TillerError('ambiguous', refusal);
      plan = planCall(this.services.findCommand, this.spec, request);
      if (this.isCheck && actionsIn(plan.args).some(({ action }) => action === 'saveBaseline'))
        throw new TillerError(
          'permission_not_granted',
          "A goal's check can't write the baseline that it is judged by.",
        );
    } catch (error) {
      plan = { args: {}, run: async () => toFailure(error) };
    }
    const work = this.#make(String(request.command).slice(0, 100), plan, deadline)
      .then((reply) => this.#judgeComparisons(request, reply))
      .finally(() => this.running.delete(work));
    this.running.set(work, plan.isAction ?? false);
    return work;
  }

  /** A picture of where the Script last looked or acted. */
  async takeScreenshot(when: 'now' | 'afterStep'): Promise<void> {
    const target = this.#lastTarget;
    const isOpen =
      target?.platform !== 'web' || this.services.browsers.live.some(({ sessionId }) => sessionId === target.sessionId);
    if (target && isOpen)
      await this.screenshots[when](handleOf(this.services, target, { env: this.callers.caller.env }));
    else this.screenshots.discardPending();
  }

  /** Each comparison with a baseline is an assertion, which the Script can't overlook. */
  #judgeComparisons({ args }: JsonObject, reply: JsonObject): JsonObject {
    for (const { outcome, ...facts } of comparisonsIn(args, reply.result)) {
      this.record.write(`assertion_${facts.verdict}`, { kind: 'assertion', facts });
      this.record.log.attachComparison(outcome);
    }
    return reply;
  }

  async #make(command: string, plan: PlannedCall, deadline: Deadline): Promise<JsonObject> {
    const { args, isAction = false, stream, target, secrets = [], run } = plan;
    const { record, assertions } = this;
    const startedAtMs = Date.now();
    const callId = `call-${record.calls + 1}`;
    const actionId = isAction ? `${record.id}:action-${record.actions + 1}` : undefined;
    const before = assertions.latestActionId;
    const facts = { callId, command };
    // Until the result says what kind of field it went into, typed text may be a password.
    const payload = secrets.reduce<unknown>((rest, { field }) => without(rest, field.split('.')), args);
    const kind = isAction ? 'dispatch-marker' : 'checkpoint';
    record.write('call_started', { kind, actionId, facts: { ...facts, target }, payload });
    if (actionId) assertions.latestActionId = actionId;
    if (command === 'web-close') await this.takeScreenshot('now');
    if (record.log.video) await record.log.video.follow(target);
    if (isAction) this.screenshots.discardPending();

    const result = resultOf(command, await run({ ...this.callers, deadline, actionId, operator: record }));
    const dispatched = result.dispatched === undefined ? isAction && result.ok === true : result.dispatched;
    const ambiguous = result.ambiguous === true;
    this.wasAmbiguous ||= ambiguous;
    if (dispatched === false && assertions.latestActionId === actionId) assertions.latestActionId = before;
    const reached = targetSchema.safeParse(result.target).data;
    if (reached?.platform === 'web' && ['open', 'web-open', 'web-connect'].includes(command))
      this.opened.push(reached.sessionId);
    if (record.log.video) await record.log.video.follow(reached);
    this.#lastTarget = reached ?? target ?? this.#lastTarget;
    for (const { field, value } of secrets)
      if (isPassword(field, result) && !isCharacter(value)) record.log.conceal(value);
    for (const login of loginsIn(command, args)) record.log.conceal(login);

    const outcome = { ok: result.ok, error: result.error ?? null, dispatched, ambiguous };
    if (actionId) {
      const texts = secrets.map(({ field, value }) => {
        const own = receiptOf(field, result);
        return isPassword(field, result) || (own.dispatched ?? dispatched) !== true || own.ambiguous ? REDACTED : value;
      });
      const typed = texts.length > 0 ? texts.join(', ') : undefined;
      const receipt = { ...facts, ...outcome, ...pick(result, ['element', 'problems']) };
      record.write('action_receipt', { kind: 'action-receipt', actionId, facts: receipt, payload: { typed } });
    }
    const { evidenceId } = record.write(result.ok ? 'call_completed' : 'call_failed', {
      kind: 'observation',
      actionId,
      facts: { ...facts, ...(!result.ok && pick(result, ['error', 'message'])), durationMs: Date.now() - startedAtMs },
      payload: bytesOf(result) > MAX_STORED_BYTES ? { omitted: 'too large', bytes: bytesOf(result) } : result,
    });
    const picture = stream === 'screenshot' ? result.path : valueAt(result, ['screenshot', 'path']);
    if (typeof picture === 'string') record.log.attach(picture, { facts }, { keepOriginal: true });
    const afterActionId = actionId && dispatched !== false ? actionId : before;
    const evidence = assertions.issue({ observationId: evidenceId, command, stream, args, result, afterActionId });
    if (isAction && dispatched && !ambiguous && stream === 'tree') await this.takeScreenshot('afterStep');
    return {
      ...outcome,
      command,
      result,
      executionReceipt: actionId ? { actionId, dispatched, ambiguous, settled: result.settled } : null,
      execution: { executionId: record.id, callId, actionId: actionId ?? null, target: target ?? null },
      evidence,
      timings: { startedAtMs, durationMs: Date.now() - startedAtMs },
    };
  }
}

/** Each of a list of actions has a receipt of its own, unless it didn't run. */
function receiptOf(field: string, result: JsonObject): JsonObject {
  const [list, index = ''] = field.split('.');
  const own = list === 'actions' ? valueAt(result, ['receipts', index]) : result;
  return isRecord(own) ? own : { dispatched: false };
}

const isPassword = (field: string, result: JsonObject) => field.endsWith('password') || receiptOf(field, result).secret;

function without(value: unknown, [name, ...deeper]: string[]): unknown {
  if (Array.isArray(value)) return value.map((item, index) => (String(index) === name ? without(item, deeper) : item));
  return isRecord(value) && name !== undefined ? { ...value, [name]: without(value[name], deeper) } : undefined;
}
