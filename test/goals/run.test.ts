import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { MAX_WAIT_MS } from '../../src/core/deadline.ts';
import { identify } from '../../src/process/identity.ts';
import { Project } from '../support/project.ts';
import { RELEASE } from '../support/release.ts';
import { finish, type Sandbox, test } from '../support/sandbox.ts';
import { test as windowTest } from '../support/window.ts';
import { ADDS_UP, FIXED, gateIn, makeCart } from './cart.ts';

const CHECK = 'node total.test.js';
const FIX = `echo '${FIXED}' > total.js`;
const NO_TEST = `echo '' > total.test.js`;

/** Makes `scripted` an agent that does these things, one in each turn. It keeps its prompts in ~/prompt-N. */
function scriptAgent(box: Sandbox, ...turns: string[]): void {
  const cases = turns.map((turn, index) => `${index + 1}) ${turn};;`).join('\n');
  box.write('turns', '');
  box.write(
    'agent.sh',
    `echo "$1 $TILLER_CONVERSATION" >> ~/turns; turn=$(grep -c '' ~/turns); cat > ~/prompt-$turn\ncase $turn in\n${cases}\nesac`,
  );
  const scripted = { headless: 'sh ~/agent.sh first', headlessResume: 'sh ~/agent.sh again' };
  box.write(
    'config/agents.json',
    JSON.stringify({ scripted, claude: null, codex: null, gemini: null, opencode: null }),
  );
}

const wordsFor = (flags: string[], objective = 'Fix the total') => [
  ...['goal', 'run', objective],
  ...(flags.includes('--check') ? flags : ['--check', CHECK, ...flags]),
];

const run = (box: Sandbox, ...flags: string[]) => box.runWith(wordsFor(flags), {}, box.path('cart'));

async function outcome(box: Sandbox, ...flags: string[]) {
  const { code, stdout } = await run(box, ...flags, '--json');
  return { code, ...JSON.parse(stdout) };
}

const turnsTaken = (box: Sandbox) => box.read('turns').split('\n').filter(Boolean);

test('an agent is sent back with what fails and what it altered, until the goal is verified', async ({ box }) => {
  const cwd = makeCart(box);
  const weaken = `tiller goal update $TILLER_GOAL --amend '{"criterion":0,"check":{"command":"test -f total.js"}}' --reason Slow`;
  scriptAgent(
    box,
    `printf %s "$TILLER_PROMPT" > ~/variable; ${weaken}; echo 'All done.'`,
    NO_TEST,
    `git checkout -q .; ${FIX}`,
  );
  const objective = `-p "$(touch ~/ran)" \`touch ~/ran\` it's\n\x1b]0;title\x07 $HOME`;
  const { code, stdout, stderr } = await box.runWith(['goal', 'run', '--check', CHECK, '--', objective], {}, cwd);

  expect(stderr).toMatch(
    /Round 1.*│ .*criterion_protected.*│ All done\..*Round 3.*g1 is verified, after 3 rounds\.\n$/s,
  );
  expect([code, stdout]).toEqual([0, (await box.run('goal', 'report', 'g1')).stdout]);
  expect([box.read('prompt-1'), existsSync(box.path('ran'))]).toEqual([expect.stringContaining(objective), false]);
  expect(box.read('variable')).toBe(box.read('prompt-1'));
  expect(box.read('prompt-2')).toMatch(/exited with 1.*adds up/s);
  expect(box.read('prompt-3')).toMatch(/has been altered:\n- total\.test\.js/);
  const [, conversation] = turnsTaken(box)[0]?.split(' ') ?? [];
  expect(turnsTaken(box)).toEqual(['first', 'again', 'again'].map((line) => `${line} ${conversation}`));
  expect([(await box.json('session', 'list')).sessions, readdirSync(box.path('config/data/runs'))]).toEqual([[], []]);
});

