import type { Caller } from '../../../core/caller.ts';
import { TillerError } from '../../../core/errors.ts';
import { findPython } from '../code.ts';
import type { OperationLog } from '../evidence/log.ts';
import { digestOf, type EvidenceRecord } from '../evidence/record.ts';
import { assertRecordable, VideoRecorder } from '../evidence/video-recorder.ts';
import { type OperationServices, Registry } from '../operation.ts';
import type { ScriptAccess } from './caller.ts';
import { ScriptRecord } from './record.ts';
import { ScriptRun, type ScriptRunOptions } from './run.ts';
import { type FrozenSpec, frozenSpec } from './spec.ts';

type StartOptions = { operationId?: string; recordingDir?: string; record?: boolean; unattended?: boolean };

export class Scripts extends Registry<ScriptRecord, ScriptRun> {
  protected readonly kind = 'script';

  constructor(protected override readonly services: OperationServices & ScriptAccess) {
    super(services);
  }

  start(spec: FrozenSpec, starter: Caller, options: StartOptions): ScriptRun {
    const { name, code, target, permissions } = spec;
    const { restartPolicy } = spec.policy;
    this.#assertMayRun(spec, starter);
    assertRecordable(options.record, target);
    if (options.recordingDir !== undefined && restartPolicy !== 'none') {
      const message = 'recordingDir needs policy.restartPolicy "none".';
      throw new TillerError('recording_restart_unsupported', message, { field: 'recordingDir' });
    }
    const facts = { name, language: code.language, hash: digestOf(spec), target, permissions, restartPolicy };
    const first = { status: 'running', facts, payload: { source: code.source } };
    const log = this.services.operations.create('script', options, starter.cwd, first);
    if (options.record) log.video = new VideoRecorder(log, this.services.browsers);
    return this.#run(log, { spec, starter, unattended: options.unattended });
  }

  /** Enters `main` again from the top, with the last checkpoint's state in `ctx.resume()`. */
  restart({ log, start, whyNotResumable, restartFile }: ScriptRecord, starter: Caller): ScriptRun {
    if (whyNotResumable) throw whyNotResumable;
    const saved = restartFile.read();
    const spec = frozenSpec.safeParse(saved?.spec).data;
    if (!saved || !spec || digestOf(saved.spec) !== start.hash) {
      const message = 'What was kept for the restart is missing, or is not the Script that was started.';
      throw new TillerError('script_hash_mismatch', message);
    }
    this.#assertMayRun(spec, starter);
    log.append('script_restarted', { status: 'running' });
    return this.#run(log, { spec, starter, saved });
  }

  protected recover(log: OperationLog, records: EvidenceRecord[]): ScriptRecord {
    const script = new ScriptRecord(log).replay(records);
    if (script.hasEnded) return script;
    const message =
      'Its end is not on record: the runtime died while it ran, or the disk was full. Nothing was run again.';
    script.write('script_failed', { status: 'failed', facts: { error: 'runtime_lost', message } });
    script.removeUnusableRestart();
    return script;
  }

  #assertMayRun({ code, cwd, pythonPath }: FrozenSpec, { env }: Caller): void {
    this.assertRoom();
    if (code.language === 'python') findPython({ cwd, env }, pythonPath);
  }

  #run(log: OperationLog, options: ScriptRunOptions): ScriptRun {
    const run = new ScriptRun(this.services, log, options);
    return this.track(run, () => run.removeUnusableRestart());
  }
}
