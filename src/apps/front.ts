import { join } from 'node:path';
import { type Catalogue, needsEnvironment, readCatalogue } from '../command/catalogue.ts';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { type Failure, TillerError, toFailure } from '../core/errors.ts';
import { isRecord, type JsonObject } from '../core/json.ts';
import { maskKeysIn } from '../core/redaction/index.ts';
import type { MailboxClient } from '../mailbox/client.ts';
import { RuntimeController } from '../mailbox/control.ts';
import { type Envelope, failureEnvelope, type TextReply } from './envelope/envelope.ts';

/** All that a command which runs in the client gets. */
export interface ClientServices {
  config: ConfigFolder;
  runtime: RuntimeController;
}

/** The exports of in-client.ts, which has the schemas and so is a bundle of its own, loaded on demand. */
export interface InClient {
  capabilities(args: unknown, replyBytes?: number): JsonObject;
  run(request: unknown, caller: Caller, services: ClientServices, asText: boolean): Promise<Envelope | TextReply>;
  textOf(result: JsonObject): string;
}

/** The `capabilities` and `run` of the CLI and the MCP server. Neither loads a schema to send a command on. */
export class AppFront {
  #catalogue: Catalogue | undefined;

  constructor(
    /** The folder of the built program. */
    private readonly dist: string,
    private readonly mailbox: MailboxClient,
  ) {}

  /** Starts no runtime. */
  capabilities(args: unknown, replyBytes?: number): JsonObject {
    return this.#inClient().capabilities(args, replyBytes);
  }

  run(request: JsonObject, caller: Caller, signal?: AbortSignal): Promise<Envelope> {
    return this.#send<Envelope>(request, caller, false, signal).catch((error) =>
      failureEnvelope(request.command, lost(error), 'execution'),
    );
  }

  /** The same command, with its reply as plain text. */
  runAsText(request: JsonObject, caller: Caller, signal?: AbortSignal): Promise<TextReply> {
    return this.#send<TextReply>(request, caller, true, signal).catch((error) => ({
      text: this.#inClient().textOf(maskKeysIn(lost(error))),
      isError: true,
    }));
  }

  async #send<Reply>(request: JsonObject, caller: Caller, asText: boolean, signal?: AbortSignal): Promise<Reply> {
    const { command, arguments: args, extract } = request;
    this.#catalogue ??= readCatalogue(this.dist, 'apps');
    const names = [command, `${command}.${isRecord(args) && args.operation}`];
    const entry = this.#catalogue.find(({ name, group }) => name === names[group ? 1 : 0]);
    const extractsByCode = isRecord(extract) && extract.mode === 'script';
    // A command line's variables tell whether it runs in an agent's session, and so whose target is its default.
    const sendsEnvironment = extractsByCode || !caller.process || (entry && needsEnvironment(entry, {}, caller.origin));
    const sender = { ...caller, env: sendsEnvironment ? (caller.env ?? currentEnvironment()) : undefined };
    // A request that names no operation can only be refused, and that needs no runtime.
    if (!entry || entry.inClient) {
      const services = { config: this.mailbox.config, runtime: new RuntimeController(this.mailbox) };
      return (await this.#inClient().run(request, sender, services, asText)) as Reply;
    }
    const message = { command: 'app', args: request, text: asText || undefined, ...sender };
    const { ok, ...reply } = JSON.parse(await this.mailbox.call(message, signal));
    if (ok) return reply;
    throw TillerError.from(reply);
  }

  #inClient(): InClient {
    return require(join(this.dist, 'apps.cjs'));
  }
}

function lost(error: unknown): Failure {
  const mayHaveRun = error instanceof TillerError && error.details.may_have_run === true;
  const { may_have_run: _, ...failure } = toFailure(error);
  return { ...failure, ...(mayHaveRun && { dispatched: null, ambiguous: true }) };
}
