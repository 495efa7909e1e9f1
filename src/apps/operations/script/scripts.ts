import { join } from 'node:path';
import { z } from 'zod';
import { type Caller, currentEnvironment } from '../../../core/caller.ts';
import type { ConfigFolder } from '../../../core/config-folder.ts';
import { TillerError } from '../../../core/errors.ts';
import { type JsonObject, sortedJson } from '../../../core/json.ts';
import { JsonStore } from '../../../core/json-store.ts';
import { THIS_RUNTIME } from '../../model/runtime-id.ts';
import { findPython } from '../code/runner.ts';
import type { OperationLog } from '../evidence/log.ts';
import { assertRoomFor, type Operations } from '../evidence/operations.ts';
import { type EvidenceRecord, sha256 } from '../evidence/record.ts';
import { ScriptRecord } from './record.ts';
import { ScriptRun, type ScriptRunOptions, type ScriptServices } from './run.ts';
import { type FrozenSpec, frozenSpec } from './spec.ts';

const restartSchema = z.object({ spec: z.record(z.string(), z.unknown()), state: z.unknown() });

/** It has the inputs and the state unredacted, and so exists only while a restart is possible. */
const restartFile = ({ folder }: OperationLog) => new JsonStore(join(folder, 'restart.json'), restartSchema);

const hashOf = (spec: JsonObject) => sha256(sortedJson(spec));

interface StartOptions {
  operationId?: string;
  recordingDir?: string;
  unattended?: boolean;
}

/** The Scripts that are running, and the way to those on disk. */
export class Scripts {
  readonly live = new Map<string, ScriptRun>();

  constructor(private readonly services: ScriptServices & { operations: Operations; config: ConfigFolder }) {}

  start(spec: FrozenSpec, caller: Caller, { operationId, recordingDir, unattended }: StartOptions): ScriptRun {
    const { name, code, target, permissions, policy } = spec;
    this.#checkMayRun(spec, caller);
    if (recordingDir !== undefined && policy.restartPolicy !== 'none') {
      throw new TillerError('recording_restart_unsupported', 'recordingDir needs policy.restartPolicy "none".', {
        field: 'recordingDir',
      });
    }
    const log = this.services.operations.create('script', { operationId, recordingDir }, caller.cwd);
    const facts = {
      name,
      language: code.language,
      hash: hashOf(spec),
      target,
      permissions,
      restartPolicy: policy.restartPolicy,
      runtime: THIS_RUNTIME,
    };
    const first = log.append({
      kind: 'checkpoint',
      type: 'script_started',
      status: 'running',
      facts,
      payload: { source: code.source },
    });
    return this.#run(log, [first], { spec, caller, unattended });
  }

  /** Enters `main` again from the top, with the last checkpoint's state in `ctx.resume()`. */
  restart(ended: ScriptRecord, caller: Caller): ScriptRun {
    const refusal = ended.whyNotResumable;
    if (refusal) throw refusal;
    const { log } = ended;
    const saved = restartFile(log).read();
    const spec = frozenSpec.safeParse(saved?.spec).data;
    if (!saved || !spec || hashOf(saved.spec) !== ended.start.hash) {
      throw new TillerError(
        'script_hash_mismatch',
        'What was kept for the restart is missing, or is not the Script that was started.',
      );
    }
    this.#checkMayRun(spec, caller);
    log.append({ kind: 'checkpoint', type: 'script_restarted', status: 'running' });
    return this.#run(log, log.read(), { spec, caller, checkpoint: saved.state }, saved.spec);
  }

  /** One that has crashed is cancelled too, which gives up its restart. */
  async cancel(script: ScriptRecord): Promise<void> {
    if (script instanceof ScriptRun) return script.cancel();
    if (script.whyNotResumable) return;
    script.write({ kind: 'checkpoint', type: 'script_cancelled', status: 'cancelled', facts: { error: null } });
    restartFile(script.log).remove();
  }

  get(id: string): ScriptRun | ScriptRecord {
    const live = this.live.get(id);
    if (live) return live;
    const { log, records } = this.services.operations.open('script', id);
    const stored = new ScriptRecord(log, records);
    if (stored.hasEnded) return stored;
    const facts = {
      error: 'runtime_lost',
      message: 'Its end is not on record: the runtime died while it ran, or the disk was full. Nothing was run again.',
    };
    stored.write({ kind: 'checkpoint', type: 'script_failed', status: 'failed', facts });
    if (stored.whyNotResumable) restartFile(log).remove();
    return stored;
  }

  #checkMayRun({ code, cwd, pythonPath }: FrozenSpec, { env }: Caller): void {
    assertRoomFor('Script', this.live.size);
    if (code.language === 'python') findPython({ cwd, env }, pythonPath);
  }

  #run(
    log: OperationLog,
    records: EvidenceRecord[],
    options: Omit<ScriptRunOptions, 'saveCheckpoint' | 'starter'>,
    /** The spec as its hash was taken, with any field that reading it has dropped. */
    hashed: JsonObject = options.spec,
  ): ScriptRun {
    const { spec } = options;
    // What a Script does in terminals and the window counts as an agent's doing, whoever started it.
    const env = { ...(options.caller.env ?? currentEnvironment()), TILLER_CONFIG: this.services.config.path };
    const caller: Caller = { origin: 'agent', cwd: spec.cwd, env, process: options.caller.process };
    const saveCheckpoint = (state: unknown) => {
      if (spec.policy.restartPolicy === 'checkpoint') restartFile(log).write({ spec: hashed, state });
    };
    const run = new ScriptRun(this.services, log, records, {
      ...options,
      caller,
      starter: options.caller,
      saveCheckpoint,
    });
    this.live.set(log.id, run);
    const unsubscribe = run.changed.subscribe(() => {
      if (!run.hasEnded) return;
      unsubscribe();
      this.live.delete(log.id);
      this.services.devices.release(run);
      if (run.whyNotResumable) restartFile(log).remove();
    });
    return run;
  }
}
