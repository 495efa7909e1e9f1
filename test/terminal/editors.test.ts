import { describe, expect } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { test, tiers } from './fixtures.ts';

/** A repository whose branch `topic` conflicts with `main`, for a person who has set an editor in every way. */
async function repository(box: Sandbox, agent: Agent, options: Record<string, unknown> = {}) {
  box.write('.gitconfig', '[user]\nname = T\nemail = t@example.com\n[core]\neditor = vim\n[sequence]\neditor = vim\n');
  box.write('.bashrc', 'export EDITOR=vim VISUAL=vim GIT_EDITOR=vim KUBE_EDITOR=vim\n');
  box.write('window-editor', '#!/bin/sh\nsleep 60\n', 0o755);
  const session = await agent.open(options);
  const made = await session.run(
    `git init -q -b main repo && cd repo && save() { echo "$2" > "$1" && git add . && git commit -qm "$2"; } &&
     save a base && git branch side && git checkout -qb topic && save a theirs && git checkout -q side && save b aside &&
     git checkout -q main && save a ours`,
  );
  expect(made).toMatchObject({ exit_code: 0 });
  const subjects = async () => (await session.run('git log --first-parent --format=%s')).output.trim().split('\n');
  return { session, subjects };
}

describe("in an agent's session", () => {
  test('git goes on with a message that it has prepared', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, 'git', 'perl');
    const { session, subjects } = await repository(box, agent);
    const resolve = 'echo both > a && git add a';
    for (const command of [
      'git merge side',
      'echo more > c && git add c && git commit --amend',
      `git checkout -q topic; git rebase main; ${resolve}; git rebase --continue | cat`,
      'git revert HEAD',
      `echo x > a; git commit -qam third; git cherry-pick HEAD~2; ${resolve}; git cherry-pick --continue`,
      `GIT_SEQUENCE_EDITOR='perl -pi -e "s/^pick/squash/ if ++\\$n == 2"' git rebase -i HEAD~2`,
    ]) {
      expect(await session.run(command, { confirm: true }), command).toMatchObject({
        exit_code: 0,
        output: expect.stringContaining('as it is'),
      });
    }
    expect(await subjects()).toEqual(['third', 'Revert "theirs"', 'theirs', "Merge branch 'side'", 'ours', 'base']);
  });

  test('what needs an editor fails, and says what to do', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, 'git', 'perl');
    const { session, subjects } = await repository(box, agent);
    box.write('repo/.git/hooks/prepare-commit-msg', '#!/bin/sh\n[ -n "$2" ] || echo "[TICKET-1]" > "$1"\n', 0o755);
    for (const [command, advice] of [
      ['git commit --allow-empty', '-m'],
      ['git tag -a v1', '-m'],
      ['git rebase -i HEAD~1', 'GIT_SEQUENCE_EDITOR=true'],
      ['git branch --edit-description', 'GIT_EDITOR=vim'],
      [`sh -c "\${KUBE_EDITOR:-$VISUAL} a"`, 'VISUAL=vim'],
      ["git commit -q --amend -m ours -m '#12 is fixed' && git commit --amend", 'would be lost'],
      [`GIT_SEQUENCE_EDITOR='perl -pi -e s/^pick/reword/' git rebase -i HEAD~1`, '--amend -m'],
    ] as const) {
      const { output, exit_code } = await session.run(command);
      expect(output, command).toContain(advice);
      expect(exit_code, command).toBeGreaterThan(0);
    }
    expect(await subjects()).toEqual(['ours', 'base']);
  });

  for (const [rows, tags] of tiers(2, [
    ['GIT_EDITOR=vim git commit --amend | cat', {}, 'vim'],
    ["GIT_EDITOR='../window-editor --wait' git commit --amend | cat", {}, 'window-editor'],
    ['EDITOR=vim git commit --amend', {}, 'vim'],
    ['git -c core.editor=vim commit --amend >/dev/null 2>&1', {}, 'vim'],
    ['GIT_EDITOR=vim git rebase -i HEAD~1', {}, 'vim'],
    ['git commit --amend', { EDITOR: 'vim' }, 'vim'],
    ['vim a', {}, 'vim'],
  ]))
    test.for(rows)(
      'an editor that was asked for opens, and is named: %s %j',
      tags,
      async ([command, env, editor], { box, agent, task, skip }) => {
        needs({ task, skip }, 'git', 'vim');
        const { session } = await repository(box, agent, { env });
        expect(await session.run(command)).toMatchObject({ done: false, editor });
        await expect.poll(() => session.read()).toMatchObject({ editor });
      },
    );

  test('a slow hook is no editor', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, 'git');
    const { session } = await repository(box, agent);
    box.write('repo/.git/hooks/commit-msg', '#!/bin/sh\nsleep 1.5\n', 0o755);
    expect(await session.run('git commit --allow-empty -m slow')).toMatchObject({ done: true, exit_code: 0 });
  });
});

for (const [rows, tags] of tiers(1, ['bash', 'zsh', 'fish']))
  test.for(rows)("a person's %s keeps its editor", tags, async (shell, { box, agent, task, skip }) => {
    needs({ task, skip }, shell);
    box.settings({ terminal: { shell } });
    for (const dotfile of ['.bashrc', '.zshrc', '.config/fish/config.fish']) box.write(dotfile, 'export EDITOR=nano\n');
    expect((await agent.run('echo $EDITOR')).output).not.toContain('nano');
    expect((await box.run('session', 'exec', 'echo $EDITOR $GIT_EDITOR')).stdout).toBe('nano\n');
  });

for (const [rows, tags] of tiers(1, [
  ['bash', '.bashrc'],
  ['zsh', '.zshrc'],
  ['fish', '.config/fish/config.fish'],
]))
  test.for(rows)(
    'a dotfile that %s reads again brings back no editor or pager',
    tags,
    async ([shell, dotfile], { box, agent, task, skip }) => {
      needs({ task, skip }, shell);
      box.write(dotfile, 'export EDITOR=nano PAGER=less\n');
      const session = await agent.open({ shell });
      const { output } = await session.run('echo $EDITOR $PAGER');
      expect(await session.run(`source ~/${dotfile} && echo $EDITOR $PAGER; source ~/${dotfile}`)).toMatchObject({
        output,
      });
      expect(await session.run('echo $EDITOR $PAGER')).toMatchObject({
        output: expect.stringMatching(/no-editor.* cat\n/),
      });
    },
  );

test('nor does a shell that a dotfile hands over to', async ({ box, agent, task, skip }) => {
  needs({ task, skip }, 'zsh');
  box.write('.bashrc', 'exec zsh\n');
  box.write('.zshrc', 'export EDITOR=nano PAGER=less\n');
  expect((await agent.run('echo $EDITOR $PAGER')).output).toMatch(/no-editor.* cat\n/);
});
