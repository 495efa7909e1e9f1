import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Result, sideBySide, timed, within } from './measure.ts';
import { type Scratch, TILLER } from './scratch.ts';

const FILES = 20_000;
const FILES_A_FOLDER = 20;

/** A committed project of 20,000 files, and `more`. */
async function largeProject(scratch: Scratch, more: Record<string, string> = {}) {
  const cwd = join(scratch.home, 'project');
  const folderOf = (file: number) =>
    join(cwd, `package-${Math.floor(file / 500)}`, `part-${Math.floor(file / FILES_A_FOLDER)}`);
  for (let file = 0; file < FILES; file++) {
    mkdirSync(folderOf(file), { recursive: true });
    writeFileSync(join(folderOf(file), `file-${file}.ts`), `export const value = ${file};\n`.repeat(20));
  }
  for (const [name, content] of Object.entries(more)) writeFileSync(join(cwd, name), content);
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
  const afterAnEdit = (work: () => unknown) => () => {
    writeFileSync(join(folderOf(0), 'file-0.ts'), `// ${++edits}\n`);
    return timed(work);
  };
  const gitStatus = afterAnEdit(() => assert.match(run('git', ['status']), /file-0\.ts/));
  return { cwd, run, afterAnEdit, gitStatus, edits: () => edits };
}

export async function snapshot(scratch: Scratch): Promise<Result[]> {
  const { cwd, run, afterAnEdit, gitStatus, edits } = await largeProject(scratch);
  const times = await sideBySide(
    31,
    afterAnEdit(() => run(process.execPath, [TILLER, 'snapshot'], JSON.stringify({ cwd, prompt: `turn ${edits()}` }))),
    gitStatus,
  );
  const [newest, ...older] = JSON.parse(run(process.execPath, [TILLER, 'snapshots', 'list']));
  assert(newest.files === FILES && older.length === 31);
  run(process.execPath, [TILLER, 'snapshots', 'restore', newest.id]);
  assert.match(run('git', ['diff']), new RegExp(`\\+// ${edits() - 1}\n`));
  return [within('`tiller snapshot` of 20,000 files after one edit', '`git status`', times, 3)];
}

/** The whole call that completes a goal, less what its check takes by itself. */
export async function goalComparison(scratch: Scratch): Promise<Result[]> {
  const test = 'grep -q // package-0/part-0/file-0.ts\n';
  const { cwd, run, afterAnEdit, gitStatus } = await largeProject(scratch, {
    Makefile: 'test:\n\tsh test.sh\n',
    'test.sh': test,
  });
  const call = await scratch.agent();
  // A session of the goal's own would add the time of closing it.
  const { session_id } = await call('os_run', { command: 'true' });
  const goal = {
    objective: 'Edit',
    acceptance_criteria: [{ text: 'Edited', check: { command: 'make test' } }],
    cwd,
    session_id,
  };
  const complete = async () => {
    run('git', ['checkout', '-q', '.']);
    const { goal_id } = await call('os_goal_start', goal);
    await call('os_goal_status', { goal_id });
    const time = await afterAnEdit(async () => {
      assert.equal((await call('os_goal_update', { goal_id, status: 'completed' })).proof, 'verified');
    })();
    assert.match(scratch.tiller('goal', 'report', `${goal_id}`), /failed → passed.*1 file since.*file-0\.ts/s);
    return time - (await timed(() => run('bash', ['-c', 'make test'])));
  };
  const times = await sideBySide(21, complete, gitStatus);
  return [within('Completing a goal on 20,000 files, less its check', '`git status`', times, 3)];
}
