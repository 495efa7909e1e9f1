import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { Project } from '../support/project.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { test as windowTest } from '../support/window.ts';

const SETTINGS = 'config/settings.json';
const REPEATED = '{"guard": {"neverDelete": true},\n"guard": {"allow": []}}';

/** The hook's reason for a denial, or else what it tells the person. */
async function hook(box: Sandbox, command: string, session_id?: string): Promise<{ denied?: string; told?: string }> {
  const project = new Project(box);
  const payload = { cwd: project.path, session_id, tool_name: 'Bash', tool_input: { command } };
  const { hookSpecificOutput, systemMessage } = JSON.parse(
    (await project.cli(['guard'], JSON.stringify(payload))).stdout || '{}',
  );
  return { denied: hookSpecificOutput?.permissionDecisionReason, told: systemMessage };
}

describe('a repeated key', () => {
  test('is merged, and reported with its line by the hook, doctor and the runtime', async ({ box }) => {
    box.write(SETTINGS, REPEATED);
    const problem = /line 2: guard is repeated from line 1/;
    expect((await hook(box, 'rm notes.txt')).denied).toMatch(
      /neverDelete is on.*line 2: guard is repeated.*\(delete\)$/,
    );
    expect(await hook(box, 'ls', 'one')).toEqual({ told: expect.stringMatching(problem) });
    expect(await hook(box, 'ls', 'one')).toEqual({});
    expect(await box.cli('doctor', 'settings')).toMatchObject({ code: 1, stdout: expect.stringMatching(problem) });
    expect(box.runtimePid).toBeUndefined();
    const agent = await box.agent({ cwd: box.path('shop') });
    expect(await agent.attempt('os_run', { command: 'rm notes.txt', confirm: true })).toMatchObject({ kind: 'delete' });
    expect((await box.json('runtime', 'status')).settings_problems).toEqual([expect.stringMatching(problem)]);
  });

  test.for([
    ['{"guard": {"neverDelete": true, "neverDelete": false}}', 'rm notes.txt'],
    ['{"guard": {"neverDelete": true}, "guard": null}', 'rm notes.txt'],
    ['{"guard": {"fence": true}, "guard": {"fence": false}}', 'touch ~/x'],
    ['{"guard": {"keys": true, "keys": false}}', `echo ghp_${'a1B2'.repeat(9)} > a.ts`],
    ['{"guard": {"allow": []}, "guard": {"allow": ["~/notes"]}}', 'touch ~/notes/x'],
  ] as const)('leaves the stricter value of %s', async ([text, command], { box }) => {
    box.write(SETTINGS, text);
    expect((await hook(box, command)).denied).toMatch(/line 1: guard\S* is repeated/);
  });

  test('allows only what every list allows', async ({ box }) => {
    box.write(SETTINGS, '{"guard": {"allow": ["~/notes/work/", "~/a"], "allow": ["~/notes/**", "~/b"]}}');
    const folders = ['notes/work', 'notes', 'a', 'b'];
    const answers = await Promise.all(folders.map((folder) => hook(box, `touch ~/${folder}/x`)));
    expect(folders.filter((_, at) => !answers[at]?.denied)).toEqual(['notes/work']);
  });

  windowTest('is reported for every file, at any depth', async ({ win, box }) => {
    box.write(SETTINGS, '{"window": {"theme": "light"},\n"window": {"language": "en"}}');
    box.write('config/keys.json', '{"ctrl+alt+m": "tab.new",\n"Alt+Ctrl+M": null}');
    box.write('config/buttons.json', '{"buttons": [{"id": "a", "action": "tab.new",\n\n"id": "b"}]}');
    box.write('config/agents.json', '{"mine": {"name": "Mine"},\r\n"mine": {"command": "mine"}}');
    box.write('config/themes/unused.json', '{"colors": {"accent": "#000",\n"accent": "#111"}}');
    const problems = [
      /settings\.json:? +line 2: window is repeated from line 1\. They are merged/,
      /keys\.json:? +line 2: Alt\+Ctrl\+M is repeated from line 1\. The last value holds/,
      /buttons\.json:? +line 3: buttons\.0\.id is repeated/,
      /agents\.json:? +line 2: mine is repeated/,
      /unused\.json:? +line 2: colors\.accent is repeated/,
    ];
    expect(await win.state()).toMatchObject({
      theme: 'light',
      problems: problems.map((each) => expect.stringMatching(each)),
    });
    const { stdout } = await box.cli('doctor', 'settings');
    for (const problem of problems) expect(stdout).toMatch(problem);
  });

  test('is set wherever it stands, and a value that would have no effect is refused', async ({ box }) => {
    box.write(SETTINGS, REPEATED.replace('[]', '[], "neverDelete": true'));
    expect(await box.json('set', 'settings.json', 'guard.neverDelete', 'false')).toMatchObject({ ok: true });
    expect(box.read(SETTINGS)).toBe('{"guard": {"neverDelete": false},\n"guard": {"allow": [], "neverDelete": false}}');
    expect((await hook(box, 'rm notes.txt')).denied).toBeUndefined();

    box.write('config/keys.json', '{"ctrl+alt+m": "tab.new", "Alt+Ctrl+M": null}');
    await box.run('set', 'keys.json', 'ctrl+alt+m', 'tab.next');
    expect(box.read('config/keys.json')).toBe('{"ctrl+alt+m": "tab.next", "Alt+Ctrl+M": "tab.next"}');

    box.write(SETTINGS, '{"guard.neverDelete": true}');
    expect(await box.json('set', 'settings.json', 'guard.neverDelete', 'false')).toMatchObject({
      error: 'invalid_setting',
    });
  });
});

