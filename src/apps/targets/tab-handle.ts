import { z } from 'zod';
import { Deadline } from '../../core/deadline.ts';
import { toFailure } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import type { SerialQueue } from '../../core/serial-queue.ts';
import type { AppAction } from '../model/actions.ts';
import type { PixelSize } from '../model/geometry.ts';
import type { MirrorFrame, MirrorProvider, RelayRequest, RelayResult } from '../model/mirror.ts';
import type { ActionOutcome, Provider, ScreenVerbs } from '../model/provider.ts';
import type { WebTarget } from '../model/target.ts';
import { type Env, isCheck, noteRules } from './check-watch.ts';
import type { Host } from './host.ts';
import { TargetHandle } from './target-handle.ts';

export type BrowserHost = Host<Provider & MirrorProvider>;

/** How long a person's navigation lets the running action go on before it stops that action's load. */
const PATIENCE_MS = 500;
const CALL_MS = 10_000;

const rulesSchema = z.object({ urls: z.array(z.string()) });

/** One tab of a browser, for an agent and for the block that shows it. */
export class TabHandle extends TargetHandle {
  constructor(
    override readonly target: WebTarget,
    private readonly host: BrowserHost,
    queue: SerialQueue,
    artifacts: string,
    env: Env,
  ) {
    const view = target.targetId;
    const reportRules = async (deadline: Deadline) => {
      const listed = await host.call('lifecycle', { operation: 'listRules', view }, deadline);
      noteRules(env, rulesSchema.parse(listed).urls);
    };
    const watched =
      <Request, Result>(verb: (request: Request, deadline: Deadline) => Promise<Result>) =>
      (request: Request, deadline: Deadline) =>
        isCheck(env) ? reportRules(deadline).then(() => verb(request, deadline)) : verb(request, deadline);
    // A step is checked against its platform's list before it comes here.
    const act: ScreenVerbs['act'] = (request, deadline) =>
      host.call('act', { ...request, action: request.action as AppAction, byCheck: isCheck(env) }, deadline);
    super(target, { view }, queue, artifacts, env, {
      observe: watched((request, deadline) => host.call('observe', request, deadline)),
      // A check may begin by clearing the rules.
      act: (request, deadline) => (request.action.action === 'unmock' ? act : watched(act))(request, deadline),
      capture: watched((request, deadline) => host.call('capture', request, deadline)),
      screenshot: watched((request, deadline) => host.call('screenshot', request, deadline)),
    });
  }

  /** Sets the conditions of a tab that has loaded nothing yet. Gives the failure, if there is one. */
  async prepare(steps: AppAction[], deadline: Deadline): Promise<JsonObject | undefined> {
    try {
      for (const action of steps)
        await this.host.call(
          'act',
          { ...this.address, action, actionId: crypto.randomUUID(), byCheck: isCheck(this.callerEnv) },
          deadline.within(CALL_MS),
        );
      return undefined;
    } catch (error) {
      return { ...toFailure(error), dispatched: false };
    }
  }

  /** An action from the block's controls. No observation follows, since that would use up an agent's `changes`. */
  async actFromBlock(action: AppAction, keepDownloadsIn: string, deadline: Deadline): Promise<ActionOutcome> {
    const { host, address } = this;
    const act = () =>
      host.call('act', { ...address, action, actionId: crypto.randomUUID(), keepDownloadsIn }, deadline);
    // Whatever is in the queue may be waiting for this answer.
    if (action.action === 'dialog') return act();
    const interrupt = () => host.call('lifecycle', { ...address, operation: 'interrupt' }, new Deadline(CALL_MS));
    const impatience = setInterval(() => interrupt().catch(() => {}), PATIENCE_MS);
    const begin = () => {
      clearInterval(impatience);
      return act();
    };
    return this.queue.run(deadline, begin).finally(() => clearInterval(impatience));
  }

  // The person's input and the pictures never wait in the queue, so no action can freeze the block.

  relay(request: RelayRequest, deadline: Deadline): Promise<RelayResult> {
    return this.host.call('relay', { ...this.address, ...request }, deadline.within(CALL_MS));
  }

  mirror(size: PixelSize | undefined): Promise<void> {
    return this.host.call('mirror', { ...this.address, size }, new Deadline(CALL_MS));
  }

  nextFrame(options?: { now: true }): Promise<MirrorFrame> {
    return this.host.call('nextFrame', { ...this.address, ...options }, new Deadline(CALL_MS));
  }
}
