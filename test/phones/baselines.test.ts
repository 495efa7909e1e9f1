import { join } from 'node:path';
import { expect } from 'vitest';
import { sharedTest as test } from '../support/lab.ts';
import { App, type Widget } from '../support/mobile/app.ts';
import { readPicture } from '../support/pictures.ts';

test.for(['android', 'ios'] as const)(
  'a baseline on %s takes an element and a mask',
  async (platform, { lab, box }) => {
    const total: Widget = { kind: 'button', text: 'Total 38', id: 'total', box: [20, 100, 380, 150] };
    const pay: Widget = { kind: 'button', text: 'Pay', box: [20, 200, 380, 250] };
    const { handset } = await lab[platform](new App('com.example.shop', [total, pay]));
    const act = (action: object) => handset.bridge.attempt('act', { target: handset.target, action });
    const subjects = { screen: {}, element: { selector: { text: 'Pay' } }, masked: { mask: [{ testId: 'total' }] } };
    const pathOf = (name: string) => join(box.home, `${platform}-${name}.png`);
    for (const [name, subject] of Object.entries(subjects))
      expect(await act({ action: 'saveBaseline', outFile: pathOf(name), ...subject })).toMatchObject({ ok: true });
    const { width, height } = readPicture(pathOf('element'));
    expect(width / height).toBe(360 / 50);

    const { screenshot, summary } = await handset.bridge.call('look', { target: handset.target, screenshot: true });
    const percent = Number(/scaled to (\d+)%/.exec(screenshot.note ?? '')?.[1] ?? 100);
    expect((100 * screenshot.width) / percent).toBe(summary.page.viewport.width);

    total.text = 'Total 33';
    const matched = [];
    for (const [name, subject] of Object.entries(subjects))
      matched.push((await act({ action: 'expectScreenshot', baseline: pathOf(name), ...subject })).matched);
    expect(matched).toEqual([false, true, true]);
    const start = { operation: 'start', goal: 'Pay', target: handset.target, record: true };
    expect(await handset.bridge.attempt('intent', start)).toMatchObject({ error: 'invalid_argument', field: 'record' });
  },
);