describe('the hook', () => {
  test.for([
    '{"guard.neverDelete": true}',
    '{"gaurd": {"neverDelete": true}}',
    '{"guard": {"never_delete": true}}',
    '{"guard": {"neverDelte": true}}',
    '{"guard": {"neverDelete": "true"}}',
    '{"guard": {"neverDelete": True}}',
    "{guard: {'neverDelete': true}}",
    '{“guard”: {“neverDelete”: true}}',
    '{"terminal": {"fontSize": 14, "guard": {"neverDelete": true}}}',
    '{"terminal": {}}, "guard": {"neverDelete": true}}',
    '/* mine\n{"guard": {"neverDelete": true}}',
  ])('keeps neverDelete on, and names the mistake, in %j', async (text, { box }) => {
    box.write(SETTINGS, text);
    expect((await hook(box, 'rm notes.txt')).denied).toMatch(/neverDelete is on.*settings\.json: .*\(delete\)$/);
  });

  test.for([
    '{"guard": {\n// "neverDelete": true\n}}',
    '{"guard": {"neverDelete": false} "terminal": {}}',
    '{"terminal": {"fontSize": }}',
  ])('turns nothing on for %j', async (text, { box }) => {
    box.write(SETTINGS, text);
    expect((await hook(box, 'rm notes.txt')).denied).toBeUndefined();
  });

  test('keeps neverDelete through a file that is cut or out of reach', async ({ box }) => {
    const path = box.path(SETTINGS);
    const harms = [
      () => box.write(SETTINGS, '{"gua'),
      () => symlinkSync(box.path('unmounted/settings.json'), path),
      () => mkdirSync(path),
    ];
    box.settings({ guard: { neverDelete: true } });
    await hook(box, 'ls');
    for (const harm of harms) {
      rmSync(path, { recursive: true });
      harm();
      expect((await hook(box, 'rm notes.txt')).denied).toMatch(/neverDelete is on.*last good settings/);
    }
    rmSync(path, { recursive: true });
    expect(await hook(box, 'rm notes.txt')).toEqual({});
  });
});
