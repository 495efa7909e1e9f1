import { symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { needs } from '../support/needs.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { test } from '../support/web.ts';

function linked(box: Sandbox, name: string, source: string): string {
  box.write('tools/beside.cjs', 'exports.word = "found"');
  box.write('tools/node_modules/dependency/index.js', 'exports.more = " too"');
  box.write('tools/beside.py', 'word = "found too"');
  symlinkSync(box.write(`tools/${name}`, source), box.path(name));
  return name;
}

test.for([
  ['main.js', 'javascript', "module.exports = () => require('./beside.cjs').word + require('dependency').more"],
  [
    'main.mjs',
    'javascript',
    "import { word } from './beside.cjs'; export const main = async () => word + (await import('dependency')).more",
  ],
  ['main.py', 'python', 'import beside\ndef main(ctx):\n    return beside.word'],
])(
  'a linked %s imports what is beside its target, as a Script and as an extractor',
  async (row, { bridge, box, task, skip }) => {
    const [name = '', language, source = ''] = row;
    if (language === 'python') needs({ task, skip }, 'python3');
    const sourcePath = linked(box, name, source);
    expect((await bridge.script('', { source: undefined, language, sourcePath })).result).toBe('found too');
    const extract = { mode: 'script', language, sourcePath, timeoutMs: 10_000 };
    expect((await bridge.envelope('web-sessions', {}, { extract })).value).toBe('found too');
  },
);

test('so does a linked agent module', async ({ bridge, box, site }) => {
  const decide = `exports.decide = () => ({ decisionId: require('./beside.cjs').word, basedOnRevision: 1, agentDecision: 'complete' })`;
  const page = await bridge.open(site.page('<p>Done</p>'));
  const intent = await page.intent({ mode: 'autonomous', agentModule: linked(box, 'agent.js', decide) });
  expect(intent.last).toMatchObject({ status: 'completed', lastDecisionId: 'found' });
});
