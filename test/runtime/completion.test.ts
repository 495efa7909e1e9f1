import { mkdirSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { commandsByName, operationOf } from '../../src/apps/commands/table.ts';
import { completeLine } from '../../src/cli/completion/commands.ts';
import { CompletionData } from '../../src/cli/completion/data.ts';
import { type Catalogue, readCatalogue } from '../../src/command/catalogue.ts';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { needs } from '../support/needs.ts';
import { Person } from '../support/person.ts';
import { releaseIf } from '../support/release.ts';
import { DIST, type Sandbox, test } from '../support/sandbox.ts';

const catalogue = readCatalogue(DIST, 'commands');

/** How each shell starts with no dotfile, and the line that the docs give for it. */
const SHELLS = {
  bash: { start: ['bash', '--norc', '--noprofile'], load: 'eval "$(tiller completion bash)"' },
  zsh: { start: ['zsh', '-f'], load: 'eval "$(tiller completion zsh)"' },
  fish: { start: ['fish', '--no-config'], load: 'tiller completion fish | source' },
};

type Shell = keyof typeof SHELLS;

/** A real shell, whose `tiller` is the real one for completion and otherwise prints the words that it was given. */
async function openShell(box: Sandbox, shell: Shell, load: string = SHELLS[shell].load) {
  const real = box.tiller.map(shellQuote).join(' ');
  const script = `case $1 in __complete | completion) exec ${real} "$@" ;; esac\nprintf '<%s>' "$@" end; echo`;
  box.write('my bin/tiller', `#!/bin/sh\n${script}\n`, 0o755);
  const env = { PATH: `${box.path('my bin')}:${box.env.PATH}`, TERM: 'xterm-256color', LANG: 'C.UTF-8' };
  const person = new Person(box, SHELLS[shell].start, env, { cols: 160, rows: 50 });
  let turn = 0;
  const clear = async (first = '') => {
    person.type(`${first}clear; printf 'ready %s\\n' ${++turn}\r`);
    await person.sees(new RegExp(`^ready ${turn}\\n.`));
  };
  await person.sees(/\S/);
  await clear(`${load}; `);
  return {
    person,
    /** The words that the program gets when these keys are pressed, and then Enter. */
    async words(keys: string): Promise<string[]> {
      person.type(`${keys}\r`);
      await person.sees(/<end>$/m);
      const words = /^<(.*)><end>$/m.exec(person.screen)?.[1]?.split('><') ?? [];
      await clear();
      return words;
    },
  };
}

function testTabIn(shell: Shell) {
  test.beforeEach(({ task, skip }) => needs({ task, skip }, shell));

  test('completes commands, flags, values, app commands and actions, and starts no runtime', async ({ box }) => {
    const { words } = await openShell(box, shell);
    const cases = {
      'sess\tre\ts1 --form\tscr\t': 'session read s1 --format screen',
      'session read s1 --format=scr\t--no-such': 'session read s1 --format=screen --no-such',
      'session send s1 --no-e\t': 'session send s1 --no-enter',
      '--json setu\tcod\t--dr\t': '--json setup codex --dry-run',
      'goal start x --crit\ty --auto\tauto\t': 'goal start x --criterion y --autonomy autonomous',
      'app web-ope\t--head\tfa\t': 'app web-open --headless false',
      'app evid\t--operation ver\t--mani\t': 'app evidence --operation verify --manifest-sha256',
      'do block.zo\t--bl\t2': 'do block.zoom --block 2',
      'do dock.s\tbot\t': 'do dock.set:bottom',
      'edit key\t': 'edit keys.json',
      'run npm --kee\t': 'run npm --kee',
      'session close s\t': 'session close s',
    };
    for (const [keys, line] of Object.entries(cases))
      expect.soft((await words(`tiller ${keys}`)).join(' '), keys).toBe(line);
    expect(box.runtimePid).toBeUndefined();
  });

  test('completes paths, whose names stay text', async ({ box }) => {
    const awkward = `odd $(touch ran) 'a' "b" \`c\` *;!é\\:=.zip`;
    for (const file of ['work shop/cart.js', 'work.txt', awkward]) box.write(file, '');
    const { words } = await openShell(box, shell);
    const path = async (keys: string) => (await words(`tiller ${keys}`)).at(-1)?.replace(/\/$/, '');
    expect.soft(await path('open wor\t')).toBe('work shop');
    expect.soft(await path('session new --cwd=wor\t')).toBe('--cwd=work shop');
    expect.soft(await path('app evidence --output-dir wor\t')).toBe('work shop');
    expect.soft(await path('restore work\\ \tc\t')).toBe('work shop/cart.js');
    expect.soft(await path("restore 'work shop/c\t")).toBe('work shop/cart.js');
    expect.soft(await path('restore ~/work.\t')).toBe(box.path('work.txt'));
    expect.soft(await path('do file.op\twork\\ \tc\t')).toBe('file.open:work shop/cart.js');
    expect.soft(await path('restore od\t')).toBe(awkward);
    expect.soft(await path('restore "od\t')).toBe(awkward);
    // Zsh lists paths itself, and does these two no better for any other program.
    if (shell !== 'zsh') {
      expect.soft(await path("restore 'od\t")).toBe(awkward);
      expect.soft(await path('restore "$HOME/work.\t')).toBe(box.path('work.txt'));
    }
    expect(() => box.read('ran')).toThrow();
  });

  test('completes the live sessions of the config folder that the line names', async ({ box }) => {
    const awkward = "my: $(touch ran) 'db'";
    for (const name of ['web', 'worker', awkward])
      expect(await box.json('session', 'new', '--name', name)).toMatchObject({ ok: true });
    await box.cli('session', 'close', 'worker');
    const { words } = await openShell(box, shell);
    expect.soft(await words('tiller session attach w\t')).toEqual(['session', 'attach', 'web']);
    expect.soft((await words('tiller session exec --session-id m\t')).at(-1)).toBe(awkward);
    expect.soft((await words('tiller --config elsewhere session attach w\t')).at(-1)).toBe('w');
    expect.soft((await words('FOO=1 tiller --config ~/config session attach w\t')).at(-1)).toBe('web');
    expect(() => box.read('ran')).toThrow();
  });

  test('lists the choices', async ({ box }) => {
    const { person } = await openShell(box, shell);
    person.type(`tiller runtime st\t${shell === 'bash' ? '\t' : ''}`);
    await person.sees(shell === 'bash' ? /start +status +stop/ : /start .*Start the runtime/);
  });

  test('works from a saved file, with no tiller on PATH', async ({ box }) => {
    mkdirSync(box.path('saved'));
    box.write(`saved/${shell === 'zsh' ? '_tiller' : `tiller.${shell}`}`, (await box.cli('completion', shell)).stdout);
    const load = {
      bash: 'source saved/tiller.bash; PATH=${PATH#*:}',
      zsh: 'fpath+=(~/saved); autoload -Uz compinit; compinit -u; shift path',
      fish: 'source saved/tiller.fish; set -e PATH[1]',
    };
    const { words } = await openShell(box, shell, load[shell]);
    expect(await words('my\\ bin/tiller sess\tatt\t')).toEqual(['session', 'attach']);
  });
}

for (const shell of ['bash', 'zsh', 'fish'] as const)
  describe(`Tab in ${shell}`, releaseIf(shell !== 'bash'), () => testTabIn(shell));

const offered = (box: Sandbox, table: Catalogue, ...words: string[]) => {
  const known = new CompletionData(DIST, table, new ConfigFolder(box.config));
  const { candidates = [], paths } = completeLine(words.slice(0, -1), words.at(-1) ?? '', known);
  return paths ?? candidates.map(({ text }) => text);
};

test('a new row of the table completes with no other work', ({ box }) => {
  const properties = { size: { type: 'string', enum: ['s', 'm'] }, out_dir: { type: 'string' } };
  const table: Catalogue = [
    ...catalogue,
    {
      name: 'kiln.fire',
      summary: 'Fire it.',
      policy: { writes: ['out_dir'] },
      input: { type: 'object', properties, additionalProperties: false },
      cli: { positionals: ['size'], examples: [] },
    },
  ];
  expect(offered(box, table, '')).toContain('kiln');
  expect(offered(box, table, 'kiln', '')).toEqual(['fire']);
  expect(offered(box, table, 'kiln', 'fire', '')).toEqual(['s', 'm']);
  expect(offered(box, table, 'kiln', 'fire', '-')).toContain('--out-dir');
  expect(offered(box, table, 'kiln', 'fire', '--out-dir', '')).toBe('folders');
});

test('every app command is offered, with all its flags and operations', ({ box }) => {
  expect(offered(box, catalogue, 'app', '')).toEqual([...commandsByName.keys()]);
  for (const [command, operations] of commandsByName) {
    const names = operations.flatMap(({ input }) => Object.keys(input.shape));
    const kebab = names.map((name) => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`);
    expect(offered(box, catalogue, 'app', command, '--'), command).toEqual(expect.arrayContaining(kebab));
    if (operations[0].group)
      expect(offered(box, catalogue, 'app', command, '--operation', ''), command).toEqual(operations.map(operationOf));
  }
  expect(offered(box, catalogue, 'app', 'evidence', '--operation', 'verify', '--')).not.toContain('--output-dir');
});

test('another shell is refused by name', async ({ box }) => {
  expect(await box.cli('completion', 'bsh')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('bash'),
  });
});
