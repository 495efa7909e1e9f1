import type { Attachment } from '../command/reply.ts';
import type { Caller } from '../core/caller.ts';

type ProcessContext = Pick<Caller, 'cwd' | 'env'>;

/** A picture that a screen has matched. `path` is its real path. */
export interface UsedBaseline {
  path: string;
  sha256: string;
  changedAtMs: number;
}

/** What goals need of Intents and Scripts. The runtime supplies it, so that goals import no app code. */
export interface AppWork {
  /** Checks a Script spec and reads its source, so that no later edit changes the check. */
  fixScript(
    spec: unknown,
    context: ProcessContext,
    field: string,
  ): Promise<{ name: string; fixed: Record<string, unknown> }>;
  /** Throws only when it is cancelled. `problem` is null when it completed with assertions, and all passed. */
  runScript(
    fixed: Record<string, unknown>,
    starter: ProcessContext & Pick<Caller, 'origin'>,
    signal: AbortSignal,
  ): Promise<{ problem: string | null; output: string; operationId?: string }>;
  /** Reports on the callers whose variables are watched, until the function that it gives is called. */
  watchCheck(watcher: {
    isWatched(env: Record<string, string>): boolean;
    onBaseline(baseline: UsedBaseline): void;
    /** The URLs that are mocked or blocked in a tab that one of them uses, by rules that no check made. */
    onRules(urls: string[]): void;
  }): () => void;
  /** `cited` is asked, when room runs short, for the operations that goals cite. Those of `active` goals never go. */
  keep(cited: () => { active: string[]; ended: string[] }): void;
  /** The screenshots of an Intent or a Script, oldest first. */
  picturesOf(operationId: string): Attachment[];
  /** An Intent or a Script as it stands. */
  describe(
    operationId: string,
  ): { text: string; status: string; output: string; startedAtMs: number; hasSucceeded: boolean } | undefined;
}
