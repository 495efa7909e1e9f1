import type { Deadline } from '../../core/deadline.ts';
import type { JsonObject } from '../../core/json.ts';
import type { DeviceTask } from '../model/device.ts';
import type { AppAccess } from '../model/provider.ts';
import { type DeviceTarget, partsOf } from '../model/target.ts';
import type { Env } from './check-watch.ts';
import type { Device } from './device.ts';
import type { DeviceOwner } from './ownership.ts';
import { TargetHandle } from './target-handle.ts';

/** One app on one device. Whatever changes the device goes through its ownership. */
export class DeviceHandle extends TargetHandle {
  constructor(
    override readonly target: DeviceTarget,
    access: AppAccess,
    private readonly device: Device,
    private readonly owner: DeviceOwner | undefined,
    artifacts: string,
    env: Env,
  ) {
    super(target, { view: partsOf(target).app, access }, device.queue, artifacts, env, {
      observe: (request, deadline) => device.observe((host) => host.call('observe', request, deadline)),
      act: async (request, deadline) => {
        const { action } = request;
        const write = { actionId: request.actionId, kind: action.action, app: request.view };
        const outcome = await device.write(write, owner, (host) => host.call('act', request, deadline));
        if (outcome.secret && 'value' in action) device.passwords.add(String(action.value));
        return outcome;
      },
      capture: (request, deadline) => device.use((host) => host.call('capture', request, deadline)),
      screenshot: (request, deadline) => device.use((host) => host.call('screenshot', request, deadline)),
    });
  }

  /** A task that changes nothing. */
  ask(task: DeviceTask, deadline: Deadline): Promise<JsonObject> {
    return this.device.use((host) => host.call('lifecycle', { ...this.address, ...task }, deadline));
  }

  change(task: DeviceTask, actionId: string, deadline: Deadline): Promise<JsonObject> {
    return this.queue.run(deadline, () => this.changeUnqueued(task, actionId, deadline));
  }

  /** For an install, whose prompt must be tapped while it is under way. */
  changeUnqueued(task: DeviceTask, actionId: string, deadline: Deadline): Promise<JsonObject> {
    const write = { actionId, kind: task.operation, app: this.address.view };
    const request = { ...this.address, ...task, actionId };
    return this.device.write(write, this.owner, (host) => host.call('lifecycle', request, deadline, true));
  }

  reconcile(deadline: Deadline) {
    const check = () => this.ask({ operation: this.target.platform === 'ios' ? 'status' : 'foreground' }, deadline);
    return this.device.use((_, identity) => this.device.ownership.reconcile(identity, check));
  }
}
