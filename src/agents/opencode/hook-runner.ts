import { execFile } from 'node:child_process';
import type { JsonObject } from '../../core/json.ts';
import { HookPayload } from '../hooks/payload.ts';

/** The longest that setup gives a hook in any client. */
const HOOK_MS = 30_000;

/** Runs Tiller's hook commands one at a time, so that the window hears of things in the order that they happened. */
export class HookRunner {
  #last = Promise.resolve('');

  constructor(
    private readonly launcher: string,
    private readonly cwd: string,
  ) {}

  /** Gives what the command printed. One that is missing, fails or hangs has printed nothing. */
  run(words: string, payload: JsonObject): Promise<HookPayload> {
    const input = JSON.stringify({ cwd: this.cwd, ...payload });
    this.#last = this.#last.then(() => this.#execute(words, input)).catch(() => '');
    return this.#last.then((text) => new HookPayload(text));
  }

  #execute(words: string, input: string): Promise<string> {
    return new Promise((resolve, reject) => {
      execFile(this.launcher, words.split(' '), { timeout: HOOK_MS }, (error, stdout) =>
        error ? reject(error) : resolve(stdout),
      )
        .stdin?.on('error', reject)
        .end(input);
    });
  }
}
