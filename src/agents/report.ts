export const NOTE_KINDS = [
  ...['compacting', 'compacted', 'helper-on', 'helper-off', 'folder', 'edit', 'failure', 'numbers'],
  ...['tool', 'waiting', 'done', 'interrupted', 'ended'],
] as const;

export const REPORT_KINDS = [...NOTE_KINDS, 'start', 'prompt', 'prompt-stopped', 'before-tool', 'skipped'] as const;

export interface Limit {
  usedPercent: number;
  /** Milliseconds since the epoch. */
  resetsAt: number | null;
}

/** What a hook tells the runtime of its agent. */
export interface Report {
  kind: (typeof REPORT_KINDS)[number];
  /** The client's own id of the conversation. */
  session?: string | undefined;
  /** Present when it comes from a helper of the agent. */
  helper?: string | undefined;
  tool?: string | undefined;
  /** By the kind: a path, an error, a question or the last reply. */
  text?: string | undefined;
  /** What the guard has refused. */
  refusal?: string | undefined;
  model?: string | undefined;
  contextPercent?: number | undefined;
  costUsd?: number | undefined;
  limits?: Record<string, Limit> | undefined;
}
