import { join, resolve } from 'node:path';
import type { z } from 'zod';
import type { Caller } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { Deadline } from '../core/deadline.ts';
import { isFault, TillerError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import type { Logger } from '../core/logger.ts';
import { realPath } from '../core/paths.ts';
import { QuotaFolder } from '../core/quota-folder.ts';
import type { Settings } from '../core/settings.ts';
import type { AppContext } from './commands/define.ts';
import { scriptCatalog } from './commands/discovery.ts';
import { IdempotencyCache } from './commands/idempotency-cache.ts';
import { type WrittenPath, writtenPaths } from './commands/paths.ts';
import { findCommand } from './commands/table.ts';
import type { Envelope } from './envelope/envelope.ts';
import { Extractor } from './envelope/extractor.ts';
import { type Invocation, invoke } from './envelope/request.ts';
import { respond } from './envelope/respond.ts';
import { Responses } from './envelope/responses.ts';
import type { Target } from './model/target.ts';
import { Operations } from './operations/evidence/operations.ts';
import type { EvidenceRecord, Namespace } from './operations/evidence/record.ts';
import { Intents } from './operations/intent/intents.ts';
import type { Tools } from './operations/script/calls.ts';
import { Scripts } from './operations/script/scripts.ts';
import { appSettings } from './settings.ts';
import { Browsers } from './targets/browsers.ts';
import { type DeviceClient, Devices } from './targets/devices.ts';
import type { TargetHandle } from './targets/target-handle.ts';

/** Leaves an extraction its time before an MCP client gives up. */
const RUN_MS = 45_000;

/** Downloads are written by a host, so their shelf is looked at this often whatever we wrote. */
const ARTIFACT_TRIM_TICKS = 60;

/** Throws when this caller may not have Tiller write there. */
export type Fence = (path: string, caller: Caller, tool: string) => Promise<void>;

/** Everything that the runtime holds for apps. */
export class Apps {
  readonly browsers: Browsers;
  readonly devices: Devices;
  readonly operations: Operations;
  readonly intents: Intents;
  readonly scripts: Scripts;
  readonly responses: Responses;
  /** Screenshots and downloads that were given no place of their own. */
  readonly artifacts: QuotaFolder;
  readonly #savedReplies: QuotaFolder;
  readonly #extractor = new Extractor();
  readonly #repeats = new IdempotencyCache();
  readonly #stopping = new AbortController();
  #ticks = 0;

  constructor(
    readonly config: ConfigFolder,
    private readonly settings: Settings,
    /** The terminal tools, as Scripts reach them. */
    readonly tools: Tools,
    private readonly fence: Fence,
    readonly logger: Logger,
  ) {
    const limits = () => settings.get(appSettings);
    const isLive = (kind: string, id: string) => (kind === 'intent' ? this.intents : this.scripts).live.has(id);
    this.operations = new Operations(config.data, () => limits().evidenceMiB, isLive);
    this.artifacts = new QuotaFolder(join(config.data, 'artifacts'), () => limits().artifactsMiB);
    this.#savedReplies = new QuotaFolder(join(config.data, 'responses'), () => limits().responsesMiB);
    this.responses = new Responses(this.#savedReplies);
    this.browsers = new Browsers(config.data, this.artifacts.path, settings, logger);
    this.devices = new Devices(config.path, logger);
    this.intents = new Intents(this);
    this.scripts = new Scripts(this);
  }

  get holdings() {
    return {
      browsers: this.browsers.live.length,
      devices: this.devices.count,
      operations: this.intents.live.size + this.scripts.live.size,
    };
  }

  get busy(): boolean {
    return Object.values(this.holdings).some((count) => count > 0);
  }

  run(request: unknown, caller: Caller): Promise<Envelope> {
    const execute = (invocation: Invocation) => this.execute(invocation, { caller, deadline: this.deadline() });
    return respond(request, { caller, extractor: this.#extractor, responses: this.responses, execute });
  }

  /** Checks a command's arguments, for a Script. */
  prepare(command: string, args: JsonObject): Invocation {
    return invoke(this.command(command), args);
  }

  readonly command = findCommand;
  readonly scriptCatalog = scriptCatalog;

  execute(invocation: Invocation, context: Omit<AppContext, 'apps'>): Promise<JsonObject> {
    const { command, operation, args, work } = invocation;
    const { caller, starter = caller } = context;
    return this.#repeats.once(invocation, async () => {
      if (work.inClient)
        throw new TillerError(
          'unknown_command',
          `This operation of ${command.name} runs in the CLI or the MCP server, and not in the runtime.`,
        );
      const folder = operation.folderOf?.(args, this) ?? caller.cwd;
      const vetting = this.vetWrites(operation.input, args, { folder, caller: starter, tool: command.name });
      // With nothing to vet there is no waiting, which keeps a sender's requests in their order.
      if (vetting) await vetting;
      return work.run({ ...context, apps: this }).catch((error) => {
        if (isFault(error)) this.logger.error(`${command.name} failed`, error);
        throw error;
      });
    });
  }

  /** Applies the fence to every path that these arguments would have written. Undefined when there is none. */
  vetWrites(
    schema: z.ZodType,
    args: unknown,
    { folder, caller, tool }: { folder: string; caller: Caller; tool: string },
  ): Promise<unknown> | undefined {
    const paths = caller.origin === 'person' ? [] : writtenPaths(schema, args);
    const vet = ({ field, path }: WrittenPath) =>
      this.fence(realPath(resolve(folder, path)), caller, tool).catch((error) => {
        throw error instanceof TillerError
          ? new TillerError(error.code, error.message, { ...error.details, field })
          : error;
      });
    return paths.length > 0 ? Promise.all(paths.map(vet)) : undefined;
  }

  /** Only the runtime's end, or the given signal, cancels it. A client's leaving does not. */
  deadline(ms = RUN_MS, signal?: AbortSignal): Deadline {
    return new Deadline(ms, signal ?? this.#stopping.signal);
  }

  place(target: Target, client: DeviceClient): TargetHandle {
    return target.platform === 'web' ? this.browsers.handle(target) : this.devices.handle(target, client);
  }

  recordsOf(namespace: Namespace, id: string): { records: EvidenceRecord[]; folder: string | undefined } {
    try {
      if (namespace === 'response') return { records: [this.responses.record(id)], folder: undefined };
      const { log } = (namespace === 'intent' ? this.intents : this.scripts).get(id);
      return { records: log.read(), folder: log.folder };
    } catch (error) {
      const isMissing =
        error instanceof TillerError && ['unknown_operation', 'response_not_found'].includes(error.code);
      throw isMissing ? new TillerError('operation_not_found', error.message, error.details) : error;
    }
  }

  /** Called about once a second. */
  tidy(): void {
    this.devices.closeIdle(this.settings.get(appSettings).helperIdleSeconds * 1000);
    if (this.browsers.live.length > 0 && ++this.#ticks % ARTIFACT_TRIM_TICKS === 0)
      this.artifacts.grew(Number.POSITIVE_INFINITY);
    for (const storage of [this.operations.storage, this.#savedReplies, this.artifacts]) storage.trim();
  }

  async stop(): Promise<void> {
    const ending = [...this.intents.live.values(), ...this.scripts.live.values()].map((it) =>
      it.cancel('runtime_stopped'),
    );
    this.#stopping.abort(new TillerError('runtime_stopped', 'The runtime was stopped during this request.'));
    await Promise.all([...ending, this.browsers.stop(), this.devices.stop()]);
  }
}
