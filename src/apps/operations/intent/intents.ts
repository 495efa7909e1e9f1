import type { Call } from '../../../command/call.ts';
import { currentEnvironment } from '../../../core/caller.ts';
import { providerOf, type Target } from '../../model/target.ts';
import { handleOf } from '../../targets/targets.ts';
import type { OperationLog } from '../evidence/log.ts';
import type { EvidenceRecord } from '../evidence/record.ts';
import { assertRecordable, VideoRecorder } from '../evidence/video-recorder.ts';
import { Registry } from '../operation.ts';
import { AgentLoop, type Autonomy } from './agent-loop.ts';
import { Intent } from './intent.ts';
import { assertObservationTarget, type ObservationTarget, type Requirement } from './observation.ts';
import { PassiveIntent } from './passive.ts';
import { IntentRecord } from './record.ts';

interface IntentRequest extends ObservationTarget {
  goal: string;
  target: Target;
  operationId?: string;
  timeoutMs: number;
  require?: Requirement;
  recordingDir?: string;
  record?: boolean;
  autonomy?: Autonomy;
}

export class Intents extends Registry<IntentRecord, Intent> {
  protected readonly kind = 'intent';
  /** These are not `live`: they wait for nothing, count towards no limit, and keep no runtime from being replaced. */
  readonly passive = new Map<string, PassiveIntent>();

  override get(id: string): IntentRecord {
    return this.passive.get(id) ?? super.get(id);
  }

  createPassive(goal: string, target: Target, continues?: string): PassiveIntent {
    const facts = { goal, target, provider: providerOf(target), mode: 'passive', continues };
    const intent = new PassiveIntent(
      this.services.operations.create('intent', {}, '/', { status: 'recording', facts }),
    );
    this.passive.set(intent.id, intent);
    intent.changed.subscribe(() => intent.hasEnded && this.passive.delete(intent.id));
    return intent;
  }

  async create(request: IntentRequest, call: Call): Promise<Intent> {
    const { goal, target, autonomy, timeoutMs, provider = providerOf(target) } = request;
    const { cwd, env = currentEnvironment() } = call.caller;
    assertObservationTarget(target.platform, { ...request, provider });
    assertRecordable(request.record, target);
    // A browser that has gone is refused before anything is on record.
    handleOf(this.services, target, { env });
    const agent = autonomy && new AgentLoop(autonomy, call);
    await agent?.load();
    try {
      this.assertRoom();
      const lifeMs = Math.min(timeoutMs, autonomy?.budget.maxDurationMs ?? timeoutMs);
      const mode = autonomy ? 'autonomous' : 'supervised';
      const facts = { goal, target, provider, mode, deadlineMs: Date.now() + lifeMs };
      const log = this.services.operations.create('intent', request, cwd, { status: 'created', facts });
      if (request.record) log.video = new VideoRecorder(log, this.services.browsers);
      const intent = new Intent(this.services, log, { ...request, cwd, env, agent, isOnBudget: lifeMs < timeoutMs });
      return this.track(intent, () => agent?.stop());
    } catch (error) {
      await agent?.stop();
      throw error;
    }
  }

  protected recover(log: OperationLog, records: EvidenceRecord[]): IntentRecord {
    const intent = new IntentRecord(log).replay(records);
    if (intent.hasEnded) return intent;
    // Of this runtime's Intents, only one whose end couldn't be written is neither live nor ended.
    const [status, error] = intent.isFromEarlierRuntime
      ? (['interrupted', 'runtime_restarted'] as const)
      : (['blocked_evidence_store', 'terminal_persistence_failed'] as const);
    intent.write('terminal', { status, facts: { error } });
    return intent;
  }
}
