import { type Envelope, exitCodeOf, failureEnvelope } from '../apps/envelope/envelope.ts';
import { AppFront, type AppIndex } from '../apps/front.ts';
import { currentCaller } from '../core/caller.ts';
import { ConfigFolder } from '../core/config-folder.ts';
import { invalidArgument, TillerError, toFailure } from '../core/errors.ts';
import { parseJson } from '../core/json.ts';
import { VERSION } from '../core/version.ts';
import { MailboxClient } from '../mailbox/client.ts';
import { runtimeScriptIn } from '../mailbox/launch.ts';
import { appHelp } from './help.ts';
import { print } from './print.ts';

/** Through a link of this name, the program is `tiller app`. */
export const APP_LINK = 'ai-app-bridge';

const FILTERS = ['operation', 'platform', 'provider', 'action', 'domain'];

export interface AppLine {
  command: string | undefined;
  /** By the argument's name. A flag with no value is `true`. */
  flags: Map<string, string | true | string[]>;
}

const REPEATABLE = ['category', 'extra'];

const camel = (flag: string) => flag.replace(/-([a-z])/g, (_, letter) => letter.toUpperCase());

export function readAppLine(words: readonly string[]): AppLine {
  const line: AppLine = { command: undefined, flags: new Map() };
  const queue = words.map((word, at) =>
    at === 0 && ['help', '-h', 'version', '-V'].includes(word) ? (/^-?[vV]/.test(word) ? '--version' : '--help') : word,
  );
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (!word.startsWith('--')) {
      if (line.command !== undefined) {
        throw new TillerError(
          'unexpected_argument',
          `The word ${word} is one too many. Arguments are written --name VALUE; quote a value that has spaces.`,
        );
      }
      line.command = word;
      continue;
    }
    if (word.includes('=')) throw invalidArgument(word.split('=')[0] ?? word, 'is written --name VALUE, with a space.');
    const name = camel(word.slice(2));
    const earlier = line.flags.get(name);
    if (REPEATABLE.includes(name) && earlier !== undefined && earlier !== true) {
      line.flags.set(name, [...[earlier].flat(), queue.shift() ?? '']);
      continue;
    }
    if (earlier !== undefined) throw new TillerError('duplicate_argument', `${word} is given twice.`, { field: name });
    const isBare = ['help', 'version', 'json'].includes(name) || (queue[0]?.startsWith('--') ?? true);
    line.flags.set(name, isBare || (queue.shift() ?? true));
  }
  return line;
}

/** The `run` request that a command line stands for. The runtime says what is wrong with a value of the wrong type. */
export function requestOf({ command, flags }: AppLine, index: AppIndex): Record<string, unknown> {
  const types: Record<string, string> = { ...index[command ?? '']?.flags, extract: 'json', output: 'json' };
  const values = [...flags].map(([name, text]) => {
    const type = types[name] ?? 'string';
    if (typeof text !== 'string' || type === 'string') return [name, text];
    const value = parseJson(text);
    if (value !== undefined || type === 'text-or-json')
      return [name, type === 'text-or-json' && !Array.isArray(value) ? text : value];
    if (['integer', 'number', 'boolean'].includes(type)) return [name, text];
    throw invalidArgument(name, 'is not valid JSON. Put it in single quotes, with double quotes inside.');
  });
  const { extract = null, output, config: _config, json: _json, ...args } = Object.fromEntries(values);
  return { command, arguments: args, extract, output };
}

/** `tiller app`: one line of JSON for every outcome, and the exit code of the stage that failed. */
export async function app(words: readonly string[], dist: string): Promise<number> {
  let mailbox: MailboxClient | undefined;
  let line: AppLine | undefined;
  let envelope: Envelope;
  try {
    line = readAppLine(words);
    const config = line.flags.get('config');
    mailbox = new MailboxClient(
      ConfigFolder.locate(typeof config === 'string' ? config : undefined, process.env),
      runtimeScriptIn(dist),
    );
    const front = new AppFront(dist, mailbox);
    if (line.flags.has('version')) return answer(`${VERSION}\n`, 0);
    if (line.flags.has('help') || line.command === undefined) return help(line, front);
    envelope = await front.run(requestOf(line, front.index), currentCaller(mailbox.config.path));
  } catch (error) {
    envelope = failureEnvelope(
      line?.command ?? words.find((word) => !word.startsWith('-')),
      toFailure(error),
      'validation',
    );
  } finally {
    mailbox?.close();
  }
  return answer(`${JSON.stringify(envelope)}\n`, exitCodeOf(envelope));
}

function help({ command, flags }: AppLine, front: AppFront): number {
  const filters = Object.fromEntries([...flags].filter(([name]) => FILTERS.includes(name)));
  if (command === undefined && Object.keys(filters).length === 0) return answer(appHelp(front.index), 0);
  const reply = front.capabilities({ command, ...filters });
  return answer(`${JSON.stringify(reply.inputSchema ?? reply)}\n`, reply.ok ? 0 : 1);
}

function answer(text: string, code: number): number {
  print(text);
  return code;
}
