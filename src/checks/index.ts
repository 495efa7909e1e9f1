import { posix } from 'node:path';
import { z } from 'zod';
import { isWithin } from '../core/paths.ts';
import { compareTrees } from './compare/trees.ts';
import type { Comparison, Verdict } from './model.ts';
import { diskFiles } from './reach/files.ts';
import { footingOf } from './reach/follow.ts';
import { whyHidden } from './reach/hidden-failures.ts';
import type { Subject } from './subject.ts';
import { installedSchema, judgeInstalled, surveyInstalled } from './survey/installed.ts';
import { judgeUnsaved, surveyUnsaved, unsavedSchema } from './survey/unsaved.ts';

export { whyCannotFail } from './command/cannot-fail.ts';
export { exposeFailures } from './command/expose.ts';
export { outdateTargets } from './make-targets.ts';
export type { Subject };

/** Why the scripts and targets that a check reaches would pass whatever the code does. */
export const whyScriptsCannotFail = (subject: Subject) => whyHidden(footingOf(subject, diskFiles()));

/** Fingerprints of what a check rests on and a snapshot may not hold. It has no file's text, and so no secret. */
export const surveySchema = z.object({ installed: installedSchema.optional(), unsaved: unsavedSchema.optional() });
export type Survey = z.output<typeof surveySchema>;

/** `snapshot` is absent when none was taken. `leftOut` names the project's files that were too large for it. */
export async function surveyCheck(subject: Subject, snapshot?: { leftOut: readonly string[] }): Promise<Survey> {
  const footing = footingOf(subject, diskFiles());
  return { installed: surveyInstalled(footing, subject), unsaved: surveyUnsaved(footing, subject, snapshot) };
}

/** What has become of all that a check rests on. A path in the verdict is absolute only outside the project. */
export async function judgeChanges(
  subject: Subject,
  { installed, unsaved }: Survey,
  comparison?: Comparison,
): Promise<Verdict> {
  const disk = diskFiles();
  const footing = footingOf(subject, disk);
  const verdicts = await Promise.all([
    comparison?.files.length ? compareTrees(subject, comparison, disk) : undefined,
    unsaved && judgeUnsaved(footing, subject, unsaved, disk, comparison),
  ]);
  const alterations = [
    ...verdicts.flatMap((verdict) => verdict?.alterations ?? []),
    ...judgeInstalled(footing, subject, installed ?? {}),
  ].map(({ path, why }) => ({
    path: path && isWithin(path, subject.root) ? posix.relative(subject.root, path) : path,
    why,
  }));
  return {
    alterations: [...new Map(alterations.map((alteration) => [JSON.stringify(alteration), alteration])).values()],
    addedTests: verdicts.flatMap((verdict) => verdict?.addedTests ?? []),
  };
}
