import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ParseError, parse } from 'jsonc-parser';
import { expect } from 'vitest';
import { quietly } from '../../../src/core/files.ts';
import { isRecord } from '../../../src/core/json.ts';
import { DETACH, Person } from '../person.ts';
import { FIXTURES, ROOT } from '../sandbox.ts';
import { Ids } from './ids.ts';
import { commandsIn, type Example, examplesIn, exchangesIn } from './pages.ts';
import { setScenes } from './scenes.ts';
import type { Stage } from './stage.ts';

const scriptsOf = (folder: string) =>
  Object.keys(JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).scripts);

/** Someone who tries each example of a page, from the top. */
export class Reader {
  readonly #ids: Ids;

  constructor(private readonly stage: Stage) {
    this.#ids = new Ids(stage);
  }

  async follow(markdown: string): Promise<void> {
    for (const example of examplesIn(markdown.replace(/\b3000\b/g, String(this.stage.port)))) {
      const { language, text } = example;
      if (/^(ba)?sh$/.test(language)) for (const command of commandsIn(text)) await this.#type(command);
      else if (language === 'console') for (const exchange of exchangesIn(text)) await this.#replay(exchange);
      else if (/^jsonc?$/.test(language)) await this.#send(text);
      else if (/^(js|python)$/.test(language)) await this.#runScript(example);
      else throw new Error(`A ${language} block can't be run. Put <!-- not run: REASON --> above: ${text}`);
    }
  }

  async #type(example: string): Promise<void> {
    const script = /^npm (?:run |(?=start))([\w-]+)/.exec(example)?.[1];
    if (script && !scriptsOf(join(FIXTURES, 'docs-shop')).includes(script))
      return expect(scriptsOf(ROOT), example).toContain(script);

    const command = await this.#ids.fillCommand(await setScenes(this.stage, example));
    if (/^tiller (session attach|events(?!.*--no-follow))/.test(command)) return this.#watch(command);
    let result = await this.stage.shell(command);
    if (result.printed.includes('(no_window)')) {
      await this.stage.openWindow();
      result = await this.stage.shell(command);
    }
    const reply = quietly(() => JSON.parse(result.printed));
    // With --timeout-ms, exec exits with 1 for a command that it leaves running.
    const code = reply?.done === false && command.includes('--timeout-ms') ? 1 : 0;
    expect(result.code, `${command}\n${result.printed}`).toBe(code);
    if (isRecord(reply) && 'execution' in reply) this.#takeEnvelope(reply, command);
  }

  /** A command must print what is shown, up to a last line of `…`. One that is shown with an error code must fail. */
  async #replay({ command, shown }: { command: string; shown: string[] }): Promise<void> {
    const { code, printed } = await this.stage.shell(await setScenes(this.stage, command));
    const lines = printed.replaceAll(this.stage.box.home, '/home/ada').trimEnd().split('\n');
    const compared = shown.at(-1) === '…' ? [...lines.slice(0, shown.length - 1), '…'] : lines;
    expect(withoutTimes(compared), command).toBe(withoutTimes(shown));
    expect(code, command).toBe(/\(\w+_\w+\)$/.test(shown.at(-1) ?? '') ? 1 : 0);
  }

  /** For a command that goes on until a key ends it. */
  async #watch(command: string): Promise<void> {
    const { box, env, win } = this.stage;
    const person = new Person(box, ['bash', '-c', command], env);
    if (command.includes('attach')) {
      await expect.poll(() => person.history, { message: command }).toContain('Attached to');
      const letter = /--detach-key ctrl\+([a-z])/.exec(command)?.[1];
      person.type(letter ? String.fromCharCode(letter.charCodeAt(0) & 31) : DETACH);
      expect(await person.exited, command).toBe(0);
    } else {
      await this.stage.openWindow();
      const afterSignal = () => win.run('signal', 'waiting').then(() => person.screen);
      await expect.poll(afterSignal, { message: command }).toContain('waiting');
      person.type('\x03');
      await person.exited;
    }
  }

  async #send(example: string): Promise<void> {
    const { agent, box } = this.stage;
    const [, name, inline, body = example] = /^\/\/ ([\w./-]+)(?: (\{[^\n]*\}))?\n(.*)/s.exec(example) ?? [];
    if (!name) return expect(parseJson(example), example).toBeDefined();
    if (name.endsWith('.json')) {
      box.write(`config/${name}`, body);
      await this.stage.openWindow();
      return expect((await this.stage.win.state()).problems, example).toEqual([]);
    }

    // A bare … in the heading is where the block goes. Without one, a heading with arguments has its reply below.
    const showsReply = inline !== undefined && !/: …/.test(inline);
    const written = inline?.replace(/: …/, () => `: ${body}`) ?? body;
    if (/localhost:\d/.test(written)) await this.stage.serveApp();
    const args = parseJson(await this.#ids.fillJson(written));
    if (name.startsWith('app_')) {
      const { isError, content } = await agent.client.callTool({ name, arguments: args });
      return expect(isError, `${example}\n${JSON.stringify(content[0])}`).toBe(false);
    }
    const isTool = (await agent.client.listTools()).tools.some((tool) => tool.name === name);
    const reply = await (isTool
      ? agent.attempt(name, args)
      : agent.attempt('run', { command: name, arguments: args, extract: null }));
    if (showsReply) expect(reply, example).toMatchObject(withAnythingForDots(parseJson(body)));
    else if ('execution' in reply) this.#takeEnvelope(reply, example);
    else expect(reply, example).toMatchObject({ ok: true });
  }

  /** It is also saved under the name by which the page starts it next. */
  async #runScript({ language, text, after }: Example): Promise<void> {
    const { agent, box, url } = this.stage;
    const file = /"sourcePath": ?"([^"]+)"/.exec(after)?.[1];
    if (file) box.write(`shop/${file}`, text);
    await this.stage.serveApp();
    const script = {
      schemaVersion: 'aab.code-script/v1',
      language: language === 'js' ? 'javascript' : language,
      source: text,
      inputs: { url },
    };
    const request = { command: 'script', arguments: { operation: 'start', waitMs: 45_000, script }, extract: null };
    const reply = await agent.attempt('run', request);
    this.#takeEnvelope(reply, text);
    expect(reply.value.status, text).toBe('completed');
  }

  /** A Script that fails is no failure of the call that started it, so it is looked at too. */
  #takeEnvelope(reply: Record<string, unknown>, example: string): void {
    const { status, rollingSummary } = Object(reply.value);
    const { failed = 0, inconclusive = 0 } = rollingSummary?.assertions ?? {};
    const hasWorked = !reply.failureStage && status !== 'failed' && failed + inconclusive === 0;
    expect(hasWorked, `${example}\n${JSON.stringify(reply)}`).toBe(true);
    this.#ids.learnFrom(reply);
  }
}

const withoutTimes = (lines: string[]) => lines.join('\n').replace(/[\d.]+ m?s\b|(?<=seconds_left: +)\d+/g, 'TIME');

function parseJson(text: string): Record<string, unknown> {
  const errors: ParseError[] = [];
  const value = parse(text, errors);
  expect(errors, text).toEqual([]);
  return value;
}

function withAnythingForDots(shown: object): object {
  return JSON.parse(JSON.stringify(shown), (_, value) => (value === '…' ? expect.anything() : value));
}