test('only verified exits with 0', async ({ box }) => {
  makeCart(box);
  const complete = 'tiller goal update $TILLER_GOAL --status completed';
  const endOf = async (turns: string[], ...flags: string[]) => {
    box.write('cart/total.js', FIXED.replace('+', '-'));
    box.write('cart/total.test.js', ADDS_UP);
    scriptAgent(box, ...turns);
    const { code, status, proof, reason, rounds } = await outcome(box, ...flags);
    return [code, status, reason ?? proof, rounds];
  };
  expect(await endOf([`${NO_TEST}; ${complete} --reason 'It was wrong'`])).toEqual([1, 'completed', 'altered', 1]);
  expect(await endOf([`${FIX}; ${complete}; git checkout -q .`])).toEqual([1, 'completed', 'refuted', 1]);
  expect(await endOf(['tiller goal update $TILLER_GOAL --status blocked --reason No'])).toEqual([
    1,
    'blocked',
    'No',
    1,
  ]);
  const quick = ['--check', 'grep -q + total.js'];
  expect(await endOf([], ...quick)).toEqual([1, 'blocked', '3 returns brought no progress', 4]);
  expect(await endOf(['touch a', 'touch b'], ...quick, '--max-rounds', '2')).toEqual([1, 'blocked', 'max_rounds', 2]);
  expect((await endOf(['sleep 600'], ...quick, '--timeout-seconds', '1')).slice(0, 3)).toEqual([
    1,
    'blocked',
    'timeout',
  ]);
  // A check that passes from the start doesn't excuse the work.
  expect(await endOf([':', 'touch feature'], '--check', 'grep -q "a, b" total.js')).toEqual([
    0,
    'completed',
    'verified',
    2,
  ]);
  expect(box.read('prompt-2')).toContain('No file has changed');
});

