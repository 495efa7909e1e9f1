import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Result, sideBySide, timed, within } from './measure.ts';
import { type Scratch, TILLER } from './scratch.ts';

const FILES = 20_000;
const FILES_A_FOLDER = 20;

export async function snapshot(scratch: Scratch): Promise<Result[]> {
  const cwd = join(scratch.home, 'project');
  const folderOf = (file: number) =>
    join(cwd, `package-${Math.floor(file / 500)}`, `part-${Math.floor(file / FILES_A_FOLDER)}`);
  for (let file = 0; file < FILES; file++) {
    mkdirSync(folderOf(file), { recursive: true });
    writeFileSync(join(folderOf(file), `file-${file}.ts`), `export const value = ${file};\n`.repeat(20));
  }
  const run = (program: string, args: string[], input = '') =>
    execFileSync(program, args, { cwd, env: scratch.env, input, encoding: 'utf8' });
  // Git reads again any file that is as new as its index, which would slow the peer down.
  await sleep(2000);
  for (const words of [
    'init -q',
    'add -A',
    '-c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 commit -qm First',
  ])
    run('git', words.split(' '));

  let edits = 0;
  const afterAnEdit = (work: () => void) => () => {
    writeFileSync(join(folderOf(0), 'file-0.ts'), `// ${++edits}\n`);
    return timed(work);
  };
  const times = await sideBySide(
    31,
    afterAnEdit(() => run(process.execPath, [TILLER, 'snapshot'], JSON.stringify({ cwd, prompt: `turn ${edits}` }))),
    afterAnEdit(() => assert.match(run('git', ['status']), /file-0\.ts/)),
  );
  const [newest, ...older] = JSON.parse(run(process.execPath, [TILLER, 'snapshots', 'list']));
  assert(newest.files === FILES && older.length === 31);
  run(process.execPath, [TILLER, 'snapshots', 'restore', newest.id]);
  assert.match(run('git', ['diff']), new RegExp(`\\+// ${edits - 1}\n`));
  return [within('`tiller snapshot` of 20,000 files after one edit', '`git status`', times, 3)];
}
