import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { commandsIn, examplesIn, MANUAL } from '../support/examples/pages.ts';
import { Reader } from '../support/examples/reader.ts';
import { Stage } from '../support/examples/stage.ts';
import { test } from '../support/lab.ts';
import { needs } from '../support/needs.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import { ROOT } from '../support/sandbox.ts';

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8');
const fenced = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\`\n`;

test.beforeEach(({ task, skip }) => needs({ task, skip }, 'chromium', 'git', 'python3', 'zsh'));

for (const page of MANUAL.filter((it) => examplesIn(read(it)).length > 0)) {
  const options = { timeout: 600_000, ...releaseIf(page !== 'docs/getting-started.md') };
  test(`the examples of ${page} run, in their order`, options, async ({ lab }) =>
    new Reader(await Stage.set(lab)).follow(read(page)),
  );
}

test('an example that is wrong fails, whatever its kind', RELEASE, async ({ lab }) => {
  const reader = new Reader(await Stage.set(lab));
  const mistakes: [string, string, RegExp][] = [
    ['sh', 'tiller session status s9 | cat\ntrue', /session_not_found/],
    ['sh', 'npm run bnech', /bnech/],
    ['console', '$ echo one\ntwo', /echo one/],
    ['console', '$ false', /false/],
    ['jsonc', '// os_run\n{ "comand": "true" }', /comand/],
    ['jsonc', '// os_run {"command": "false"}\n{ "exit_code": 0 }', /exit_code/],
    ['jsonc', '// settings.json\n{ "guard": { "fense": true } }', /fense/],
    ['json', '{ "a": }', /"a"/],
    ['js', 'module.exports = (ctx) => ctx.assert({ name: "No", scope: "code", condition: false })', /"failed":1/],
    ['ruby', 'puts 1', /not run/],
  ];
  for (const [language, text, complaint] of mistakes)
    await expect(reader.follow(fenced(language, text)), text).rejects.toThrow(complaint);
});

test('a marked block is left out, and a command may take several lines', () => {
  const loop = 'for a in 1 2; do\n  echo \\\n    "$a"\ndone';
  const page = `<!-- not run: needs a phone -->\n${fenced('sh', 'a')}${fenced('', 'b')}${fenced('sh', `# c\n${loop}\nd`)}`;
  expect(examplesIn(page).map(({ text }) => commandsIn(text))).toEqual([[loop, 'd']]);
});
