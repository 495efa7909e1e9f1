import { randomFillSync } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { spooled, unspool } from '../../src/apps/model/video.ts';
import { player } from '../../src/apps/operations/evidence/player.ts';
import { seal } from '../../src/apps/operations/evidence/record.ts';
import { judgeChanges } from '../../src/checks/index.ts';
import { baselinesIn } from '../../src/checks/reach/baselines.ts';
import { blank, fill } from '../../src/providers/pictures/bitmap.ts';
import { compare } from '../../src/providers/pictures/compare.ts';
import { fitForModel, IMAGE } from '../../src/providers/pictures/fit.ts';
import { check } from '../support/property.ts';

test('a spool that is cut anywhere gives the frames that are whole', () => {
  const frame = fc.record({ atMs: fc.nat(), data: fc.uint8Array({ maxLength: 30 }).map((it) => Buffer.from(it)) });
  check(
    fc.property(fc.array(frame), fc.nat(300), (frames, length) => {
      const fits = (_: unknown, at: number) => Buffer.concat(frames.slice(0, at + 1).map(spooled)).length <= length;
      expect(unspool(Buffer.concat(frames.map(spooled)).subarray(0, length))).toEqual(frames.filter(fits));
    }),
  );
});

test('a box of another colour is found exactly, however small', () => {
  const [place, side] = [fc.nat(39), fc.integer({ min: 1, max: 20 })];
  check(
    fc.property(place, place, side, side, fc.nat(245), (left, top, width, height, shade) => {
      const [before, after] = [blank({ width: 60, height: 60 }), blank({ width: 60, height: 60 })];
      const box = { left, top, right: left + width, bottom: top + height };
      fill(after, box, Buffer.from([255, shade, 255, 255]));
      const { difference } = compare(before, after, { threshold: 0.02, hasMasks: false });
      expect(difference).toMatchObject({ pixels: width * height, regions: [box] });
    }),
  );
});

test('a picture that compresses badly is made smaller until a client takes it', () => {
  const noise = blank({ width: 1200, height: 1000 });
  randomFillSync(noise.data);
  const { parts, width, height } = fitForModel(noise);
  expect(parts.map((part) => [part[0], part.length <= IMAGE.bytes])).toEqual([[0xff, true]]);
  expect(width / height).toBeCloseTo(1.2, 1);
});

test.each([
  [`{ action: 'expectScreenshot', baseline: 'shots/cart.png' }; save({ outFile: 'now.png' })`, ['/p/shots/cart.png']],
  [`{"action": "expectScreenshot", "baseline": f"shots/{name}.png"}`, ['/p/**/shots/*.png']],
  [`expectScreenshot(join('shots', 'cart.png'))`, ['/p/**/cart.png']],
  [`expectScreenshot(name + '-dark.png')`, ['/p/**/*-dark.png']],
  [`expectScreenshot(name + '.png')`, []],
  [`upload('logo.png')`, []],
])('the baselines of %s', (source, expected) => {
  expect(baselinesIn([source], '/p')).toEqual(expected);
});

test.each(['added', 'modified', 'removed'] as const)("a baseline that is %s alters a goal's check", async (change) => {
  const source = `ctx.call('act', { action: { action: 'expectScreenshot', baseline: 'cart.png' } })`;
  const check = { script: { code: { source, filename: '/no/such/look.js' }, cwd: '/no/such' } };
  const tree = { read: async () => undefined, list: async () => [] };
  const files = ['cart.png', 'logo.png'].map((path) => ({ path, change }));
  const subject = { check, root: '/no/such', cwd: '/no/such', env: {}, protect: [] };
  const { alterations } = await judgeChanges(subject, {}, { before: tree, after: tree, files });
  expect(alterations.map(({ path }) => path)).toEqual(['cart.png']);
});

test('marks that crowd on a timeline keep their lines, and only the last its number', () => {
  const position = { namespace: 'intent', operationId: 'i1', sequence: 1, revision: 0 } as const;
  const facts = { startedAtMs: 0, durationMs: 10_000 };
  const recording = seal({ ...position, kind: 'attachment', type: 'recording', facts });
  const marks = [1000, 5000, 5020, 5100, 9000].map((atMs) => ({ atMs, text: 'tap', isBad: false }));
  const { markup } = player(recording, Buffer.alloc(0), marks);
  expect([...markup.matchAll(/(\d*)<\/span>/g)].map(([, label]) => label)).toEqual(['1', '', '', '4', '5']);
});
