import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { findKeys, holdsKey, maskKeys } from '../../src/core/redaction/index.ts';
import { findRisks } from '../../src/guard/confirmation.ts';
import { findRefusal } from '../../src/guard/fence.ts';
import { type GuardSettings, guardSettings } from '../../src/guard/settings.ts';
import { analyse, analyseTyped } from '../../src/guard/shell/analyse.ts';
import { ShellScope } from '../../src/guard/shell/scope.ts';
import { fuzzingOf } from '../fuzz/settings.ts';
import { missing, needs } from '../support/needs.ts';
import { check } from '../support/property.ts';
import { ROOT, Sandbox } from '../support/sandbox.ts';
import { FAKE_KEY, makeShop } from '../support/shop.ts';

const SHARED_CASES = join(ROOT, '../shared/cases/guard.jsonl');

describe('the guard', () => {
  const box = new Sandbox();
  let shop: string;
  beforeAll(() => {
    if (!missing('git')) shop = makeShop(box);
  });
  beforeEach((context) => needs(context, 'git'));
  afterAll(() => box.dispose());

  async function judge(command: string, settings: Partial<GuardSettings> = {}) {
    const rules = guardSettings.schema.parse(settings);
    const fence = { project: shop, configFolder: box.config, env: box.env, rules };
    const effects = analyse(command.replaceAll('<KEY>', FAKE_KEY), new ShellScope(shop, box.env));
    const refusal = await findRefusal(effects, fence);
    return { refusal, answer: (refusal ?? (await findRisks(effects, fence))[0])?.kind ?? 'ok' };
  }

  test.each(['credentials.json', 'prod.env', 'release.keystore', 'dev.db-wal', 'uploads/photo.png', 'plan.md'])(
    'asks before %s is deleted, though git ignores it',
    async (name) => {
      appendFileSync(join(shop, '.git/info/exclude'), `/${name}\n`);
      box.write(`shop/${name}`, '');
      expect((await judge(`rm ${name}`)).answer).toBe('destructive');
    },
  );

  test('agrees with each of the shared cases', async ({ skip }) => {
    skip(!existsSync(SHARED_CASES), 'needs the folder ../shared');
    const cases = readFileSync(SHARED_CASES, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const answered = [];
    for (const { command } of cases)
      answered.push({ command, expect: (await judge(command, { neverDelete: true })).refusal?.kind ?? 'allow' });
    expect(answered).toEqual(cases);
  });

  test.each([
    ['rm -rf dist', { neverDelete: true }, 'delete'],
    ['git stash clear', { neverDelete: true }, 'delete'],
    ['rm "$unknown"', { neverDelete: true, fence: false }, 'delete'],
    ['rm -rf /tmp/scratch', { neverDelete: true }, 'ok'],
    ['mv notes.txt old.txt', { neverDelete: true }, 'ok'],
    ['touch ~/x', { fence: false }, 'ok'],
    ['rm "$unknown"', { fence: false }, 'destructive'],
    ['touch "$TILLER_CONFIG/settings.json"', { fence: false }, 'outside'],
    ['touch ~/other/x link/y', { allow: ['~/other'] }, 'ok'],
    ['touch ~/other-too/x', { allow: ['~/other'] }, 'outside'],
    ['echo <KEY> > a', { keys: false }, 'ok'],
  ])('says of %s with %j: %s', async (command, settings, expected) => {
    expect((await judge(command, settings)).answer).toBe(expected);
  });

  test.each([
    [{ program: 'zsh' }, 'rm -r src', 'delete'],
    [{ program: 'ssh' }, 'rm -r /srv', 'risk'],
    [{ program: 'psql' }, 'drop table t;', 'risk'],
    [{ program: 'python3' }, "shutil.rmtree('src')", 'delete'],
    [{ program: 'python3' }, 'kill = 1', undefined],
    [{ program: 'cat' }, 'rm -r src', undefined],
    [{ program: 'vim', fullScreen: true }, 'rm -r src', undefined],
  ])('reads what is typed into %j by that program: %s', (receiver, line, type) => {
    expect(analyseTyped(line, receiver, new ShellScope(shop, box.env))[0]?.type).toBe(type);
  });

  test('finds a deletion through any nesting of wrappers, and none in quoted prose', () => {
    const quote = (code: string) => `'${code.replaceAll("'", "'\\''")}'`;
    const wrappers: ((code: string) => string)[] = [
      (code) => `sudo sh -c ${quote(code)}`,
      (code) => `env A=1 timeout 5 bash -lc ${quote(code)}`,
      (code) => `eval ${quote(code)}`,
      (code) => `echo "$( ${code} )"`,
      (code) => `true && { ${code}; } | cat`,
      (code) => `for x in 1; do ${code}; done`,
      (code) => `if ( ${code} ); then :; fi`,
      (code) => `echo a | xargs sh -c ${quote(code)}`,
    ];
    const deletes = (code: string) =>
      analyse(code, new ShellScope(shop, box.env)).filter(({ type }) => type === 'delete');
    check(
      fc.property(fc.array(fc.constantFrom(...wrappers), { maxLength: 4 }), (chosen) => {
        const code = chosen.reduce((inner, wrap) => wrap(inner), 'rm -r src');
        expect(deletes(code)).toMatchObject([{ path: `${shop}/src` }]);
        expect(deletes(`git commit -m ${quote(code)}`)).toEqual([]);
      }),
    );
  });

  test('gives an answer for any text, and counts what is too deep to read as a risk', async () => {
    const token = fc.constantFrom(
      ...'\'"`\\$(){}[]<>|&;#*~= \n',
      'rm ',
      'cd ',
      'for ',
      'do ',
      'if ',
      '<<E',
      'xargs ',
      'find ',
      '-c ',
      'sh ',
      'a',
    );
    for (const tokens of fc.sample(fc.array(token, { maxLength: 30, size: 'max' }), fuzzingOf(2000))) {
      expect(() => analyse(tokens.join(''), new ShellScope(shop, box.env)), tokens.join('')).not.toThrow();
    }
    expect((await judge(`${'eval '.repeat(100)}true`)).answer).toBe('destructive');
    expect(
      (await judge(`a() { ${'b; '.repeat(200)} }; b() { ${'c; '.repeat(200)} }; c() { ${'d; '.repeat(200)} }; a`))
        .answer,
    ).toBe('destructive');
  });
});

describe('a key', () => {
  const random = 'aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1A2b3C4';
  const join = (...parts: string[]) => parts.join('');

  test.each([
    FAKE_KEY,
    join('ghp', '_', random),
    join('AKIA', 'A1B2C3D4E5F6G7H8'),
    join('xoxb', '-1234567890-', random),
    join('-----BEGIN ', 'PRIVATE KEY-----\n', random),
    join('-----BEGIN ', 'PRIVATE KEY-----\\r\\n', random),
    join('-----BEGIN ', 'PRIVATE KEY-----\\n" +\n  "', random, random),
    join('-----BEGIN RSA ', 'PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n', random, random),
    join('SECRET_KEY_', 'BASE=', random),
    join('eyJ', random, '.eyJ', random, '.', random),
    `API_KEY=${random}`,
    `curl -H 'Authorization: Bearer ${random}'`,
    `postgres://app:${random}@db/shop`,
  ])('is found and masked in %#', (text) => {
    expect(holdsKey(`before\\n${text} after`)).toBe(true);
    for (const key of findKeys(text)) expect(maskKeys(`say ${text}`)).not.toContain(key.slice(-12));
  });

  test.each([
    'git show 3f1ef7c2860523314e2c1b07d95f1db5235f66b1',
    'git switch task-management-dashboard-refactoring',
    'pip show sk-learn-model-training-pipeline',
    'export GITHUB_TOKEN=$(gh auth token)',
    'API_KEY=replace_me_with_your_real_key',
    'const token = getAccessTokenFromTheKeychain2()',
    'token=123e4567-e89b-12d3-a456-426614174000',
    'postgres://postgres:postgres@localhost/shop',
    `"integrity": "sha512-${random}=="`,
  ])('is not seen in %s', (text) => {
    expect(findKeys(text)).toEqual([]);
  });
});
