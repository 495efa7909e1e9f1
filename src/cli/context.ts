import { currentEnvironment, currentFolder, originOf } from '../core/caller.ts';
import { type Catalogue, needsEnvironment } from '../core/catalogue.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError } from '../core/errors.ts';
import { isRecord, parseJson } from '../core/json.ts';
import { MailboxClient } from '../mailbox/client.ts';
import { runtimeScriptIn } from '../mailbox/launch.ts';

export type Fields = Record<string, unknown>;

/** Carries out one command at the command line, and resolves with the exit code. */
export type Driver = (args: Fields, context: Context) => number | Promise<number>;

/** What a driver works with. */
export class Context {
  readonly mailbox: MailboxClient;

  constructor(
    /** The folder of the built program. */
    readonly dist: string,
    readonly catalogue: Catalogue,
    readonly config: ConfigFolder,
    readonly json: boolean,
  ) {
    this.mailbox = new MailboxClient(config, runtimeScriptIn(dist));
  }

  /** Resolves with a successful reply, and throws a failed one. */
  async call(command: string, args: Fields, options: { text?: boolean; signal?: AbortSignal } = {}): Promise<Fields> {
    const entry = this.catalogue.find(({ name }) => name === command);
    const env = entry && needsEnvironment(entry, args) ? currentEnvironment() : undefined;
    const request = { command, args, text: options.text, origin: originOf(process.env), cwd: currentFolder(), env };
    const reply = parseJson(await this.mailbox.call(request, options.signal));
    if (!isRecord(reply)) throw new TillerError('bad_reply', "The runtime's reply is not a JSON object.");
    if (reply.ok === true) return reply;
    const { ok: _, error, message, text, ...details } = reply;
    throw new TillerError(String(error), String(message), details, typeof text === 'string' ? text : undefined);
  }
}
