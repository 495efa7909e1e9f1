import { readdirSync } from 'node:fs';
import { connectBrowser } from '../../src/browser/connect.ts';
import { keyEvents } from '../../src/browser/keys.ts';
import type { Win } from './window.ts';

/** The window's page, through a debugging port. Input sent there is a person's, not a command's. */
export async function attachToWindow(win: Win) {
  const { box } = win;
  if (!win.isDebuggable) {
    await win.run('quit');
    await win.openDebuggable();
  }
  const [profile] = readdirSync(box.path('config/data/windows'));
  const port = Number.parseInt(box.read(`config/data/windows/${profile}/DevToolsActivePort`), 10);
  const connection = await connectBrowser(`http://127.0.0.1:${port}`);
  const { targetInfos } = await connection.browser.send('Target.getTargets');
  const { targetId = '' } = targetInfos.find(({ type }) => type === 'page') ?? {};
  const { sessionId } = await connection.browser.send('Target.attachToTarget', { targetId, flatten: true });
  return connection.session(sessionId);
}

export type WindowPage = Awaited<ReturnType<typeof attachToWindow>>;

const KEY_CODES: Record<string, number> = { Tab: 9, Enter: 13, Escape: 27, ' ': 32, W: 87 };

/** It runs ahead of the clock, and a shared window remembers the last test's events. */
let lastEventAt = 0;

/** A person's mouse and keyboard. Each event carries its own time, so a busy machine doesn't stretch a gesture. */
export class Person {
  #point = { x: 0, y: 0 };

  constructor(readonly page: WindowPage) {}

  async evaluate(expression: string) {
    return (await this.page.send('Runtime.evaluate', { expression, returnByValue: true })).result.value;
  }

  async moveTo(id: string, block?: number): Promise<void> {
    const scope = block ? `[data-block="${block}"] ` : '';
    const element = `document.querySelector(${JSON.stringify(`${scope}[data-id="${id}"]`)})`;
    const { x, y, width, height } = await this.evaluate(`${element}.getBoundingClientRect().toJSON()`);
    this.#point = { x: x + width / 2, y: y + height / 2 };
    for (const point of [{ x: 1, y: 1 }, this.#point])
      await this.page.send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...point });
  }

  /** The id of the control under the pointer. */
  under(): Promise<string | undefined> {
    return this.evaluate(
      `document.elementFromPoint(${this.#point.x}, ${this.#point.y}).closest('[data-id]')?.dataset.id`,
    );
  }

  /** `afterMs` counts from the event before. Without it, the person has had time to look. */
  async click(afterMs?: number, clickCount = 1): Promise<void> {
    const common = { ...this.#point, button: 'left', clickCount, timestamp: this.#time(afterMs) } as const;
    await this.page.send('Input.dispatchMouseEvent', { type: 'mousePressed', buttons: 1, ...common });
    await this.page.send('Input.dispatchMouseEvent', { type: 'mouseReleased', buttons: 0, ...common });
  }

  /** A click whose button went down at that time, however late the page gets it. */
  async clickAt(time: number): Promise<void> {
    await this.click(time - lastEventAt);
  }

  async key(
    key: string,
    { afterMs, autoRepeat = false, modifiers = 0, holds = false }: KeyOptions = {},
  ): Promise<void> {
    const common = { key, modifiers, windowsVirtualKeyCode: KEY_CODES[key] ?? 0, timestamp: this.#time(afterMs) };
    const text = { Enter: '\r', ' ': ' ' }[key] ?? '';
    await this.page.send('Input.dispatchKeyEvent', { type: 'keyDown', text, autoRepeat, ...common });
    if (!holds && !autoRepeat) await this.page.send('Input.dispatchKeyEvent', { type: 'keyUp', ...common });
  }

  async type(text: string): Promise<void> {
    for (const event of [...text].flatMap(keyEvents)) await this.page.send('Input.dispatchKeyEvent', event);
  }

  #time(afterMs: number | undefined): number {
    lastEventAt = afterMs === undefined ? Math.max(lastEventAt, Date.now()) + 1000 : lastEventAt + afterMs;
    return lastEventAt / 1000;
  }
}

interface KeyOptions {
  afterMs?: number;
  autoRepeat?: boolean;
  modifiers?: number;
  holds?: boolean;
}
