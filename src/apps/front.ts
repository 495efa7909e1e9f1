import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { type Failure, TillerError, toFailure } from '../core/errors.ts';
import { isRecord, type JsonObject } from '../core/json.ts';
import type { MailboxClient } from '../mailbox/client.ts';
import { RuntimeController } from '../mailbox/control.ts';
import { type Envelope, failureEnvelope } from './envelope/envelope.ts';

/** What a front must know of the app commands to parse and route one. The build writes it out. */
export type AppIndex = Record<
  string,
  {
    domain: string;
    summary: string;
    /** The JSON type of each argument. */
    flags: Record<string, string>;
    /** By operation, or under the empty name. */
    routes: Record<string, { inClient?: true; startsProcess?: true; writesFiles?: true }>;
  }
>;

/** All that a command which runs in the client gets. */
export interface ClientServices {
  config: ConfigFolder;
  runtime: RuntimeController;
}

/** The exports of in-client.ts, which has the schemas and so is a bundle of its own, loaded on demand. */
export interface InClient {
  capabilities(args: unknown): JsonObject;
  run(request: unknown, caller: Caller, services: ClientServices): Promise<Envelope>;
}

/** The `capabilities` and `run` of the CLI and the MCP server. Neither loads a schema to send a command on. */
export class AppFront {
  #index: AppIndex | undefined;

  constructor(
    /** The folder of the built program. */
    private readonly dist: string,
    private readonly mailbox: MailboxClient,
  ) {}

  get index(): AppIndex {
    this.#index ??= JSON.parse(readFileSync(join(this.dist, 'apps.json'), 'utf8')) as AppIndex;
    return this.#index;
  }

  /** Starts no runtime. */
  capabilities(args: unknown): JsonObject {
    return this.#inClient().capabilities(args);
  }

  async run(request: JsonObject, caller: Caller, signal?: AbortSignal): Promise<Envelope> {
    const { command, arguments: args, extract } = request;
    const routes =
      typeof command === 'string' && Object.hasOwn(this.index, command) ? this.index[command]?.routes : undefined;
    const route = routes?.[''] ?? routes?.[isRecord(args) ? String(args.operation) : ''];
    const startsProcess = route?.startsProcess || (isRecord(extract) && extract.mode === 'script');
    // The environment says which project an agent belongs to, which the fence needs for a file that is written.
    const needsEnvironment = startsProcess || (caller.origin === 'agent' && route?.writesFiles);
    const sender = { ...caller, env: needsEnvironment ? currentEnvironment() : undefined };
    try {
      // A request that names no operation can only be refused, and that needs no runtime.
      if (!route || route.inClient) {
        const services = { config: this.mailbox.config, runtime: new RuntimeController(this.mailbox) };
        return await this.#inClient().run(request, sender, services);
      }
      const { ok, ...reply } = JSON.parse(
        await this.mailbox.call({ command: 'app', args: request, ...sender }, signal),
      );
      return ok ? reply : failureEnvelope(command, { ok, ...reply }, 'execution');
    } catch (error) {
      return failureEnvelope(command, lost(error), 'execution');
    }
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
