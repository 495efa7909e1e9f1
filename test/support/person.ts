import { type IPty, spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless/lib-headless/xterm-headless.js';
import { expect, onTestFinished } from 'vitest';
import type { Sandbox } from './sandbox.ts';

export const DETACH = '\x1d';

const SIZE = { cols: 120, rows: 30 };

/** A person's own terminal, running one program. Like any terminal, it answers the queries that reach it. */
export class Person {
  readonly exited: Promise<number>;
  readonly #terminal: InstanceType<typeof xterm.Terminal>;
  readonly #pty: IPty;

  constructor(box: Sandbox, [program = '', ...args]: string[], env: Record<string, string> = {}, size = SIZE) {
    this.#terminal = new xterm.Terminal({ ...size, allowProposedApi: true });
    this.#pty = spawn(program, args, { ...size, cwd: box.home, env: { ...box.env, ...env } });
    this.#pty.onData((data) => this.#terminal.write(data));
    this.#terminal.onData((data) => this.#pty.write(data));
    let running = true;
    this.exited = new Promise((resolve) => {
      this.#pty.onExit(({ exitCode }) => {
        running = false;
        resolve(exitCode);
      });
    });
    const close = async () => {
      if (running) this.#pty.kill();
      await this.exited;
    };
    box.own({ close });
    onTestFinished(close);
  }

  static async attach(box: Sandbox, sessionId: string, size = SIZE): Promise<Person> {
    const person = new Person(box, [...box.tiller, 'session', 'attach', sessionId], {}, size);
    // The notice scrolls away, so whatever is on the screen after it is the session's.
    await expect.poll(() => person.history.includes('Attached to') && person.screen).toMatch(/^(?!Attached to)\s*\S/);
    return person;
  }

  get screen(): string {
    return this.#lines('active', this.#terminal.buffer.active.baseY);
  }

  get history(): string {
    return this.#lines('normal', 0);
  }

  get inAlternateScreen(): boolean {
    return this.#terminal.buffer.active.type === 'alternate';
  }

  type(keys: string): void {
    this.#pty.write(keys);
  }

  resize(cols: number, rows: number): void {
    this.#terminal.resize(cols, rows);
    this.#pty.resize(cols, rows);
  }

  async sees(pattern: RegExp): Promise<void> {
    await expect.poll(() => this.screen).toMatch(pattern);
  }

  #lines(which: 'normal' | 'active', from: number): string {
    const buffer = this.#terminal.buffer[which];
    const rows = Array.from({ length: buffer.length - from }, (_, row) => buffer.getLine(from + row));
    return rows
      .map((row) => row?.translateToString(true))
      .join('\n')
      .trimEnd();
  }
}
