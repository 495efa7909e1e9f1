import { mkdirSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { Project } from '../support/project.ts';
import { RELEASE } from '../support/release.ts';
import { finish, test } from '../support/sandbox.ts';
import { FAKE_KEY } from '../support/shop.ts';

const ruleIn = (stdout: string) => /\((\w+)\)"/.exec(stdout)?.[1] ?? stdout;

async function judge(project: Project, tool_name: string, tool_input: object, more = {}) {
  return ruleIn((await project.cli(['guard'], JSON.stringify({ tool_name, tool_input, ...more }))).stdout);
}

test('a key may not go to a new .env where git ignores only a folder of that name', async ({ box }) => {
  const project = new Project(box).commit({ '.gitignore': '.env/\nsecrets/\n' });
  const write = (file_path: string) => judge(project, 'Write', { file_path, content: FAKE_KEY });
  expect(await Promise.all(['.env', 'secrets', 'secrets/token'].map(write))).toEqual(['key', 'key', '']);
});

test("a settings file that is a link into the project is still Tiller's own", async ({ box }) => {
  const dotfiles = new Project(box, 'dotfiles').commit({ 'tiller/settings.json': '{}', 'tiller/notes.md': '' });
  box.write('config/keep', '');
  symlinkSync(box.path('dotfiles/tiller/settings.json'), box.path('config/settings.json'));
  const commands = [
    'echo {} > "$TILLER_CONFIG/settings.json"',
    'echo {} > tiller/settings.json',
    'rm -r tiller',
    'echo a > tiller/notes.md',
  ];
  const rules = await Promise.all(commands.map((command) => judge(dotfiles, 'Bash', { command })));
  expect(rules).toEqual(['outside', 'outside', 'outside', '']);
});

test('a call is judged when a field that it may leave out is null', async ({ box }) => {
  const project = new Project(box);
  expect(await judge(project, 'Bash', { command: 'touch ~/x', workdir: null }, { session_id: null })).toBe('outside');
  expect(await judge(project, 'Write', { file_path: '~/x', content: null })).toBe('outside');
});

test('a call is judged when a busy client is slow to send it', RELEASE, async ({ box }) => {
  const hook = box.spawn(['guard'], {}, new Project(box).path);
  const finished = finish(hook);
  // The lateness is the input under test.
  await sleep(2000);
  hook.stdin?.on('error', () => {}).end(JSON.stringify({ tool_name: 'Bash', tool_input: { command: 'touch ~/x' } }));
  expect(ruleIn((await finished).stdout)).toBe('outside');
});

test("Gemini CLI's and opencode's tools are judged by their own fields", async ({ box }) => {
  const project = new Project(box);
  const patch = (path: string) => ({ patchText: `*** Begin Patch\n*** Add File: ${path}\n+a\n*** End Patch` });
  const rules = await Promise.all([
    judge(project, 'run_shell_command', { command: 'touch a', dir_path: '..' }),
    judge(project, 'run_shell_command', { command: 'touch ../a', dir_path: 'src' }),
    judge(project, 'edit', { filePath: 'a.js', oldString: 'a', newString: FAKE_KEY }),
    judge(project, 'edit', { filePath: 'a.js', oldString: `a ${FAKE_KEY}`, newString: `b ${FAKE_KEY}` }),
    judge(project, 'apply_patch', patch('../a')),
    judge(project, 'apply_patch', patch('a')),
  ]);
  expect(rules).toEqual(['outside', '', 'key', '', 'outside', '']);
});

test('the project is the repository, though Gemini CLI starts in a folder of it', async ({ box }) => {
  const project = new Project(box).commit({ 'src/a.js': '' });
  const cwd = box.path('shop/src');
  const write = (file_path: string) => {
    const hook = box.spawn(
      ['guard'],
      { GEMINI_SESSION_ID: 'one', GEMINI_PROJECT_DIR: cwd, CLAUDE_PROJECT_DIR: cwd },
      cwd,
    );
    hook.stdin?.end(JSON.stringify({ session_id: 'one', cwd, tool_name: 'write_file', tool_input: { file_path } }));
    return finish(hook);
  };
  expect((await write(`${project.path}/b.js`)).stdout).toBe('');
  expect(JSON.parse((await write(box.path('b.js'))).stdout)).toEqual({ decision: 'deny', reason: expect.any(String) });
});

test('an empty .git above a folder makes no project of all that is there', async ({ box }) => {
  for (const folder of ['work/.git', 'work/one']) mkdirSync(box.path(folder), { recursive: true });
  const cwd = box.path('work/one');
  expect(await judge(new Project(box), 'Bash', { command: 'touch ../two' }, { cwd })).toBe('outside');
});
