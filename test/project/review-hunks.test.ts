import { chmodSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect } from 'vitest';
import { Git } from '../../src/project/git.ts';
import { readChanges } from '../../src/project/review/changes.ts';
import { commit } from '../../src/project/review/commit.ts';
import { planCommit } from '../../src/project/review/commit-plan.ts';
import { accept, putBack, unaccept } from '../../src/project/review/decide.ts';
import { Project, TWENTY_LINES } from '../support/project.ts';
import { checkAsync } from '../support/property.ts';
import { releaseIf } from '../support/release.ts';
import { type Sandbox, test } from '../support/sandbox.ts';

async function decide(box: Sandbox, project: Project, verb: typeof accept, number: number): Promise<boolean[]> {
  const read = () => readChanges(new Git(project.path, box.env), box.path('scratch'));
  const changes = await read();
  const [file] = changes.files;
  if (!file?.hunks[number]) throw new Error(`there is no hunk ${number}`);
  await verb(changes, file, file.hunks[number]);
  return (await read()).files[0]?.hunks.map(({ accepted }) => accepted) ?? [];
}

async function commitShown(box: Sandbox, project: Project, meanwhile = () => {}): Promise<void> {
  const changes = await readChanges(new Git(project.path, box.env), box.path('scratch'));
  meanwhile();
  await commit(
    changes,
    planCommit(changes, () => true),
    'Reviewed',
  );
}

/** Blocks that are all alike, so that a hunk's lines fit in every one of them. */
const blocks = (middles: string[], end: string) =>
  `${middles.map((middle) => `a\nb\nc\nd\n${middle}e\nf\ng\nh\n`).join('')}${end}`;

for (const runs of [5, 25]) {
  test(
    `each decision changes its own hunk and no other, in the file, the index and the commit, in ${runs} cases`,
    releaseIf(runs > 5),
    async ({ box }) => {
      const project = new Project(box).commit({ other: '' });
      const middle = fc.constantFrom('old\n', '', 'new\n', 'old\nmore\n'.repeat(5), '\\ odd\n@@ -1 +1 @@\n');
      const decisions = fc.array(fc.tuple(fc.constantFrom(accept, accept, putBack, unaccept), fc.nat()), {
        minLength: 1,
        maxLength: 4,
      });
      await checkAsync(
        fc.asyncProperty(
          fc.array(middle, { minLength: 3, maxLength: 6 }),
          decisions,
          fc.constantFrom('', 'no end'),
          fc.boolean(),
          async (wanted, steps, end, isCrlf) => {
            const onDisk = (middles: string[]) => blocks(middles, end).replaceAll('\n', isCrlf ? '\r\n' : '\n');
            const [work, index] = [[...wanted], wanted.map(() => 'old\n')];
            project.git('config', 'core.autocrlf', 'true');
            project.write('file', onDisk(index));
            project.git('add', 'file');
            project.git('commit', '--allow-empty', '-m', 'Base');
            project.write('file', onDisk(work));
            const changed = () => work.flatMap((text, at) => (text === 'old\n' ? [] : at));
            for (const [verb, pick] of steps) {
              const number = pick % changed().length;
              const at = changed()[number];
              if (at === undefined) break;
              if (verb === putBack) work[at] = 'old\n';
              index[at] = verb === unaccept ? 'old\n' : (work[at] ?? '');
              expect(await decide(box, project, verb, number)).toEqual(
                changed().map((each) => index[each] === work[each]),
              );
              expect([project.read('file'), project.git('show', ':file')]).toEqual([onDisk(work), blocks(index, end)]);
            }
            if (changed().length === 0) return;
            await commitShown(box, project);
            const committed = blocks(index.some((text) => text !== 'old\n') ? index : work, end);
            expect(project.git('show', 'HEAD:file', ':file')).toBe(committed.repeat(2));
            expect(project.read('file')).toBe(onDisk(work));
          },
        ),
        runs,
      );
    },
  );
}

test('a hunk that changed again after it was staged can be accepted, and putting it back leaves the staged text', async ({
  box,
}) => {
  const project = new Project(box).commit({ file: TWENTY_LINES });
  const version = (text: string) => TWENTY_LINES.replace('line-2.', text).replace('line-19.', 'late');
  project.write('file', version('staged'));
  project.git('add', 'file');
  project.write('file', version('again'));
  expect(await decide(box, project, accept, 0)).toEqual([true, true]);
  project.write('file', version('a third time'));
  expect(await decide(box, project, putBack, 0)).toEqual([true]);
  expect([project.read('file'), project.git('show', ':file')]).toEqual([version('line-2.'), version('again')]);
});

test('each file has its own hunks, whatever its name, and one that only the index has changed is not shown', async ({
  box,
}) => {
  const names = ['b "c"\\d', 'e\tf\ng\x01', 'h b', 'é日本'];
  const project = new Project(box).commit(Object.fromEntries(['a', ...names].map((name) => [name, 'old\n'])));
  project.write('a', 'staged\n');
  project.git('add', 'a');
  project.write('a', 'old\n');
  for (const [at, name] of names.entries()) project.write(name, `${at}\n`);
  const { files } = await readChanges(new Git(project.path, box.env), box.path('scratch'));
  expect(files.map(({ path, hunks }) => [path, hunks[0]?.edits[0]?.added])).toEqual(
    names.map((name, at) => [name, [`${at}\n`]]),
  );
});

test('a commit holds each kind of change as it was read, and nothing that is written a moment later', async ({
  box,
}) => {
  const project = new Project(box).commit({
    ...{ '.gitattributes': '*.big filter=upper\n', 'folder/a': 'a', 'sparse/a': 'a' },
    ...{ file: 'a', link: 'a', script: 'a' },
  });
  project.git('config', 'filter.upper.clean', 'tr a-z A-Z');
  project.git('update-index', '--skip-worktree', 'sparse/a');
  for (const name of ['folder', 'file', 'link', 'sparse']) rmSync(`${project.path}/${name}`, { recursive: true });
  for (const name of ['folder', 'file/a', 'empty']) project.write(name, '');
  project.write('data.big', 'x'.repeat(2 ** 21));
  symlinkSync('folder', `${project.path}/link`);
  chmodSync(`${project.path}/script`, 0o755);
  if (process.platform === 'linux') writeFileSync(Buffer.from([...Buffer.from(`${project.path}/`), 0xe9]), 'latin');
  await expect(commitShown(box, project, () => project.write('empty', 'late'))).rejects.toThrow('empty has changed');
  await commitShown(box, project);
  expect([project.git('status', '--porcelain'), project.git('show', 'HEAD:sparse/a')]).toEqual(['', 'a']);
});
