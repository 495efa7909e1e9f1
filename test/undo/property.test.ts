import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { Project } from '../support/project.ts';
import { checkAsync } from '../support/property.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { raw } from '../support/snapshots.ts';
import { AUTONOMOUS, treeOf } from './support.ts';

const ODD = ['a b.txt', "it's", '-rf', 'é日本.md', 'line\nbreak', '[x]*.txt'];
const FILES = ['src/a.js', 'src/deep/b.js', 'run.sh', 'new.txt', '.env', 'data/shop.db', 'dist/app.js', 'link', ...ODD];
const FOLDERS = ['src', 'src/deep', 'data', 'dist', 'empty', 'private'];

function scratchProject(box: Sandbox, name: string): Project {
  const project = new Project(box, name);
  project.write('run.sh', 'echo run\n', 0o755);
  symlinkSync('src/a.js', `${project.path}/link`);
  const committed = ['src/a.js', 'src/deep/b.js', ...ODD.slice(0, 3)].map((file) => [file, `${file}\r\n`]);
  project.commit({
    '.gitignore': '.env\ndata/\ndist/\n',
    '.gitattributes': '* text=auto\n',
    ...Object.fromEntries(committed),
  });
  for (const file of ['src/a.js', 'new.txt', 'data/shop.db', 'dist/app.js', 'private/key', ...ODD.slice(2)])
    project.write(file, `uncommitted \0 ${file}`);
  project.write('.env', 'PORT=1\n', 0o600);
  chmodSync(`${project.path}/src/deep/b.js`, 0o640);
  chmodSync(`${project.path}/private`, 0o700);
  mkdirSync(`${project.path}/empty`);
  symlinkSync('../nowhere', `${project.path}/src/dangling`);
  // Apple's file systems take only UTF-8.
  if (process.platform === 'linux') writeFileSync(raw(project.path, 'src/\xff\xfe'), 'not UTF-8');
  return project;
}

// Every path is relative, and none leads out of the scratch project.
const oneOf = (names: string[]) => fc.constantFrom(...names).map((name) => shellQuote(`./${name}`));
const [file, folder, any] = [oneOf(FILES), oneOf(FOLDERS), oneOf([...FILES, ...FOLDERS])];

const command = fc.oneof(
  fc.constantFrom('git reset -q --hard', 'git clean -fdq', 'git clean -fdxq', 'git checkout -q -- .', 'rm -rf ./*'),
  fc.constantFrom('git stash -uq', "find . -name '*.js' -delete", 'git rm -rfq src', 'rm -f src/*'),
  any.map((path) => `rm -rf ${path}`),
  fc.tuple(any, any).map(([from, to]) => `mv -f ${from} ${to}`),
  fc.tuple(file, file).map(([from, to]) => `cp ${from} ${to}`),
  file.chain((path) =>
    fc.constantFrom(`echo new > ${path}`, `: > ${path}`, `ln -sf run.sh ${path}`, `sed -i.bak s/m/x/ ${path}`),
  ),
  folder.map((path) => `rm -r ${path} && echo file > ${path}`),
  file.map((path) => `rm ${path} && mkdir ${path}`),
);

test('after any file-destroying commands in an autonomous goal, undo gives back the tree', {
  timeout: 300_000,
}, async ({ box }) => {
  let runs = 0;
  const property = fc.asyncProperty(
    fc.array(command, { minLength: 1, maxLength: 5 }),
    fc.boolean(),
    async (commands, isWhole) => {
      const project = scratchProject(box, `shop-${runs++}`);
      const before = treeOf(project.path);
      const agent = await box.agent({ cwd: project.path });
      const { goal_id } = await agent.call('os_goal_start', AUTONOMOUS);
      for (const each of commands) expect(await agent.run(each, { goal_id })).toMatchObject({ done: true });
      const after = treeOf(project.path);

      const undos: string[] = [];
      if (isWhole) await agent.call('os_goal_update', { goal_id, status: 'cancelled' });
      for (let left = isWhole ? 1 : commands.length + 1; left > 0; left--) {
        const reply = await project.json('undo', '--confirm');
        expect(reply).toMatchObject({ ok: true });
        if (reply.undo) undos.unshift(reply.undo);
      }
      expect(treeOf(project.path)).toEqual(before);
      for (const id of undos) await project.json('undo', id, '--confirm');
      expect(treeOf(project.path)).toEqual(after);
      if (!isWhole) await agent.call('os_goal_update', { goal_id, status: 'cancelled' });
      await agent.close();
    },
  );
  await checkAsync(property, 6);
});
