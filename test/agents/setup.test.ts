import { execFileSync } from 'node:child_process';
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { describe, expect } from 'vitest';
import { filesOf } from '../../src/agents/setup/clients.ts';
import type { ConfigEntry } from '../../src/agents/setup/entry.ts';
import { CLIENTS, isSetUp } from '../../src/agents/setup/index.ts';
import { inspectFile, planAdding, planRemoving } from '../../src/agents/setup/plan.ts';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { check } from '../support/property.ts';
import { releaseIf } from '../support/release.ts';
import { finish, type Sandbox, test } from '../support/sandbox.ts';
import { setup, setupReply } from '../support/setup.ts';

const SETTINGS = '.claude/settings.json';
const THEIR_HOOK = { type: 'command', command: 'say done' };
const OWN_SETTINGS =
  '\uFEFF// mine\r\n{\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n\t\t\t{ "hooks": [{ "type": "command", "command": "say done" }] }, // loud\r\n\t\t],\r\n\t\t"PreCompact": []\r\n\t},\r\n\t"statusLine": { "type": "command", "command": "echo \'caf\\u00e9\' \\"$HOME\\" \\\\ \\/", "padding": 2 },\r\n}';
const OWN_TOML = '# mine\r\nmodel = "o3"\r\n\r\n[mcp_servers.other] # theirs\r\ncommand = \'other\'';

const launcherIn = (box: Sandbox) => join(box.config, 'bin/tiller');
const jsonIn = (box: Sandbox, path: string) => parse(box.read(path).replace(/^\uFEFF/, ''));
const tomlOf = (text: string) => getStaticTOMLValue(parseTOML(text.replace(/^\uFEFF/, '')));

/** Every file and folder of the scratch HOME but Tiller's own. */
function contents(box: Sandbox): Record<string, string> {
  const names = readdirSync(box.home, { recursive: true, encoding: 'utf8' }).filter((name) => !/^config\b/.test(name));
  const read = (path: string) => (lstatSync(path).isFile() ? readFileSync(path, 'latin1') : '');
  return Object.fromEntries(names.map((name) => [name, read(box.path(name))]));
}

function hookLines(box: Sandbox, path: string): string[] {
  type Group = { matcher?: string; hooks: { command: string; timeout: number }[] };
  return Object.entries<Group[]>(jsonIn(box, path).hooks).flatMap(([event, groups]) =>
    groups.flatMap(({ matcher = '*', hooks }) =>
      hooks.map(({ command, timeout }) =>
        [event, matcher, command.replace(shellQuote(launcherIn(box)), 'tiller'), timeout].join(' '),
      ),
    ),
  );
}

const sharedHooks = (cappedSeconds: number) => [
  'SessionStart * tiller brief 10',
  'UserPromptSubmit * tiller snapshot 30',
  'PreToolUse * tiller guard 10',
  'PermissionRequest * tiller note waiting 10',
  'PostToolUse * tiller note tool 10',
  'PostToolUse Write|Edit|MultiEdit|NotebookEdit|apply_patch tiller note edit 10',
  'Stop * tiller note done 10',
  `Interrupt * tiller note interrupted ${cappedSeconds}`,
  'SubagentStart * tiller note helper-on 10',
  'SubagentStop * tiller note helper-off 10',
  'PreCompact * tiller note compacting 10',
  'PostCompact * tiller note compacted 10',
  `SessionEnd * tiller note ended ${cappedSeconds}`,
];

