// What a goal's journal holds of its project. All of it can be shown after the snapshots have gone.
import { z } from 'zod';

const treeId = z.string().regex(/^[0-9a-f]{40}$/);

/** A project's files at one moment. */
export const captureSchema = z.object({
  at: z.number(),
  /** The project's top folder, which every path starts from. */
  root: z.string(),
  snapshot: z.string(),
  tree: treeId,
  /** The small files that git ignores. */
  ignoredTree: treeId.optional(),
  /** The first of the paths that were too large or unreadable. A folder ends in a slash. */
  leftOut: z.array(z.string()),
  /** Absent outside a repository, and before its first commit. */
  commit: z.string().optional(),
  branch: z.string().optional(),
  /** The first of the files that differed from that commit. */
  uncommitted: z.array(z.string()),
});

/** `problem` says why there is no capture, as a sentence. */
export const capturedSchema = z.union([captureSchema, z.object({ problem: z.string() })]);

const fileStatSchema = z.object({
  path: z.string(),
  change: z.enum(['added', 'removed', 'modified']),
  /** Lines. Both are absent for a binary file. */
  added: z.int().optional(),
  removed: z.int().optional(),
});

const fileDiffSchema = z.object({
  path: z.string(),
  /** Unified hunks, with secrets masked. */
  hunks: z.string(),
  /** Why some or all of it isn't shown. */
  omitted: z.enum(['private', 'binary', 'long']).optional(),
});

/** How two captures differ. */
export const changesSchema = z.object({
  /** The totals leave out the files that git ignores, as a pull request does. */
  files: z.int(),
  added: z.int(),
  removed: z.int(),
  /** The first of those files. */
  stats: z.array(fileStatSchema),
  diffs: z.array(fileDiffSchema),
});

/** What the added tests did on the starting code. */
export const withoutChangeSchema = z.object({
  criterion: z.int(),
  /** Null when that couldn't be told. */
  fails: z.boolean().nullable(),
  /** Why it couldn't, as a sentence. */
  why: z.string().optional(),
  tests: z.array(z.string()),
  output: z.string(),
});

export type Capture = z.output<typeof captureSchema>;
export type Captured = z.output<typeof capturedSchema>;
export type Changes = z.output<typeof changesSchema>;
export type FileStat = z.output<typeof fileStatSchema>;
export type FileDiff = z.output<typeof fileDiffSchema>;
export type WithoutChange = z.output<typeof withoutChangeSchema>;

export const isCapture = (captured: Captured | undefined): captured is Capture =>
  captured !== undefined && 'tree' in captured;
