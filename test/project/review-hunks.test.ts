import fc from 'fast-check';
import { expect } from 'vitest';
import { Git } from '../../src/project/git.ts';
import { Changes } from '../../src/project/review/changes.ts';
import { accept, putBack } from '../../src/project/review/decide.ts';
import { Project, TWENTY_LINES } from '../support/project.ts';
import { checkAsync } from '../support/property.ts';
import { type Sandbox, test } from '../support/sandbox.ts';

async function decide(box: Sandbox, project: Project, verb: typeof accept, number: number): Promise<boolean[]> {
  const read = () => Changes.read(new Git(project.path, box.env), box.path('scratch'));
  const changes = await read();
  const [file] = changes.files;
  if (!file?.hunks[number]) throw new Error(`there is no hunk ${number}`);
  await verb(changes, file, file.hunks[number]);
  return (await read()).files[0]?.hunks.map(({ accepted }) => accepted) ?? [];
}

/** Blocks that are all alike, so that a hunk's lines fit in every one of them. */
const blocks = (middles: string[], end: string) =>
  `${middles.map((middle) => `a\nb\nc\nd\n${middle}e\nf\ng\nh\n`).join('')}${end}`;

test('each decision changes its own hunk and no other, in the file and in the index', async ({ box }) => {
  const project = new Project(box).commit({ other: '' });
  const middle = fc.constantFrom('old\n', '', 'new\n', 'old\nmore\n'.repeat(5), '\\ odd\n@@ -1 +1 @@\n');
  const decisions = fc.array(fc.tuple(fc.constantFrom(accept, putBack), fc.nat()), { minLength: 1, maxLength: 4 });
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
          index[at] = work[at] ?? '';
          expect(await decide(box, project, verb, number)).toEqual(changed().map((each) => index[each] === work[each]));
          expect([project.read('file'), project.git('show', ':file')]).toEqual([onDisk(work), blocks(index, end)]);
        }
      },
    ),
    25,
  );
});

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
  const { files } = await Changes.read(new Git(project.path, box.env), box.path('scratch'));
  expect(files.map(({ path, hunks }) => [path, hunks[0]?.edits[0]?.added])).toEqual(
    names.map((name, at) => [name, [`${at}\n`]]),
  );
});
