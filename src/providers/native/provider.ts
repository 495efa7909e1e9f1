import { Attempt } from '../../apps/model/attempt.ts';
import { ActionClock } from '../../apps/model/capture-log.ts';
import type { TaskRequest } from '../../apps/model/device.ts';
import type { Deadline } from '../../core/deadline.ts';

type Handler<Args, Context> = (request: TaskRequest<Args>, context: Context) => Promise<unknown>;

export type TaskHandlers<Tasks> = { [Name in keyof Tasks]: Handler<Tasks[Name], Deadline> };

/** What the providers of Android and iOS share: a table of tasks, and one clock for all that changes the device. */
export abstract class PhoneProvider<Tasks> {
  protected readonly clock = new ActionClock();
  protected abstract readonly tasks: TaskHandlers<Tasks>;

  /** For when something besides a touch has changed the screen. */
  protected abstract forgetScreen(): void;

  async lifecycle<Name extends keyof Tasks>(
    request: TaskRequest<{ operation: Name } & Tasks[Name]>,
    deadline: Deadline,
  ) {
    return (await this.tasks[request.operation](request, deadline)) ?? {};
  }

  /** Makes a task an attempt. */
  protected changing<Args>(work: Handler<Args, Attempt>): Handler<Args, Deadline> {
    return (request, deadline) => {
      const begin = () => {
        this.forgetScreen();
        this.clock.begin(request.actionId ?? '');
      };
      return new Attempt(deadline, begin).run(async (attempt) => (await work(request, attempt)) ?? {});
    };
  }
}
