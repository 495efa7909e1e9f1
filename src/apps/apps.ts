import { basename, join } from 'node:path';
import type { Incoming } from '../command/dispatch.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { Deadline } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import type { Logger } from '../core/logger.ts';
import { QuotaFolder } from '../core/quota-folder.ts';
import type { Settings } from '../core/settings.ts';
import { withDefaultIds } from './commands/default-target.ts';
import type { IdempotencyCache } from './commands/idempotency-cache.ts';
import { type AppCommand, type AppInvocation, dispatchInRuntime } from './commands/table.ts';
import type { Envelope, TextReply } from './envelope/envelope.ts';
import { respond, respondInText } from './envelope/respond.ts';
import { Responses } from './envelope/responses.ts';
import { target } from './model/target.ts';
import { CurrentTargets } from './operations/current-target.ts';
import { Operations } from './operations/evidence/operations.ts';
import { Intents } from './operations/intent/intents.ts';
import type { FindCommand } from './operations/script/calls.ts';
import { Scripts } from './operations/script/scripts.ts';
import { appSettings } from './settings.ts';
import { Browsers } from './targets/browsers.ts';
import { Devices } from './targets/devices.ts';

/** Leaves an extraction its time before an MCP client gives up. */
const RUN_MS = 45_000;

/** Downloads are written by a host, so their folder is measured this often whatever the runtime wrote. */
const ARTIFACT_TRIM_TICKS = 60;

/** Assembles and stops what the runtime holds for apps. Its fields are the services of the app commands. */
export class Apps {
  readonly browsers: Browsers;
  readonly devices: Devices;
  readonly operations: Operations;
  readonly intents: Intents;
  readonly scripts: Scripts;
  readonly currentTargets: CurrentTargets;
  readonly responses: Responses;
  readonly artifacts: QuotaFolder;
  readonly requests: IdempotencyCache = new Map();
  readonly #limits;
  readonly #stopping = new AbortController();
  #ticks = 0;

  constructor(config: ConfigFolder, settings: Settings, findCommand: FindCommand, logger: Logger) {
    const { data } = config;
    const isLive = (kind: string, id: string) =>
      kind === 'intent' ? this.intents.live.has(id) || this.intents.passive.has(id) : this.scripts.live.has(id);
    this.#limits = () => settings.get(appSettings);
    this.operations = new Operations(data, () => this.#limits().evidenceMiB, isLive);
    this.artifacts = new QuotaFolder(join(data, 'artifacts'), () => this.#limits().artifactsMiB, {
      classify: () => (name) => {
        const isInUse = this.browsers.live.some(({ recording }) => recording && basename(recording.spool) === name);
        return { isInUse, isReserved: false };
      },
    });
    this.responses = new Responses(new QuotaFolder(join(data, 'responses'), () => this.#limits().responsesMiB));
    this.browsers = new Browsers(data, this.artifacts.path, settings, logger);
    this.devices = new Devices(config.path, this.artifacts.path, logger);
    const services = { browsers: this.browsers, devices: this.devices, operations: this.operations, logger };
    this.intents = new Intents(services);
    this.scripts = new Scripts({ ...services, config, findCommand });
    this.currentTargets = new CurrentTargets(this.browsers, this.intents);
  }

  get holdings() {
    const { browsers, devices, intents, scripts } = this;
    return {
      browsers: browsers.live.length,
      devices: devices.count,
      operations: intents.live.size + scripts.live.size,
    };
  }

  get busy(): boolean {
    return Object.values(this.holdings).some((count) => count > 0);
  }

  /** Only the runtime's end cancels a command. A client's leaving does not. */
  run(request: JsonObject, call: Omit<Incoming, 'deadline'>, asText = false): Promise<Envelope | TextReply> {
    const { caller } = call;
    const current = this.currentTargets.of(
      caller,
      typeof request.client_id === 'string' ? request.client_id : undefined,
    );
    const contextOf = () => ({ ...this, ...call, current, deadline: new Deadline(RUN_MS, this.#stopping.signal) });
    const complete = (command: AppCommand, args: JsonObject) => withDefaultIds(command, args, contextOf());
    const dispatch = async (invocation: AppInvocation) => {
      const reply = await dispatchInRuntime(invocation, contextOf());
      // Of the web's own commands, those that open a browser or a tab give its target.
      if (invocation.command.platform === 'web')
        current.target = target.safeParse(reply.data.target).data ?? current.target;
      return reply;
    };
    return asText
      ? respondInText(request, caller, dispatch, complete)
      : respond(request, caller, this.responses, dispatch, complete);
  }

  /** Called about once a second. */
  sweep(): void {
    this.currentTargets.sweep();
    this.devices.closeIdle(this.#limits().helperIdleSeconds * 1000);
    if (this.browsers.live.length > 0 && ++this.#ticks % ARTIFACT_TRIM_TICKS === 0)
      this.artifacts.grew(Number.POSITIVE_INFINITY);
    for (const folder of [this.operations.storage, this.responses.storage, this.artifacts]) folder.trim();
  }

  async stop(): Promise<void> {
    const live = [...this.intents.live.values(), ...this.scripts.live.values()];
    const ending = live.map((operation) => operation.cancel('runtime_stopped'));
    this.#stopping.abort(new TillerError('runtime_stopped', 'The runtime was stopped during this request.'));
    await Promise.all([...ending, this.browsers.stop(), this.devices.stop()]);
    this.currentTargets.stop();
  }
}