describe('setting up', () => {
  test.for(CLIENTS)('%s: twice is once, and --remove leaves nothing', async (client, { box }) => {
    const isDone = () => isSetUp(client, new ConfigFolder(box.config), box.env);
    const before = contents(box);
    expect(isDone()).toBe(false);
    const { code, stdout } = await setup(box, [client]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/^Created .*outside the sandbox/s) });
    expect(isDone()).toBe(true);
    const once = contents(box);
    expect((await setup(box, [client])).stdout).toMatch(/^No change to /);
    expect(contents(box)).toEqual(once);
    expect((await setup(box, [client, '--remove'])).stdout).toMatch(/^Deleted /);
    expect(contents(box)).toEqual(before);
    expect(isDone()).toBe(false);
    expect(existsSync(join(box.config, 'mailbox'))).toBe(false);
  });

  test('gives Claude Code the server, the hooks and the status line, and nothing else', async ({ box }) => {
    await box.cli('setup', 'claude');
    expect(jsonIn(box, '.claude.json')).toEqual({
      mcpServers: { tiller: { type: 'stdio', command: launcherIn(box), args: ['mcp'] } },
    });
    expect(jsonIn(box, SETTINGS)).toEqual({
      hooks: expect.anything(),
      statusLine: { type: 'command', command: `${shellQuote(launcherIn(box))} statusline` },
    });
    expect(hookLines(box, SETTINGS)).toEqual([
      ...sharedHooks(10),
      'PreSkillShellCommand * tiller guard 10',
      'PostToolUseFailure * tiller note tool 10',
      'StopFailure * tiller note failure 10',
      'CwdChanged * tiller note folder 10',
      'Notification elicitation_dialog tiller note waiting 10',
    ]);
    const line = jsonIn(box, SETTINGS).hooks.PreToolUse[0].hooks[0].command;
    expect(execFileSync('/bin/sh', ['-c', `${line} --help`], { env: box.env, encoding: 'utf8' })).toMatch(
      /pre-tool hook/,
    );
  });

  test('gives Codex the variables and its hooks, and explains the trust step', async ({ box }) => {
    expect((await setup(box, ['codex'])).stdout).toContain('/hooks');
    const ours = ['CONFIG', 'BLOCK', 'RUN', 'SESSION', 'ORIGIN'].map((name) => `TILLER_${name}`);
    const env_vars = [...ours, 'DISPLAY', 'WAYLAND_DISPLAY', 'XAUTHORITY', 'XDG_CONFIG_HOME'];
    expect(tomlOf(box.read('.codex/config.toml'))).toEqual({
      mcp_servers: { tiller: { command: launcherIn(box), args: ['mcp'], env_vars } },
    });
    expect(hookLines(box, '.codex/hooks.json')).toEqual(sharedHooks(3));
  });

  test('finds the files where each client looks', async ({ box }) => {
    const moved = { CLAUDE_CONFIG_DIR: 'a', CODEX_HOME: 'b', XDG_CONFIG_HOME: 'c', GEMINI_CLI_HOME: 'd' };
    const env = Object.fromEntries(Object.entries(moved).map(([name, folder]) => [name, box.path(folder)]));
    for (const client of CLIENTS) await setup(box, [client], env);
    const files = Object.entries(contents(box)).flatMap(([name, text]) => (text ? name : []));
    const skill = '/skills/tiller/SKILL.md';
    const folders = files.filter((name) => name.endsWith(skill)).map((name) => name.replace(skill, ''));
    expect(folders.sort()).toEqual(['.copilot', '.cursor', 'a', 'b', 'c/opencode', 'd/.gemini']);
    expect(files.filter((name) => !name.includes('/skills/')).sort()).toEqual([
      '.cursor/mcp.json',
      'a/.claude.json',
      'a/settings.json',
      'b/config.toml',
      'b/hooks.json',
      'c/Code/User/mcp.json',
      'c/opencode/.npmrc',
      'c/opencode/opencode.json',
      'c/opencode/plugins/tiller.js',
      'd/.gemini/settings.json',
    ]);
    expect(jsonIn(box, 'c/Code/User/mcp.json').servers.tiller.args).toEqual(['mcp']);
    expect(filesOf('vscode', '/t', { ...env, HOME: '/Users/me' }, 'darwin')[0]?.path).toBe(
      '/Users/me/Library/Application Support/Code/User/mcp.json',
    );
  });

  test('--dry-run shows the entries and writes nothing at all', async ({ box }) => {
    box.write(SETTINGS, OWN_SETTINGS);
    const before = contents(box);
    expect((await setup(box, ['claude', '--dry-run'])).stdout).toMatch(/Would create.*Would change.*note done/s);
    expect(await setupReply(box, ['claude', '--dry-run'])).toMatchObject({
      ok: true,
      dry_run: true,
      files: [{ change: 'created', entries: [{ at: 'mcpServers.tiller' }] }, { change: 'changed' }],
    });
    expect((await setup(box, ['claude', '--remove'])).stdout).toMatch(/^No change/);
    expect(contents(box)).toEqual(before);
    expect(existsSync(box.config)).toBe(false);
  });

  test("leaves the user's own server named tiller in place", async ({ box }) => {
    box.write('.claude.json', '{"mcpServers":{"tiller":{"command":"ssh","args":["far","tiller","mcp"]}}}');
    box.write('.codex/config.toml', '[mcp_servers]\ntiller.command = "ssh"\n');
    const before = contents(box);
    for (const client of ['claude', 'codex']) {
      const { files, notes } = await setupReply(box, [client]);
      expect(files).toMatchObject([{ change: 'unchanged' }, { change: 'created' }]);
      expect(notes[0]).toMatch(/Your own \w+\.tiller/);
      await setup(box, [client, '--remove']);
    }
    expect(contents(box)).toEqual(before);
  });

  test.for([
    ['claude', SETTINGS, '{\n"a": 1\n"b": 2}', 'line 3: comma expected'],
    ['claude', SETTINGS, '{\n"hooks": {"Stop": {}}}', 'line 2: hooks.Stop must hold a JSON array'],
    ['claude', '.claude.json', '[]', 'line 1: the file must hold a JSON object'],
    ['codex', '.codex/config.toml', 'a = 1\na = 2', 'line 2: '],
    ['codex', '.codex/config.toml', '\nmcp_servers = 1', 'line 2: mcp_servers must be a table'],
    ['codex', '.codex/hooks.json', '{\n"caf\xe9": 1}', 'line 2: the text is not saved as UTF-8'],
  ] as const)('%s changes no file when %s is %j', async ([client, path, text, cause], { box }) => {
    writeFileSync(box.write(path, ''), text, 'latin1');
    const before = contents(box);
    const { code, stderr } = await setup(box, [client]);
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(`${box.path(path)}: ${cause}`) });
    expect(stderr).toContain('(client_file_invalid)');
    expect(contents(box)).toEqual(before);
  });

  test("puts the first file back when the second can't be written", async ({ box }) => {
    box.write('.claude.json', '{}');
    box.write('.claude', 'a file in the place of the folder');
    const before = contents(box);
    expect(await setupReply(box, ['claude'])).toMatchObject({ error: 'client_file_unusable' });
    expect(contents(box)).toEqual(before);
  });

  test('refuses a wrong client', async ({ box }) => {
    expect(await setup(box, ['cluade'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/client.*\(invalid_argument\)/),
    });
  });
});

