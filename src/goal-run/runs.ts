import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError } from '../core/errors.ts';
import { quietly } from '../core/files.ts';
import type { AgentProfile } from '../window/settings/agents.ts';
import type { RunArgs, RunCall } from './request.ts';
import { Run } from './run.ts';

/** The runs of `tiller goal run`, each until its command line has fetched the outcome. */
export class GoalRuns {
  readonly #runs = new Map<string, Run>();
  readonly #folder: string;

  constructor(config: ConfigFolder) {
    this.#folder = join(config.data, 'runs');
    // What a killed runtime left.
    quietly(() => rmSync(this.#folder, { recursive: true, force: true }));
  }

  get busy(): boolean {
    return [...this.#runs.values()].some(({ outcome }) => !outcome);
  }

  begin(args: RunArgs, profile: AgentProfile, call: RunCall): string {
    const id = crypto.randomUUID().slice(0, 8);
    this.#runs.set(id, new Run(args, profile, join(this.#folder, id), call));
    return id;
  }

  get(id: string): Run {
    const run = this.#runs.get(id);
    if (run) return run;
    throw new TillerError('runtime_stopped', "The run ended with its runtime. The agent's edits are still there.");
  }

  forget(id: string): void {
    this.#runs.delete(id);
  }

  stop(): void {
    for (const run of this.#runs.values()) run.cancel();
  }
}
