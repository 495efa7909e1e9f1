import { type Catalogue, needsEnvironment } from '../command/catalogue.ts';
import { type Caller, currentCaller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { MAX_WAIT_MS } from '../core/deadline.ts';
import { noWindow, TillerError } from '../core/errors.ts';
import { isRecord, type JsonObject, parseJson } from '../core/json.ts';
import { MailboxClient } from '../mailbox/client.ts';
import { findRuntime, runtimeScriptIn } from '../mailbox/launch.ts';
import { callerUnder, findCodex } from '../process/codex.ts';
import { print, printJson, show } from './print.ts';

/** Carries out one command at the command line, and resolves with the exit code. */
export type CliDriver = (args: JsonObject, context: CliContext) => number | Promise<number>;

/** What a driver works with. */
export class CliContext {
  readonly mailbox: MailboxClient;

  constructor(
    /** The folder of the built program. */
    readonly dist: string,
    readonly catalogue: Catalogue,
    readonly config: ConfigFolder,
    readonly json: boolean,
    /** What the person types to run this program. */
    readonly program: string,
  ) {
    this.mailbox = new MailboxClient(config, runtimeScriptIn(dist));
  }

  /** Prints a success, as JSON if that was asked for, and gives its exit code. */
  succeed(fields: object, text: string): number {
    if (this.json) printJson({ ok: true, ...fields });
    else print(text);
    return 0;
  }

  caller(): Caller {
    const own = currentCaller(this.config.path);
    return process.env.CODEX_THREAD_ID ? callerUnder(findCodex(), own) : own;
  }

  /** Resolves with a successful reply, and throws a failed one. */
  async call(
    command: string,
    args: JsonObject,
    options: { text?: boolean; signal?: AbortSignal; waitMs?: number } = {},
  ): Promise<JsonObject> {
    const entry = this.catalogue.find(({ name }) => name === command);
    if (entry?.needsWindow && !findRuntime(this.config)) throw noWindow();
    const caller = this.caller();
    // The variables tell the guard which session or client a command comes from, and so whose fence it has.
    const mayBeJudged = entry?.effect !== 'reads' && (caller.origin === 'agent' || process.env.TILLER_SESSION);
    const env =
      mayBeJudged || (entry && needsEnvironment(entry, args, caller.origin)) ? currentEnvironment() : undefined;
    const request = { command, args, text: options.text, waitMs: options.waitMs, ...caller, env };
    const reply = parseJson(await this.mailbox.call(request, options.signal));
    if (!isRecord(reply)) throw new TillerError('bad_reply', "The runtime's reply is not a JSON object.");
    // A terminal shows no picture, and the reply names its file.
    if (reply.ok === true) return { ...reply, attachments: undefined };
    const { text, ...failure } = reply;
    throw TillerError.from(failure, typeof text === 'string' ? text : undefined);
  }
}

/** No request waits longer than an MCP client would, so a long wait is several. This gives each its milliseconds. */
export function waitsWithin(limitMs: unknown, longestMs = MAX_WAIT_MS): () => number {
  const endsAt = Date.now() + Number(limitMs ?? Number.POSITIVE_INFINITY);
  return () => Math.max(0, Math.min(longestMs, endsAt - Date.now()));
}

/** The driver of most commands: one request, and its reply printed. */
export function relay(command: string): CliDriver {
  return async (args, context) => {
    const reply = await context.call(command, args, { text: !context.json });
    if (context.json) printJson(reply);
    else show({ text: String(reply.text), note: typeof reply.note === 'string' ? reply.note : undefined });
    return 0;
  };
}