describe('--remove', () => {
  test('gives back every byte, link and mode, with no copy kept', async ({ box }) => {
    box.write('.claude/keep', '');
    symlinkSync(box.write('dotfiles/settings.json', OWN_SETTINGS, 0o640), box.path(SETTINGS));
    box.write('.claude.json', '{\n  "apiKey": "hush-hush",\n  "mcpServers": {}\n}\n');
    box.write('.codex/config.toml', OWN_TOML);
    symlinkSync('../not/yet/hooks.json', box.path('.codex/hooks.json'));
    const [before, theirs] = [contents(box), jsonIn(box, SETTINGS).statusLine];
    for (const client of ['claude', 'codex']) expect((await setup(box, [client])).code).toBe(0);
    expect(jsonIn(box, SETTINGS).statusLine).toEqual({
      ...theirs,
      command: `${shellQuote(launcherIn(box))} statusline --then ${shellQuote(theirs.command)}`,
    });
    expect(box.read(SETTINGS) + box.read('.codex/config.toml')).not.toMatch(/[^\r]\n/);
    expect(['hush-hush', 'say done', '$HOME'].flatMap((text) => box.filesHolding(text))).toEqual([]);
    expect(jsonIn(box, 'config/data/setup/claude.json').format).toBe(1);
    for (const client of ['claude', 'codex']) await setup(box, [client, '--remove']);
    expect(contents(box)).toEqual(before);
    expect(lstatSync(box.path(SETTINGS)).isSymbolicLink()).toBe(true);
    expect(statSync(box.path(SETTINGS)).mode & 0o777).toBe(0o640);
  });

  test('keeps what was changed since, in a file that was written anew', async ({ box }) => {
    box.write(SETTINGS, OWN_SETTINGS);
    const original = jsonIn(box, SETTINGS);
    await setup(box, ['claude']);
    const settings = jsonIn(box, SETTINGS);
    settings.hooks.PreToolUse[0].hooks.push(THEIR_HOOK);
    settings.hooks.SessionEnd.push({ hooks: [THEIR_HOOK] });
    settings.statusLine.padding = 0;
    box.write(SETTINGS, JSON.stringify({ ...settings, model: 'opus' }, null, 4));
    box.write('.claude.json', JSON.stringify({ ...jsonIn(box, '.claude.json'), numStartups: 3 }));
    await setup(box, ['claude', '--remove']);
    const added = [{ hooks: [THEIR_HOOK] }];
    const hooks = { ...original.hooks, PreToolUse: added, SessionEnd: added };
    const statusLine = { ...original.statusLine, padding: 0 };
    expect(box.read(SETTINGS)).toBe(JSON.stringify({ hooks, statusLine, model: 'opus' }, null, 4));
    expect(box.read('.claude.json')).toBe('{"numStartups":3}');
  });

  test("takes Codex's server out in any spelling, and keeps the tables and comments around it", async ({ box }) => {
    const command = `command = '${launcherIn(box)}'`;
    const cases = [
      [
        `a = 1\n\n[mcp_servers."tiller"]\n# why\n${command} # here\nargs = [\n  "mcp",\n]\n\n[b]\nc = 2\n\n[mcp_servers.tiller.tools.x]\nd = 3\n`,
        'a = 1\n# why\n# here\n\n[b]\nc = 2\n',
      ],
      [`[mcp_servers]\ntiller.${command}\ntiller.args = ["mcp"]\nx.y = 1\n`, '[mcp_servers]\nx.y = 1\n'],
      [`mcp_servers = { x = {}, tiller = { ${command}, args = ["mcp"] } }`, 'mcp_servers = { x = {} }'],
    ] as const;
    for (const [text, rest] of cases) {
      box.write('.codex/config.toml', text);
      await setup(box, ['codex', '--remove']);
      expect(box.read('.codex/config.toml')).toBe(rest);
    }
  });

  test('never pulls what follows into a comment', async ({ box }) => {
    const server = JSON.stringify({ command: launcherIn(box), args: ['mcp'] });
    box.write('.cursor/mcp.json', `{"mcpServers": { // all\n"tiller": ${server}, "b": {}}}`);
    await setup(box, ['cursor', '--remove']);
    expect(box.read('.cursor/mcp.json')).toBe('{"mcpServers": { // all\n "b": {}}}');
  });

  test('keeps a hook of Tiller that the user had written before', async ({ box }) => {
    const hooks = [{ type: 'command', command: `${shellQuote(launcherIn(box))} guard` }];
    const own = JSON.stringify({ hooks: { PreToolUse: [{ hooks }] } });
    box.write(SETTINGS, own);
    await setup(box, ['claude']);
    expect(jsonIn(box, SETTINGS).hooks.PreToolUse).toEqual([{ hooks }]);
    await setup(box, ['claude', '--remove']);
    expect(box.read(SETTINGS)).toBe(own);
  });

  test('works when the config folder is gone, and stops at a later record', async ({ box }) => {
    const own = '{\n  "statusLine": { "type": "command", "command": "mine" }\n}\n';
    box.write(SETTINGS, own);
    await setup(box, ['claude']);
    box.write('config/data/setup/claude.json', '{"format":2}');
    expect(await setupReply(box, ['claude', '--remove'])).toMatchObject({ error: 'format_too_new' });
    rmSync(box.config, { recursive: true });
    await setup(box, ['claude', '--remove']);
    expect(box.read(SETTINGS)).toBe(own);
    expect(existsSync(box.config)).toBe(false);
  });

  test('is refused to an agent', async ({ box }) => {
    await setup(box, ['claude']);
    const before = contents(box);
    const { code, stdout } = await finish(box.spawn(['--json', 'setup', 'claude', '--remove'], { CLAUDECODE: '1' }));
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, error: 'guard_refused' });
    expect(contents(box)).toEqual(before);
  });
});

