import { describe, expect } from 'vitest';
import { NATIVE_PATHS, sharedTest as test } from '../support/lab.ts';
import type { Widget } from '../support/mobile/app.ts';
import { releaseIf } from '../support/release.ts';

const UNTOUCHED = { ok: false, dispatched: false };

function settings(): Widget[] {
  const wifi: Widget = { kind: 'switch', id: 'wifi', checked: false, box: [300, 110, 380, 150] };
  const title: Widget = { kind: 'text', text: 'Wi-Fi', box: [20, 110, 200, 150] };
  const locked: Widget = { kind: 'switch', label: 'Locked', checked: false, box: [300, 200, 380, 240] };
  locked.onTap = () => {
    locked.checked = false;
  };
  return [
    { kind: 'row', box: [0, 100, 400, 160], children: [title, wifi], onTap() {} },
    locked,
    { kind: 'button', text: 'Reset', box: [20, 300, 200, 340] },
  ];
}

describe.each(Object.entries(NATIVE_PATHS))('on %s', (path, open) => {
  const tier = releaseIf(path.includes('stock'));

  test('check and uncheck tap only when they must, and read the switch back', tier, async ({ lab }) => {
    const { app, handset } = await open(lab);
    app.show(settings());
    for (const [action, selector, dispatched] of [
      ['uncheck', { testId: 'wifi' }, false],
      ['check', { text: 'Wi-Fi' }, true],
      ['check', { testId: 'wifi' }, false],
      ['uncheck', { testId: 'wifi' }, true],
    ] as const) {
      const checked = action === 'check';
      expect(await handset.act({ action, selector })).toMatchObject({ ok: true, dispatched, element: { checked } });
      expect(app.widget('wifi').checked).toBe(checked);
    }
    expect(await handset.act({ action: 'check', selector: { label: 'Locked' } })).toMatchObject({
      error: 'input_mismatch',
      dispatched: true,
      ambiguous: false,
    });
    expect(await handset.act({ action: 'check', selector: { text: 'Reset' } })).toMatchObject({
      ...UNTOUCHED,
      error: 'input_refused',
    });
    expect(app.taps).toEqual(['wifi', 'wifi', 'Locked']);
  });

  test('a tap takes a point, and typing goes to the focus', tier, async ({ lab }) => {
    const { app, handset } = await open(lab);
    const {
      left = 0,
      top = 0,
      right = 0,
    } = (await handset.observe()).nodes.find(({ testId }) => testId === 'email')?.bounds ?? {};
    const selector = { testId: 'email' };
    expect(await handset.act({ action: 'inputText', value: 'lost' })).toMatchObject(UNTOUCHED);
    for (const outside of [
      { x: 9000, y: 5 },
      { selector, x: right - left, y: 5 },
    ])
      expect(await handset.act({ action: 'tap', ...outside })).toMatchObject({ ...UNTOUCHED, field: 'x' });
    expect(await handset.act({ action: 'tap', x: left + 4, y: top + 4 })).toMatchObject({ ok: true });
    expect(await handset.act({ action: 'inputText', value: 'ada' })).toMatchObject({ element: { value: 'ada' } });
    expect(await handset.act({ action: 'inputText', value: '!' })).toMatchObject({
      ...UNTOUCHED,
      error: 'input_refused',
    });
    await handset.act({ action: 'tap', selector: { testId: 'password' }, x: 4, y: 4 });
    expect([app.taps, app.widget('email').value]).toEqual([['email', 'password'], 'ada']);
  });
});
