import { readdirSync } from 'node:fs';
import { connectBrowser } from '../../src/browser/connect.ts';
import type { Win } from './window.ts';

/** Opens the window again with a debugging port, and gives its page. Input sent there is a person's, not a command's. */
export async function attachToWindow(win: Win) {
  const { box } = win;
  await win.run('quit');
  box.settings({ browser: { args: ['--remote-debugging-port=0'] } });
  await win.open();
  const [profile] = readdirSync(box.path('config/data/windows'));
  const port = Number.parseInt(box.read(`config/data/windows/${profile}/DevToolsActivePort`), 10);
  const connection = await connectBrowser(`http://127.0.0.1:${port}`);
  const { targetInfos } = await connection.browser.send('Target.getTargets');
  const { targetId = '' } = targetInfos.find(({ type }) => type === 'page') ?? {};
  const { sessionId } = await connection.browser.send('Target.attachToTarget', { targetId, flatten: true });
  return connection.session(sessionId);
}

export type WindowPage = Awaited<ReturnType<typeof attachToWindow>>;

const KEY_CODES: Record<string, number> = { Enter: 13, Escape: 27, ' ': 32, W: 87 };

/** A person's mouse and keyboard. Each event carries its own time, so a busy machine doesn't stretch a gesture. */
export class Person {
  #point = { x: 0, y: 0 };
  #at = 0;

  constructor(readonly page: WindowPage) {}

  async evaluate(expression: string) {
    return (await this.page.send('Runtime.evaluate', { expression, returnByValue: true })).result.value;
  }

  async moveTo(id: string): Promise<void> {
    const element = `document.querySelector(${JSON.stringify(`[data-id="${id}"]`)})`;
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

  async key(
    key: string,
    { afterMs, autoRepeat = false, modifiers = 0, holds = false }: KeyOptions = {},
  ): Promise<void> {
    const common = { key, modifiers, windowsVirtualKeyCode: KEY_CODES[key] ?? 0, timestamp: this.#time(afterMs) };
    const text = { Enter: '\r', ' ': ' ' }[key] ?? '';
    await this.page.send('Input.dispatchKeyEvent', { type: 'keyDown', text, autoRepeat, ...common });
    if (!holds && !autoRepeat) await this.page.send('Input.dispatchKeyEvent', { type: 'keyUp', ...common });
  }

  #time(afterMs: number | undefined): number {
    this.#at = afterMs === undefined ? Math.max(this.#at, Date.now()) + 1000 : this.#at + afterMs;
    return this.#at / 1000;
  }
}

interface KeyOptions {
  afterMs?: number;
  autoRepeat?: boolean;
  modifiers?: number;
  holds?: boolean;
}
