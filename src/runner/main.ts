// Runs a user's JavaScript: an extractor, a Script or an Intent's agent. runner.py does the same for Python.

import { Channel } from '../core/channel.ts';
import type { Code } from '../core/code.ts';
import { TillerError } from '../core/errors.ts';
import { parentPipe } from '../process/parent.ts';
import { checkSyntax, type EntryPoint, load } from './load.ts';
import { assertJson } from './strict-json.ts';

const MAX_MATCHES = 1000;
const MAX_FRAMES = 20;

interface Params {
  code: Code;
  inputs: unknown;
  target: unknown;
  checkpoint: unknown;
  pattern: string;
  flags: string;
  text: string;
}

let agent: EntryPoint | undefined;

function scriptContext({ inputs, target, checkpoint }: Params) {
  let saved: unknown = checkpoint ?? null;
  const send = (method: string, params: object = {}) => channel.call(method, params);
  return {
    inputs,
    target,
    call: (command: unknown, args: unknown = {}, options: unknown = {}) => send('call', { command, args, options }),
    assert: (assertion: unknown) => send('assert', { assertion }),
    progress: (event: unknown) => send('progress', { event }),
    async checkpoint(name: unknown, state: unknown = null) {
      assertJson(state, true, 'the state');
      const reply = await send('checkpoint', { name, state });
      saved = structuredClone(state);
      return reply;
    },
    resume: () => saved,
    controlPoint: () => send('controlPoint'),
    askAgent: (request: unknown) => send('askAgent', { request }),
  };
}

async function returned(work: unknown, lenient: boolean): Promise<unknown> {
  const value = await work;
  assertJson(value, lenient);
  return value ?? null;
}

const METHODS: Record<string, (params: Params) => unknown> = {
  check: ({ code }) => checkSyntax(code),
  extract: async ({ code, inputs }) => returned((await load(code))({ inputs }), false),
  script: async (params) => returned((await load(params.code))(scriptContext(params)), true),
  async loadAgent({ code }) {
    agent = await load(code);
  },
  decide({ inputs }) {
    // An Intent that ends kills this process, so the signal is there only for code that expects one.
    const { signal } = new AbortController();
    return returned(agent?.({ ...Object(inputs), signal }, { signal }), true);
  },
  regex({ pattern, flags, text }) {
    const matches = [];
    for (const found of text.matchAll(new RegExp(pattern, `${flags}g`))) {
      if (matches.length === MAX_MATCHES)
        throw new TillerError(
          'extraction_match_limit',
          `The pattern matches more than ${MAX_MATCHES} times. Narrow it.`,
        );
      const groups = found.slice(1).map((group) => group ?? null);
      const named = Object.entries(found.groups ?? {}).map(([name, group]) => [name, group ?? null]);
      matches.push({ match: found[0], groups, namedGroups: Object.fromEntries(named) });
    }
    return matches;
  },
};

function thrown(error: unknown): TillerError {
  if (error instanceof TillerError) return error;
  const { name = 'Error', message = String(error), stack = '' } = Object(error) as Partial<Error>;
  const frames = String(stack)
    .split('\n')
    .filter((line) => /^\s+at /.test(line) && !line.includes(__filename) && !line.includes('node:internal'))
    .map((line) => line.trim().replace('?frozen', '').slice(0, 300));
  const diagnostic = { name, frames: frames.slice(0, MAX_FRAMES) };
  return new TillerError('threw', String(message).slice(0, 2200), { diagnostic });
}

/** A throw in a timer or a promise that nobody awaits fails the call too, with its own message. */
const strayError = new Promise<never>((_, reject) => process.on('uncaughtException', reject));
strayError.catch(() => {});

const channel: Channel = new Channel(
  parentPipe(),
  (method, params) => {
    const work = (async () => METHODS[method]?.(params as Params))();
    return Promise.race([work, strayError]).catch((error) => Promise.reject(thrown(error)));
  },
  { maxFrameBytes: Number.POSITIVE_INFINITY },
);
