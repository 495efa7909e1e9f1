import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ActionClock, CaptureLog } from '../../src/apps/model/capture-log.ts';
import { MAX_MOCK_BYTES } from '../../src/apps/model/conditions.ts';
import { changed } from '../../src/providers/web/conditions/emulation.ts';
import { Rules, ruleOf } from '../../src/providers/web/conditions/rules.ts';
import { matchesUrl } from '../../src/providers/web/conditions/url-pattern.ts';
import { check } from '../support/property.ts';

test.for([
  ['/api/users', 'https://a.test/api/users?page=2', true],
  ['/api/users', 'https://a.test/api/users/1', false],
  ['/api/users', 'https://a.test/v2/api/users', false],
  ['/api/users?page=*', 'https://a.test/api/users', false],
  ['/api/users?page=*', 'https://a.test/api/users?page=2', true],
  ['**/api/**', 'https://a.test/api/users/1', true],
  ['*.png', 'https://a.test/logo.png?v=1', true],
  ['*.png', 'https://a.test/view?file=logo.png', false],
  ['https://a.test', 'https://a.test/', true],
  ['https://*.a.test/*', 'https://cdn.a.test/x', true],
  ['/café menu', 'https://a.test/caf%C3%A9%20menu', true],
  ['/100%', 'https://a.test/100%', true],
] as const)('the pattern %s on %s is %s', ([pattern, url, matches]) => {
  expect(matchesUrl(pattern, url)).toBe(matches);
});

test('a pattern matches what its regular expression does', () => {
  const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  check(
    fc.property(textOf('a', 'b', '*'), textOf('a', 'b'), (glob, path) => {
      const expression = new RegExp(`^${glob.replaceAll('*', '.*')}$`);
      expect(matchesUrl(`/${glob}`, `http://a.test/${path}`)).toBe(expression.test(path));
    }),
  );
});

test('a device brings its own size, which a later size replaces', () => {
  const viewport = { width: 800, height: 400 };
  const phone = changed({ viewport, offline: true }, { device: 'pixel-7', timeZone: 'asia/tokyo' });
  expect(phone).toEqual({ device: 'Pixel 7', timeZone: 'Asia/Tokyo', offline: true });
  expect(changed(phone, { viewport, offline: false, timeZone: null })).toEqual({ device: 'Pixel 7', viewport });
});

test('chatter pushes out only chatter, and a cursor passes each kept item once, in order', () => {
  const room = 4;
  check(
    fc.property(
      fc.array(fc.constantFrom('request', 'message'), { size: 'medium' }),
      fc.integer({ min: 1, max: 5 }),
      (types, limit) => {
        const log = new CaptureLog<{ type: string; at: number }>('network', new ActionClock(), room);
        const all = types.map((type, at) => ({ type, at }));
        for (const item of all) item.type === 'message' ? log.addChatter(item, { type: item.type }) : log.add(item);
        const ofType = (wanted: string) => all.filter(({ type }) => type === wanted);
        let page = log.read({ stream: 'network', limit });
        const read = [...page.items];
        while (page.hasMore) {
          page = log.read({ stream: 'network', limit, after: page.nextCursor });
          read.push(...page.items);
        }
        expect(read).toMatchObject(all.filter((item) => ofType(item.type).slice(-room).includes(item)));
        const { gap } = log.read({ stream: 'network', limit, where: { type: 'request' } });
        expect(gap).toBe(ofType('request').length > room);
      },
    ),
  );
});

test('mocks hold 64 MiB in all', () => {
  const rules = new Rules(() => {});
  const large = ruleOf({ action: 'mock', url: '/large', body: 'a'.repeat(MAX_MOCK_BYTES) });
  for (let count = 0; count < 4; count++) {
    rules.assertRoom(large);
    rules.add(large);
  }
  expect(() => rules.assertRoom(ruleOf({ action: 'mock', url: '/small', body: 'a' }))).toThrow('64 MiB');
});
