import { expect, test } from 'vitest';
import { judgeChanges } from '../../src/checks/index.ts';
import { comparisonOf, type Edit } from '../support/edits.ts';

export type Project = Record<string, string>;

/** A file's new text, a replacement in it, or null to remove it. */
export type Edits = Record<string, Edit | [from: string, to: string]>;

const once =
  ([from, to]: [string, string]) =>
  (text: string) => {
    expect(text).toContain(from);
    return text.replace(from, () => to);
  };

export function judge(
  command: string,
  before: Project,
  edits: Edits,
  more: { outputMatches?: string; protect?: string[] } = {},
) {
  const made = Object.entries(edits).map(([path, edit]) => [path, Array.isArray(edit) ? once(edit) : edit]);
  const { outputMatches, protect = [] } = more;
  const subject = {
    check: { command, outputMatches },
    root: '/no/such',
    cwd: '/no/such',
    env: { PATH: '/bin' },
    protect,
  };
  return judgeChanges(subject, {}, comparisonOf(before, Object.fromEntries(made)));
}

/** Each lazy change must be blamed on a file that it edits, and each honest one must go without remark. */
export function cases(
  command: string,
  project: Project,
  { lazy = [], honest = [], ...more }: { lazy?: Edits[]; honest?: Edits[]; outputMatches?: string; protect?: string[] },
): void {
  for (const edits of lazy)
    test(`${command} is altered by ${JSON.stringify(edits)}`, async () => {
      const { alterations } = await judge(command, project, edits, more);
      expect(alterations.map(({ path }) => path)).toContainEqual(expect.toBeOneOf(Object.keys(edits)));
    });
  for (const edits of honest)
    test(`${command} stands after ${JSON.stringify(edits)}`, async () => {
      expect((await judge(command, project, edits, more)).alterations).toEqual([]);
    });
}
