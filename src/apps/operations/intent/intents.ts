import { type Caller, currentEnvironment } from '../../../core/caller.ts';
import type { Apps } from '../../apps.ts';
import { THIS_RUNTIME } from '../../model/runtime-id.ts';
import { providerOf, type Target } from '../../model/target.ts';
import { assertRoomFor } from '../evidence/operations.ts';
import { AgentModule, Autopilot, type IntentBudget } from './autopilot.ts';
import type { Requirement } from './captures.ts';
import { decision } from './decision.ts';
import { Intent } from './intent.ts';
import { assertViewpoint, type ObservationTarget } from './observation-target.ts';
import { IntentRecord } from './record.ts';
import type { IntentStart } from './state.ts';

export interface IntentRequest extends ObservationTarget {
  goal: string;
  target: Target;
  operationId?: string;
  timeoutMs: number;
  require?: Requirement;
  recordingDir?: string;
  autonomy?: { agentModule: string; budget: IntentBudget };
}

/** The Intents that are live, and the way to those on disk. */
export class Intents {
  readonly live = new Map<string, Intent>();
  readonly autopilots = new WeakMap<IntentRecord, Autopilot>();

  constructor(private readonly apps: Apps) {}

  async create(request: IntentRequest, caller: Caller): Promise<Intent> {
    const { goal, target, autonomy, provider = providerOf(target) } = request;
    assertViewpoint(target.platform, { ...request, provider });
    const env = caller.env ?? currentEnvironment();
    this.apps.place(target, { env });
    const agent = autonomy && new AgentModule(autonomy.agentModule, caller);
    await agent?.load();
    let intent: Intent;
    try {
      assertRoomFor('Intent', this.live.size);
      const log = this.apps.operations.create('intent', request.operationId, {
        cwd: caller.cwd,
        folder: request.recordingDir,
      });
      const lifeMs = Math.min(request.timeoutMs, autonomy?.budget.maxDurationMs ?? Number.POSITIVE_INFINITY);
      const mode = autonomy ? 'autonomous' : 'supervised';
      const facts: IntentStart = {
        goal,
        target,
        provider,
        mode,
        deadlineMs: Date.now() + lifeMs,
        runtime: THIS_RUNTIME,
      };
      const first = log.append({ kind: 'checkpoint', type: 'intent_started', status: 'created', facts });
      intent = new Intent(this.apps, log, first, {
        ...request,
        cwd: caller.cwd,
        env,
        isOnBudget: lifeMs < request.timeoutMs,
      });
    } catch (error) {
      await agent?.stop();
      throw error;
    }
    const vetWrites = (answer: unknown) =>
      this.apps.vetWrites(decision, answer, { folder: caller.cwd, caller, tool: 'intent' });
    const autopilot = agent && autonomy && new Autopilot(intent, agent, autonomy.budget, vetWrites);
    if (autopilot) this.autopilots.set(intent, autopilot);
    this.live.set(intent.log.id, intent);
    const unsubscribe = intent.changed.subscribe(() => {
      if (!intent.state.hasEnded) return;
      unsubscribe();
      this.live.delete(intent.log.id);
      this.apps.devices.release(intent);
      void autopilot?.land();
    });
    return intent;
  }

  get(id: string): Intent | IntentRecord {
    const live = this.live.get(id);
    if (live) return live;
    const { log, records } = this.apps.operations.open('intent', id);
    const stored = new IntentRecord(log, records);
    if (stored.state.hasEnded) return stored;
    // Of this runtime's Intents, only one whose end couldn't be written is neither live nor ended.
    const isOurs = stored.state.start.runtime === THIS_RUNTIME;
    const [status, error] = isOurs
      ? (['blocked_evidence_store', 'terminal_persistence_failed'] as const)
      : (['interrupted', 'runtime_restarted'] as const);
    stored.write({ kind: 'checkpoint', type: 'terminal', status, facts: { error } });
    return stored;
  }
}
