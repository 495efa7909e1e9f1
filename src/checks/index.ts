import { relative } from 'node:path';
import { z } from 'zod';
import type { Comparison, Verdict } from './model.ts';
import type { Subject } from './subject.ts';
import { judgeSuites } from './suites/judge.ts';

export { whyCannotFail } from './command/cannot-fail.ts';
export { exposeFailures } from './command/expose.ts';
export type { Subject };

export const surveySchema = z.object({ files: z.record(z.string(), z.string()).default({}) });
export type Survey = z.output<typeof surveySchema>;

/** `snapshot` is absent when none was taken. `leftOut` names the project's files that were too large for it. */
export async function surveyCheck(_subject: Subject, _snapshot?: { leftOut: readonly string[] }): Promise<Survey> {
  return { files: {} };
}

export async function judgeChanges(subject: Subject, _survey: Survey, comparison?: Comparison): Promise<Verdict> {
  if (!comparison) return { alterations: [], addedTests: [] };
  return judgeSuites([{ path: relative(subject.root, subject.cwd) }], comparison);
}
