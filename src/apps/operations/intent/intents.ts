import type { Call } from '../../../command/call.ts';
import { currentEnvironment } from '../../../core/caller.ts';
import type { Logger } from '../../../core/logger.ts';
import { THIS_RUNTIME } from '../../model/runtime-id.ts';
import { providerOf, type Target } from '../../model/target.ts';
import { handleOf, type Targets } from '../../targets/targets.ts';
import { assertRoomFor, type Operations } from '../evidence/operations.ts';
import { AgentLoop, AgentModule, type IntentBudget } from './agent-loop.ts';
import type { Requirement } from './captures.ts';
import { Intent } from './intent.ts';
import { assertObservationTarget, type ObservationTarget } from './observation-target.ts';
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
  readonly agentLoops = new WeakMap<IntentRecord, AgentLoop>();

  constructor(private readonly services: Targets & { operations: Operations; logger: Logger }) {}

  async create(request: IntentRequest, call: Call): Promise<Intent> {
    const { caller } = call;
    const { goal, target, autonomy, provider = providerOf(target) } = request;
    assertObservationTarget(target.platform, { ...request, provider });
    const env = caller.env ?? currentEnvironment();
    handleOf(this.services, target, { env });
    const agent = autonomy && new AgentModule(autonomy.agentModule, caller);
    await agent?.load();
    let intent: Intent;
    try {
      assertRoomFor('Intent', this.live.size);
      const log = this.services.operations.create('intent', request, caller.cwd);
      const lifeMs = Math.min(request.timeoutMs, autonomy?.budget.maxDurationMs ?? Number.POSITIVE_INFINITY);
      const mode = autonomy ? 'autonomous' : 'supervised';
      const deadlineMs = Date.now() + lifeMs;
      const facts: IntentStart = { goal, target, provider, mode, deadlineMs, runtime: THIS_RUNTIME };
      const first = log.append({ kind: 'checkpoint', type: 'intent_started', status: 'created', facts });
      const isOnBudget = lifeMs < request.timeoutMs;
      intent = new Intent(this.services, log, first, { ...request, cwd: caller.cwd, env, isOnBudget });
    } catch (error) {
      await agent?.stop();
      throw error;
    }
    if (agent && autonomy) this.agentLoops.set(intent, new AgentLoop(intent, agent, autonomy.budget, call));
    this.live.set(intent.log.id, intent);
    const unsubscribe = intent.changed.subscribe(() => {
      if (!intent.state.hasEnded) return;
      unsubscribe();
      this.live.delete(intent.log.id);
      this.services.devices.release(intent);
      void agent?.stop();
    });
    return intent;
  }

  get(id: string): Intent | IntentRecord {
    const live = this.live.get(id);
    if (live) return live;
    const { log, records } = this.services.operations.open('intent', id);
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