test('what can never work is refused before a turn, and a crash is not tried again', async ({ box }) => {
  makeCart(box);
  box.write('config/agents.json', JSON.stringify({ absent: { command: 'no-such-agent --go' } }));
  const refusal = (error: string, message: RegExp) => ({ code: 1, error, message: expect.stringMatching(message) });
  expect(await outcome(box, '--agent', 'absent')).toMatchObject(refusal('program_not_found', /no-such-agent is not/));
  expect(await outcome(box, '--agent', 'absnet')).toMatchObject(refusal('invalid_argument', /absent/));

  scriptAgent(box, 'echo "Please log in" >&2; exit 3');
  expect(await outcome(box, '--check', 'true')).toMatchObject({ code: 1, error: 'check_cannot_fail' });
  expect(await outcome(box, '--check', 'no-such-runner')).toMatchObject(refusal('check_cannot_start', /not found/));
  expect(await box.json('goal', 'run', 'Fix it')).toMatchObject({ message: expect.stringContaining('--check') });
  expect(turnsTaken(box)).toEqual([]);
  expect(await outcome(box)).toMatchObject({
    ...refusal('agent_failed', /exit code 3.*Please log in\nIf it isn't logged in/s),
    status: 'failed',
  });
  expect(turnsTaken(box)).toHaveLength(1);

  const asAgent = await box.runWith(
    wordsFor(['--check', 'echo x > ~/.bashrc && test -f y']),
    { CLAUDECODE: '1' },
    box.path('cart'),
  );
  expect(asAgent).toMatchObject({ code: 1, stderr: expect.stringContaining('guard_refused') });
});

for (const [signal, code] of [
  ['SIGINT', 130],
  ['SIGKILL', null],
] as const) {
  test(`${signal} stops the agent with all its processes, and keeps its work`, async ({ box }) => {
    const cwd = makeCart(box);
    const gate = gateIn(box);
    const daemon = `node -p 'const c = child_process.spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); c.unref(); String(c.pid)'`;
    const inSession = `tiller session exec 'sleep 600 & echo $! > job'; cat job >> ~/pids`;
    scriptAgent(
      box,
      `${FIX}; trap '' INT TERM HUP; echo $$ >> ~/pids; ${daemon} >> ~/pids; ${inSession}; ${gate.wait}`,
    );
    const child = box.spawn(wordsFor([]), {}, cwd);
    const exited = finish(child);
    await expect.poll(gate.isReached).toBe(true);
    const pids = box.read('pids').trim().split('\n').map(Number);
    expect(pids.filter((pid) => identify(pid))).toHaveLength(3);
    child.kill(signal);

    expect(await exited).toMatchObject({ code });
    await expect.poll(() => pids.filter((pid) => identify(pid))).toEqual([]);
    expect(await box.json('goal', 'status', 'g1')).toMatchObject({ status: 'cancelled', reason: 'interrupted' });
    expect(box.read('cart/total.js')).toBe(`${FIXED}\n`);
  });
}

test('a run ends with a command line whose reader has gone', async ({ box }) => {
  const cwd = makeCart(box);
  const gate = gateIn(box);
  scriptAgent(box, `${gate.wait}; echo Unread; sleep 600`);
  const child = box.spawn(wordsFor([]), {}, cwd);
  await expect.poll(gate.isReached).toBe(true);
  child.stderr?.destroy();
  gate.open();
  await expect.poll(() => box.json('goal', 'status', 'g1')).toMatchObject({ status: 'cancelled' });
});

test('a run lasts longer than any one request may', { ...RELEASE, timeout: 240_000 }, async ({ box }) => {
  makeCart(box);
  scriptAgent(box, `sleep ${(2 * MAX_WAIT_MS) / 1000}; ${FIX}`);
  expect(await outcome(box)).toMatchObject({ code: 0, verified: true, rounds: 1 });
});

test('with --copy the result waits on a branch, and the project stays as it is', async ({ box }) => {
  const cwd = makeCart(box, { '.gitignore': 'node_modules\n' });
  const project = new Project(box, 'cart');
  const shell = (line: string) => execFileSync('sh', ['-c', line], { cwd, env: box.env, encoding: 'utf8' });
  project.write('node_modules/helper/index.js', '');
  project.write('total.test.js', `require('helper');\n${ADDS_UP}`);
  scriptAgent(box, FIX);
  const { copy, ...result } = await outcome(box, '--copy');
  expect(result).toMatchObject({ code: 0, verified: true });
  expect(project.git('status', '--porcelain')).toBe(' M total.test.js\n');
  expect(project.git('log', '--format=%s', `HEAD..${copy.branch}`)).toMatch(/^Fix the total\nChanges that were not/);
  expect(shell(copy.review).match(/^\+\+\+ .*/gm)).toEqual(['+++ b/total.js']);
  project.git('config', 'color.ui', 'always');
  shell(copy.take);
  expect(project.read('total.js')).toBe(`${FIXED}\n`);

  project.commit({});
  box.settings({ copies: { setup: 'cp -R "$TILLER_ROOT/node_modules" . && touch ~/set-up' } });
  scriptAgent(box, 'echo Notes > notes.md');
  const { stderr } = await run(box, '--copy');
  expect([stderr, existsSync(box.path('set-up'))]).toEqual([
    expect.stringMatching(/git merge tiller\/fix-the-total-2\n$/),
    true,
  ]);

  box.settings({ copies: { setup: 'echo No network >&2; false' } });
  expect(await outcome(box, '--copy')).toMatchObject({ code: 1, error: 'copy_setup_failed' });
  expect(project.git('branch', '--list', 'tiller/fix-the-total-3')).toBe('');
});

windowTest('the window shows the agent at work', async ({ box, win }) => {
  makeCart(box);
  const gate = gateIn(box);
  scriptAgent(box, `echo Reading the cart; ${gate.wait}; ${FIX}`);
  const running = finish(box.spawn(wordsFor([]), {}, box.path('cart')));
  await expect.poll(gate.isReached).toBe(true);
  const screens = async () => Promise.all((await win.blocks()).map(({ id }) => win.run('read', '--block', String(id))));
  await expect.poll(screens).toContainEqual(expect.stringContaining('Reading the cart'));
  gate.open();
  expect(await running).toMatchObject({ code: 0 });
});
