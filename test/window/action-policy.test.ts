import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { installStandInGh, Project } from '../support/project.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { test } from '../support/window.ts';

const asAgentIn =
  (box: Sandbox, cwd: string) =>
  async (...words: string[]) =>
    JSON.parse((await box.runWith(['--json', ...words], { TILLER_ORIGIN: 'agent' }, cwd)).stdout);

test("an agent's action asks the person once, under the kind of what it risks, whatever it confirms", async ({
  win,
  box,
}) => {
  const project = new Project(box).commit({ 'a.txt': 'one\n' });
  const agent = asAgentIn(box, project.path);
  const asks = async (kind: string, ...words: string[]) => {
    const { request, ...reply } = await win.answer('refuse', agent(...words, '--confirm'));
    expect([request.kind, reply], words.join(' ')).toMatchObject([kind, { error: 'approval_refused' }]);
    expect(await win.state()).toMatchObject({ panel: null });
    await win.run('approvals', 'forget', request.approval_id);
  };
  installStandInGh(box);
  await win.do(`tab.new:${project.path}`);

  await asks('publish', 'do', 'review.pr');
  await asks('publish', 'do', 'project.github');
  expect(await box.json('do', 'project.github')).toMatchObject({ asked: true });
  for (const verb of ['do', 'press'])
    expect(await agent(verb, 'confirm.yes', '--confirm')).toMatchObject({ error: 'guard_refused' });
  expect(existsSync(box.path('gh-calls'))).toBe(false);
  await win.do('panel.close');
  await asks('install', 'do', 'setup.run:codex');
  expect(await agent('do', 'review.merge')).toMatchObject({ error: 'action_unavailable' });

  await win.run('send', 'sleep 300\\n');
  await asks('close_session', 'quit', '--force');
  await asks('close_session', 'do', 'tab.close');

  await win.do(`file.open:${project.path}/a.txt`);
  await win.run('type', 'editor.text', 'two');
  await asks('destructive', 'do', 'editor.reload');
  await asks('destructive', 'quit', '--force');
  await asks('destructive', 'do', 'block.close');
  await win.do('block.close');
  expect(await agent('do', 'confirm.save')).toMatchObject({ error: 'guard_refused' });
  await win.do('confirm.save');
  expect(project.read('a.txt')).toContain('two');

  await win.run('set', 'workspaces/shop.json', 'theme', 'light');
  expect(await agent('workspace', 'delete', 'main')).toMatchObject({ error: 'workspace_in_use' });
  await asks('destructive', 'workspace', 'delete', 'shop');
  expect(await win.answer('approve', agent('workspace', 'delete', 'shop'))).toMatchObject({ name: 'shop' });
});

test("an action's argument is parsed and judged as a command's is", async ({ win, box }) => {
  const agent = asAgentIn(box, new Project(box).commit({ 'a.txt': 'one\n' }).path);
  const refusals = {
    'tab.go:0': 'place',
    'tab.move:': 'place',
    'block.resize:half': 'share',
    'page.choose:1.5': 'index',
    'view.toggle:page': 'view',
    'review.commit: ': 'message',
    'settings.set:window.theme': 'setting',
    'workspace.open:../x': 'name',
  };
  for (const [action, field] of Object.entries(refusals))
    expect(await box.json('do', action), action).toMatchObject({ error: 'invalid_argument', field });

  const key = `ghp_${'a1B2'.repeat(9)}`;
  for (const name of ['tab.rename', 'view.open', 'file.open'])
    expect(await agent('do', `${name}:${key}`), name).toMatchObject({ error: 'secret_refused' });

  // The person typed the key, and the agent only presses the button that sends it.
  await win.do('tab.menu');
  await win.run('press', 'tab.rename');
  await win.run('type', 'prompt.text', key);
  expect(await agent('press', 'prompt.submit')).toMatchObject({ error: 'secret_refused' });
  await win.do('panel.close');

  const backup = `${(await win.run('where')).trim()}/backup.zip`;
  expect(await agent('backup', backup)).toMatchObject({ error: 'guard_refused' });
  const mcp = await box.agent();
  expect(await mcp.attempt('window_settings', { operation: 'backup', file: backup })).toMatchObject({
    error: 'guard_refused',
  });
  expect(await agent('backup')).toMatchObject({ ok: true });
});
