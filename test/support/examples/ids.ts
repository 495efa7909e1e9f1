import { isRecord } from '../../../src/core/json.ts';
import type { Stage } from './stage.ts';

const OF_A_PAGE = ['sessionId', 'runtimeEpoch', 'targetId', 'target'];
const NAMES = [...OF_A_PAGE, 'operationId', 'manifestSha256', 'ref'];

const camelCase = (flag: string) => flag.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());

/** Real values for an example's `ID` and `"…"`: the latest that a reply gave, or else those of a new browser or Intent. */
export class Ids {
  readonly #latest = new Map<string, unknown>();

  constructor(private readonly stage: Stage) {}

  learnFrom({ command, control, value }: Record<string, unknown>): void {
    for (const part of [control, Object(control).source, value, Object(value).target].filter(isRecord)) {
      for (const name of NAMES.filter((it) => part[it]))
        this.#latest.set(name === 'operationId' ? String(command) : name, part[name]);
    }
    if (command === 'web-close') for (const name of OF_A_PAGE) this.#latest.delete(name);
  }

  async fillCommand(example: string): Promise<string> {
    let command = example;
    for (const [whole, flag = ''] of example.matchAll(/--([\w-]+) (?:[A-Z]+|0{64})(?=\s|$)/g)) {
      const name = camelCase(flag);
      if (NAMES.includes(name)) command = command.replace(whole, `--${flag} ${await this.#valueOf(name, example)}`);
    }
    return command;
  }

  async fillJson(example: string): Promise<string> {
    let text = example;
    for (const [whole, name = ''] of example.matchAll(/"(\w+)": ?"…"/g))
      text = text.replace(whole, `"${name}": ${JSON.stringify(await this.#valueOf(name, example))}`);
    return text;
  }

  async #valueOf(name: string, example: string): Promise<unknown> {
    const key = name !== 'operationId' ? name : /\bscript\b/.test(example) ? 'script' : 'intent';
    if (!this.#latest.has(key) && OF_A_PAGE.includes(key)) {
      await this.stage.serveApp();
      await this.#run('web-open', { url: this.stage.url });
    } else if (!this.#latest.has(key) && key === 'intent') {
      await this.#run('intent', { operation: 'start', goal: 'Shop', target: await this.#valueOf('target', example) });
    }
    if (!this.#latest.has(key)) throw new Error(`No earlier example gave a ${name} for: ${example}`);
    return this.#latest.get(key);
  }

  async #run(command: string, args: object): Promise<void> {
    this.learnFrom(await this.stage.agent.attempt('run', { command, arguments: args, extract: null }));
  }
}
