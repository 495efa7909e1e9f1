import { Attempt } from '../../apps/model/attempt.ts';
import { ActionClock } from '../../apps/model/capture-log.ts';
import type { CommonTasks, TaskRequest } from '../../apps/model/device.ts';
import type { ScreenAddress, ScreenVerbs } from '../../apps/model/provider.ts';
import type { Deadline } from '../../core/deadline.ts';
import { FlutterApps } from '../flutter/apps.ts';
import type { Endpoint } from '../flutter/endpoint.ts';

type Handler<Args, Context> = (request: TaskRequest<Args>, context: Context) => Promise<unknown>;

export type VerbRequest<Verb extends keyof ScreenVerbs> = Parameters<ScreenVerbs[Verb]>[0];

export type TaskHandlers<Tasks> = { [Name in keyof Tasks]: Handler<Tasks[Name], Deadline> };

/** What the providers of Android and iOS share: a table of tasks, Flutter, and one clock for all that changes the device. */
export abstract class PhoneProvider<Tasks> {
  protected readonly clock = new ActionClock();
  protected readonly flutter = new FlutterApps(this.clock, (app, deadline) => this.findVmService(app, deadline));
  protected abstract readonly tasks: TaskHandlers<Tasks>;

  protected readonly flutterTasks: TaskHandlers<Pick<CommonTasks, 'widgets' | 'reload'>> = {
    widgets: async (request, deadline) => (await this.flutterApp(request, deadline)).widgets(request, deadline),
    reload: this.changing(async (request, attempt) =>
      (await this.flutterApp(request, attempt.deadline)).reload(request.restart, attempt),
    ),
  };

  /** The Dart VM service that the app's present process has announced in its log, if that is still there. */
  protected abstract findVmService(app: string, deadline: Deadline): Promise<Endpoint | undefined>;

  /** For when something besides a touch has changed the screen. */
  protected abstract forgetScreen(): void;

  async lifecycle<Name extends keyof Tasks>(
    request: TaskRequest<{ operation: Name } & Tasks[Name]>,
    deadline: Deadline,
  ) {
    return (await this.tasks[request.operation](request, deadline)) ?? {};
  }

  protected flutterApp(address: ScreenAddress, deadline: Deadline) {
    return this.flutter.get(address, deadline);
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
