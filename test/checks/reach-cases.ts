import { expect, test } from 'vitest';
import { judgeChanges } from '../../src/checks/index.ts';
import type { ChangedFile, Tree } from '../../src/checks/model.ts';

export type Project = Record<string, string>;

/** A file's new text, a replacement in it, or null to remove it. */
export type Edits = Record<string, string | [from: string, to: string] | null>;

const treeOf = (project: Project): Tree => ({
  read: async (path) => project[path],
  list: async (folder) => Object.keys(project).filter((path) => folder === '' || path.startsWith(`${folder}/`)),
});

export function judge(
  command: string,
  before: Project,
  edits: Edits,
  more: { outputMatches?: string; protect?: string[] } = {},
) {
  const after = { ...before };
  const files = Object.entries(edits).map(([path, edit]): ChangedFile => {
    if (Array.isArray(edit)) expect(before[path]).toContain(edit[0]);
    if (edit === null) delete after[path];
    else after[path] = typeof edit === 'string' ? edit : (before[path] ?? '').replace(edit[0], () => edit[1]);
    return { path, change: edit === null ? 'removed' : path in before ? 'modified' : 'added' };
  });
  const { outputMatches, protect = [] } = more;
  const subject = {
    check: { command, outputMatches },
    root: '/no/such',
    cwd: '/no/such',
    env: { PATH: '/bin' },
    protect,
  };
  return judgeChanges(subject, {}, { before: treeOf(before), after: treeOf(after), files });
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
