import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { missing, needs } from '../support/needs.ts';
import { FIXTURES, Sandbox } from '../support/sandbox.ts';
import { FAKE_KEY, makeShop } from '../support/shop.ts';
import { judge } from './judge.ts';

const EMPTY_FILES = 'src/lib.ts src/a.ts.bak README.md config.json .env.example a.png b.png docs/api.txt dev.log';

const COMMITTED = 'package-lock.json schema.ts guide.md main/app.go lib/a.js lib/a.d.ts types/a.js staged.ts hidden.ts';

const FILES = {
  'src/a.ts': 'changed',
  'dist/schema.ts': '',
  '.env.test': 'DATABASE_URL="postgres://app:app@localhost/shop_test"\n',
  'package.json': JSON.stringify({
    scripts: {
      build: 'rm -rf src/generated && tsc',
      ship: 'npm run build && vercel --prod',
      all: 'run-s build ship',
      loop: 'npm run loop',
      'test:db': 'dropdb scratch',
    },
  }),
  'packages/api/package.json': JSON.stringify({ scripts: { go: 'fly deploy', postversion: 'npm publish' } }),
  Makefile: 'TF = terraform\neverything: clean fresh\nclean:\n\trm -r src\nfresh:\n\t@$(TF) destroy\ntest: fresh\n',
  justfile: 'name := "shop"\nwipe:\n    dropdb {{name}}\n',
  'scripts/start-over.sh': '#!/bin/sh\ncd "$(dirname "$0")/.."\npsql -f scripts/reset.sql\n',
  'scripts/tasks.sh': '#!/bin/sh\ncase $1 in\n  lint) eslint . ;;\n  ship) npm publish ;;\nesac\n',
  'scripts/reset.sql': '-- Start again\nDROP TABLE orders;\n',
};

function cases(): [string, string][] {
  let expected = '';
  return readFileSync(join(FIXTURES, 'guard-cases.txt'), 'utf8')
    .split('\n')
    .flatMap((line): [string, string][] => {
      const heading = /^\[(\w+)\]$/.exec(line)?.[1];
      expected = heading ?? expected;
      return heading || !line || line.startsWith('#') ? [] : [[line, expected]];
    });
}

const box = new Sandbox();
let shop: string;
beforeAll(() => {
  if (missing('git')) return;
  shop = makeShop(box);
  const git = (line: string) => execFileSync('git', line.split(' '), { cwd: shop, env: box.env, stdio: 'pipe' });
  for (const name of COMMITTED.split(' ')) box.write(`shop/${name}`, '');
  git(`add ${COMMITTED}`);
  git('-c user.name=T -c user.email=t@example.com commit -qm More');
  git('branch -M main');
  git('update-index --assume-unchanged hidden.ts');
  for (const name of ['staged.ts', 'hidden.ts']) box.write(`shop/${name}`, 'changed');
  git('add staged.ts');
  for (const name of EMPTY_FILES.split(' ')) box.write(`shop/${name}`, '');
  for (const [name, text] of Object.entries(FILES)) box.write(`shop/${name}`, text);
  execFileSync('tar', ['-cf', 'backup.tar', 'notes.txt'], { cwd: shop });
});
beforeEach((context) => needs(context, 'git'));
afterAll(() => box.dispose());

test.each(cases())('the guard says of %s: %s', async (command, expected) => {
  const { answer, refusal } = await judge(command.replaceAll('⏎', '\n').replaceAll('<KEY>', FAKE_KEY), shop, box);
  expect(answer).toBe(expected);
  expect(JSON.stringify(refusal ?? '')).not.toContain(FAKE_KEY);
});

test.each([
  ['cp .env.example .env', ['.env']],
  ['echo A=2 > .env', ['.env']],
  ['mv README.md src/a.ts', ['src/a.ts']],
  ['tar xf backup.tar', ['notes.txt']],
  ['npx typedoc --out README.md', ['README.md']],
  ['for f in *.png; do mv "$f" pictures; done', ['a.png']],
  ['chmod -R 000 src docs', ['src', 'docs']],
  ['docker run -v "$PWD":/app alpine rm -r /app/src', ['src']],
])('%s gives the paths at stake, for a snapshot to save', async (command, names) => {
  const { risks } = await judge(command, shop, box);
  expect(risks.flatMap(({ paths }) => paths)).toEqual(names.map((name) => join(shop, name)));
});

test.each([
  ['sort config.json > config.json', 'sort config.json > config.json', /empties config.json before reading it/],
  ['for f in *.png; do mv "$f" pictures; done', 'mv "$f" pictures', /there is no folder pictures/],
  ['npm test && npm run ship', 'npm run ship', /deploys to production/],
  ['yarn db:reset', 'yarn db:reset', /to judge by the name "db:reset"/],
])('%s says which part is risky, and why', async (command, what, cost) => {
  expect((await judge(command, shop, box)).risks).toMatchObject([{ what, cost: expect.stringMatching(cost) }]);
});

test('the files of a project that lies in a cache folder are still work', async () => {
  box.write('.cache/checkout/src/a.ts', '');
  expect((await judge('rm -r src', box.path('.cache/checkout'), box)).answer).toBe('destructive');
});
