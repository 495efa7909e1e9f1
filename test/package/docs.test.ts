import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { defaultedIds } from '../../src/apps/commands/default-target.ts';
import { capabilities } from '../../src/apps/commands/discovery.ts';
import type { AppCommand } from '../../src/apps/commands/table.ts';
import { readRunRequest } from '../../src/apps/envelope/respond.ts';
import { requestOf } from '../../src/cli/app.ts';
import { TOPICS } from '../../src/cli/topics.ts';
import { readCatalogue } from '../../src/command/catalogue.ts';
import { CommandLine } from '../../src/command/command-line.ts';
import { ERROR_CODES } from '../../src/core/error-codes.ts';
import { pick } from '../../src/core/json.ts';
import { settingsSections } from '../../src/runtime/settings.ts';
import { describeSettings } from '../../src/window/settings/describe.ts';
import { MANUAL } from '../support/examples/pages.ts';
import { appReference, errorReference, reference } from '../support/reference.ts';
import { DIST, ROOT, test as sandboxTest } from '../support/sandbox.ts';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const catalogue = readCatalogue(DIST, 'commands');
const pages = [...MANUAL, 'examples/shop/README.md', 'skills/tiller/SKILL.md', 'skills/tiller-apps/SKILL.md'];

test('the reference is what the command table gives (`npm run docs` rewrites it)', async () => {
  const settings = describeSettings(settingsSections).map(([key, schema]) => [key, { ...schema, maximum: undefined }]);
  await expect(reference(catalogue, Object.fromEntries(settings))).toMatchFileSnapshot(join(ROOT, 'docs/reference.md'));
  await expect(appReference()).toMatchFileSnapshot(join(ROOT, 'docs/app-reference.md'));
  await expect(errorReference()).toMatchFileSnapshot(join(ROOT, 'docs/errors.md'));
});

/** An example may leave its ids to the current target. */
const withIds = async (command: AppCommand, args: object) => {
  const ids = {
    sessionId: 'ID',
    operationId: 'ID',
    target: { platform: 'web', sessionId: 'ID', runtimeEpoch: 'EPOCH' },
  };
  return {
    ...pick(
      ids,
      defaultedIds(command).filter((id) => id in command.input.shape),
    ),
    ...args,
  };
};

function checkLine(words: string[]): unknown {
  const line = new CommandLine(catalogue, () => readCatalogue(DIST, 'apps'));
  if (words[0] === 'help') return Object.hasOwn(TOPICS, words[1] ?? '') || line.parse(words);
  const { parent, entry, options, args } = line.parse(words);
  if (!parent) return entry ?? options.help;
  const command = entry?.name.replace('app.', '');
  return options.help ? capabilities({ command, ...args }).ok : readRunRequest(requestOf(line), withIds);
}

sandboxTest('every example in the docs and the help is a valid command line', async ({ box }) => {
  const examples = pages.flatMap((page) => read(page).match(/^tiller .*/gm) ?? []);
  expect(examples.length).toBeGreaterThan(20);
  for (const example of examples) {
    const script = `tiller() { printf '%s\\0' "$@"; }; ${example}`;
    // An example may redirect its output to a file.
    const options = { cwd: box.home, env: box.env, encoding: 'utf8' } as const;
    const words = execFileSync('/bin/sh', ['-c', script], options).split('\0').slice(0, -1);
    expect(await checkLine(words), example).toBeTruthy();
  }
});

const anchorsOf = (file: string) =>
  (readFileSync(file, 'utf8').match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link in the docs leads to a file, and to a heading that it has', () => {
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, target, anchor]) => {
      const file = target ? join(ROOT, dirname(page), target) : join(ROOT, page);
      return existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

const errorCodes = Object.values(ERROR_CODES).flatMap((group) => Object.keys(group));

/** Every word of the source, apart from the table of error codes. */
const sourceWords = new Set(
  readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.\w+$/.test(file) && file !== 'core/error-codes.ts')
    .flatMap((file) => read(`src/${file}`).match(/\w+/g) ?? []),
);

test('every error code that a page names is in the table', () => {
  // Where a page says that a word is an error: in a table of errors, in a reply, or after "fails with" and the like.
  const introduced = /(?:(?:fails?|failed|refus\w+)\s+with\s+`|"?error"?: ?"|\(`(?=\w+_\w+`\) \|))(\w+)[`"]/g;
  const tables = /(?<=^\| `error` .*\n)(?:\|.*\n)+/gm;
  const named = pages.flatMap((page) => [
    ...[...read(page).matchAll(introduced)].map(([, code = '']) => code),
    ...(read(page).match(tables) ?? []).flatMap((rows) => rows.match(/(?<=^\|[^|\n]*`)\w+(?=`)/gm) ?? []),
  ]);
  expect(named.length).toBeGreaterThan(errorCodes.length + 30);
  expect(named.filter((code) => !errorCodes.includes(code))).toEqual([]);
});

test('every snake_case name in a page, such as an error code in passing, is one that the source has', () => {
  const tools = catalogue.map(({ tool }) => tool?.name);
  const foreign = [
    'write_stdin',
    'path_helper',
    'client_secret',
    'access_token',
    'id_rsa',
    'never_delete',
    'shell_environment_policy',
    'browser_fill_form',
    'browser_find',
    'browser_run_code_unsafe',
    'fill_form',
  ];
  const unknown = pages.flatMap((page) =>
    (read(page).match(/(?<=`)[a-z]+(?:_[a-z]+)+(?=`)/g) ?? [])
      .filter((name) => !sourceWords.has(name) && ![...errorCodes, ...tools, ...foreign].includes(name))
      .map((name) => `${page}: ${name}`),
  );
  expect(unknown).toEqual([]);
});

test('each error code is in one group, and is explained in a sentence', () => {
  expect(errorCodes).toEqual([...new Set(errorCodes)]);
  const meanings = Object.values(ERROR_CODES).flatMap((group) => Object.values<string>(group));
  expect(meanings.filter((meaning) => !/^(\S+ ){3,}\S+\.$/.test(meaning))).toEqual([]);
});

test('lock files name no registry', () => {
  const locks = ['.', 'bench', 'test/clients'].map((folder) => read(`${folder}/package-lock.json`));
  expect(locks.join('')).not.toContain('"resolved"');
});