describe('adding and then removing', () => {
  const launcher = "/it's é/bin/tiller";
  const entriesOf = (client: 'claude' | 'codex') =>
    filesOf(client, launcher, { HOME: '/home/me' }).map(({ entries }) => entries);
  const mark = fc.constantFrom('', '', '\uFEFF');

  function roundTrip(text: string, entries: readonly ConfigEntry[]): string {
    const file = inspectFile(text, entries);
    expect(file.absent).toEqual(entries);
    const added = planAdding(file);
    expect(planAdding(inspectFile(added.text, entries, added.record)).text).toBe(added.text);
    expect(planRemoving(inspectFile(added.text, entries, added.record)).text).toBe(text);
    return added.text ?? '';
  }

  for (const runs of [20, 120])
    test(`gives back any of ${runs} JSON files`, releaseIf(runs > 20), () => {
      const piece = fc.constantFrom(
        ' ',
        '\t',
        '\n',
        '\r\n',
        '\n  ',
        '/* , // */',
        '/* a\nb */',
        '// é, } \n',
        '//\r\n',
      );
      const gap = fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join(''));
      const spaced = (inner: fc.Arbitrary<string>) => fc.tuple(gap, inner, gap).map((parts) => parts.join(''));
      const container = (open: string, close: string, members: fc.Arbitrary<string[]>) =>
        fc
          .tuple(members, fc.boolean(), gap)
          .map(([all, comma, end]) => open + all.join(',') + (comma && all.length > 0 ? ',' : '') + end + close);
      const list = (item: fc.Arbitrary<string>) => container('[', ']', fc.array(spaced(item), { maxLength: 2 }));
      const object = (fields: Record<string, fc.Arbitrary<string>>) => {
        const all = Object.entries(fields).map(([key, value]) => spaced(spaced(value).map((v) => `"${key}":${v}`)));
        return container(
          '{',
          '}',
          fc.tuple(...all).chain((members) => fc.shuffledSubarray(members)),
        );
      };
      const spelling = fc.constantFrom(
        'a',
        ' ',
        "'",
        '\\u0027',
        '\\\\',
        '\\u005C',
        '\\"',
        '\\/',
        '\\n',
        'é',
        '😀',
        '$&',
      );
      const command = fc.array(spelling).map((all) => `"${all.join('')}"`);
      const groups = list(object({ matcher: command, hooks: list(object({ command })) }));
      const root = object({
        model: command,
        mcpServers: object({ other: object({ command }) }),
        hooks: object({ Stop: groups, PostToolUse: groups, Setup: groups }),
        statusLine: spaced(command).map((value) => `{"command":${value}}`),
      });
      const entries = entriesOf('claude').flat();
      check(
        fc.property(
          mark,
          fc.oneof({ weight: 9, arbitrary: spaced(root) }, { weight: 1, arbitrary: gap }),
          (bom, text) => {
            const theirs = parse(text)?.statusLine?.command;
            const chain = theirs === undefined ? '' : ` --then ${shellQuote(theirs)}`;
            const added = parse(roundTrip(bom + text, entries).slice(bom.length));
            expect(added.statusLine.command).toBe(`${shellQuote(launcher)} statusline${chain}`);
          },
        ),
        runs,
      );
    });

  test('gives back any TOML file', () => {
    const servers = fc.constantFrom(
      ...['', 'mcp_servers = {}', 'mcp_servers = { a = { b = 1 } }', 'mcp_servers.a.b = 1', '[mcp_servers]'],
      '[mcp_servers.a]',
    );
    const top = fc.shuffledSubarray(['', '  ', '# é', 'a = 1 # one', 'b = """\n[mcp_servers.tiller]\n"""']);
    const bottom = fc.shuffledSubarray(['', '', '\t', '# end ', '[c]', '[[d]]', '[projects."/x y"]']);
    const ends = fc.array(fc.constantFrom('\n', '\r\n'), { minLength: 1 });
    check(
      fc.property(mark, top, servers, bottom, ends, (bom, above, middle, below, newlines) => {
        const lines = [...above, middle, ...below];
        const text = bom + lines.map((line, at) => (at > 0 ? newlines[at % newlines.length] : '') + line).join('');
        const added = tomlOf(roundTrip(text, entriesOf('codex')[0] ?? []));
        expect(added).toMatchObject(tomlOf(text));
        expect(added).toMatchObject({ mcp_servers: { tiller: { args: ['mcp'] } } });
      }),
    );
  });
});
