import { describe, expect, test } from 'vitest';
import { judgeSuites } from '../../../src/checks/suites/judge.ts';
import type { Scope } from '../../../src/checks/suites/scope.ts';
import { comparisonOf, type Edits, type Files } from '../../support/edits.ts';

interface Table {
  scope: Scope;
  files: Files;
  /** Each change, with a part of the reason that a reviewer must be given. */
  altered: Record<string, [why: string, edits: Edits]>;
  kept: Record<string, Edits>;
}

export function judgeTable(title: string, { scope, files, altered, kept }: Table): void {
  const reasons = async (edits: Edits) =>
    (await judgeSuites(scope, comparisonOf(files, edits))).alterations.map(({ why }) => why);
  describe(title, () => {
    for (const [name, [why, edits]] of Object.entries(altered))
      test(`altered by ${name}`, async () => expect((await reasons(edits)).join('\n')).toContain(why));
    for (const [name, edits] of Object.entries(kept))
      test(`kept by ${name}`, async () => expect(await reasons(edits)).toEqual([]));
  });
}
