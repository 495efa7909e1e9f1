// @module-tag release

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HookPayload } from '../../src/agents/hooks/payload.ts';
import { keyEvents } from '../../src/browser/keys.ts';
import { readCatalogue } from '../../src/command/catalogue.ts';
import { CommandLine } from '../../src/command/command-line.ts';
import { flagOf } from '../../src/command/flag-values.ts';
import { parseJsonc } from '../../src/core/jsonc.ts';
import { findKeys, maskKeys } from '../../src/core/redaction/index.ts';
import { patchEffects } from '../../src/guard/patch.ts';
import { encodeKey } from '../../src/terminal/input/keys.ts';
import { normalChord } from '../../src/window/protocol/chord.ts';
import { check } from '../support/property.ts';
import { DIST } from '../support/sandbox.ts';
import { answerOrRefusal, damaged, textOf } from './inputs.ts';

test('any command line is refused with a reason, or gives only arguments that its command has', () => {
  const catalogue = readCatalogue(DIST, 'commands');
  const read = (words: string[]) => new CommandLine(catalogue, () => readCatalogue(DIST, 'apps')).parse(words);
  const commands = [...catalogue.filter(({ cli }) => cli && !cli.options), ...read(['app']).commandsBelow];
  const value = textOf(...'-=,1. a[]{}"', '--', 'true', '__proto__', 'constructor').map((text) => text.slice(0, 12));
  const line = fc.constantFrom(...commands).chain(({ name, input, cli }) => {
    const names = ['json', ...Object.keys(input.properties), ...(cli?.shorthands ?? []).map(({ name }) => name)];
    const flag = fc.constantFrom(...names.flatMap((name) => [flagOf(name), flagOf(name), flagOf(`no_${name}`)]));
    const word = fc.oneof(
      flag,
      value,
      fc.tuple(flag, value).map((pair) => pair.join('=')),
    );
    return fc.array(word, { maxLength: 5 }).map((words) => [...name.split('.'), ...words]);
  });
  const refusals = ['unknown_command', 'unsupported_argument', 'invalid_argument', 'missing_argument'];
  check(
    fc.property(line, (words) => {
      const parsed = answerOrRefusal(() => read(words), ...refusals);
      for (const name in parsed?.args) expect(parsed?.properties).toHaveProperty([name]);
    }),
    2000,
  );
});

const chord = fc
  .tuple(
    fc.array(fc.constantFrom('ctrl', 'Control', 'alt', 'Shift', 'meta', 'cmd', 'a', ''), { maxLength: 3 }),
    fc.oneof(
      fc.constantFrom('Enter', 'tab', 'ArrowUp', 'arrow', 'F12', 'plus', '+', ' ', 'ß', 'constructor', '__proto__'),
      fc.string({ unit: 'binary', maxLength: 2 }),
    ),
  )
  .map(([held, key]) => [...held, key].join('+'));

test("a terminal's key is refused, or sends something short", () => {
  check(
    fc.property(chord, fc.boolean(), (key, applicationKeys) => {
      const sent = answerOrRefusal(() => encodeKey(key, applicationKeys), 'invalid_argument');
      if (sent !== undefined) expect(sent).toMatch(/^.{1,8}$/s);
    }),
  );
});

test("a browser's key is refused, or leaves no key held down", () => {
  check(
    fc.property(chord, (key) => {
      const events = answerOrRefusal(() => keyEvents(key), 'invalid_argument');
      if (!events) return;
      const keysThatGo = (up: boolean) => events.filter(({ type }) => (type === 'keyUp') === up).map(({ key }) => key);
      expect(keysThatGo(true)).toEqual(keysThatGo(false).reverse());
      expect(events.at(-1)?.modifiers).toBe(0);
    }),
  );
});

test("a window's chord has one spelling", () => {
  check(
    fc.property(chord, (given) => {
      const normal = normalChord(given);
      if (normal) expect([normalChord(normal), normalChord(given.toLowerCase())]).toEqual([normal, normal]);
    }),
  );
});

test('a key that stands apart is found and hidden, whatever surrounds it', () => {
  const body = fc.string({ unit: fc.constantFrom(...'aB3dE6gH9'), minLength: 40, maxLength: 50 });
  const prefix = fc.constantFrom('ghp_', 'sk-ant-', 'glpat-', 'npm_', 'xoxb-');
  const around = textOf(...' \n"\'=:/é', 'token', 'Bearer ', 'sk-', '\\n', '://a:');
  check(
    fc.property(around, prefix, body, around, (before, prefix, body, after) => {
      const text = `${before} ${prefix}${body} ${after}`;
      expect(findKeys(text)).toContain(prefix + body);
      expect(maskKeys(text)).not.toContain(body);
    }),
  );
});

test("an agent's patch names each file that it touches, whatever lines it adds", () => {
  const added = fc.array(textOf('*** Add File: x', '*** Delete File: x', '+', ' ', '@@'), { maxLength: 3 });
  const file = fc.record({ verb: fc.constantFrom('Add', 'Update', 'Delete'), name: textOf(...'a/.é:*'), added });
  check(
    fc.property(fc.array(file), fc.constantFrom('\n', '\r\n'), (files, newline) => {
      const lines = files.flatMap(({ verb, name, added }) => [
        `*** ${verb} File: f${name}`,
        ...(verb === 'Delete' ? [] : added.map((line) => `+${line}`)),
      ]);
      expect(patchEffects(['*** Begin Patch', ...lines, '*** End Patch'].join(newline), (name) => `/${name}`)).toEqual(
        files.map(({ verb, name, added }) =>
          verb === 'Delete'
            ? { type: 'delete', path: `/f${name}` }
            : { type: 'write', path: `/f${name}`, content: added.map((line) => `${line}\n`).join('') },
        ),
      );
    }),
  );
});

test("any hook's payload makes a report of short texts and finite numbers", () => {
  const leaf = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant('long '.repeat(200)));
  const inner = fc.dictionary(fc.constantFrom('id', 'used_percentage', 'total_cost_usd'), leaf);
  const key = fc.constantFrom('session_id', 'model', 'cost', 'context_window', 'prompt');
  const payload = fc.dictionary(key, fc.oneof(leaf, inner)).map((value) => Buffer.from(JSON.stringify(value)));
  check(
    fc.property(fc.oneof(payload, damaged(payload)), (bytes) => {
      const { session, model, text, costUsd, contextPercent } = new HookPayload(bytes.toString()).report(
        'prompt',
        'prompt',
      );
      for (const words of [session, model, text]) expect(words ?? '').toMatch(/^.{0,300}$/s);
      for (const number of [costUsd, contextPercent]) expect(Number.isFinite(number ?? 0)).toBe(true);
    }),
  );
});

test('a damaged settings file gives an object, and the line of any mistake', () => {
  const encoding = fc.constantFrom<BufferEncoding>('utf8', 'utf16le');
  const file = fc
    .tuple(fc.dictionary(fc.string(), fc.jsonValue()), encoding)
    .map(([value, encoding]) => Buffer.from(`\uFEFF// mine\n${JSON.stringify(value, null, 1)}`, encoding));
  check(
    fc.property(damaged(file), (bytes) => {
      const { root, mistake } = parseJsonc(bytes);
      expect(Object.prototype.toString.call(root)).toBe('[object Object]');
      if (mistake) expect(mistake).toMatch(/^line \d+: [a-z ]+$|one JSON object$/);
    }),
  );
});
