import type { Site } from '../test/support/site.ts';
import { Caller } from './caller.ts';
import { BrowserLane } from './lanes/browser.ts';
import { EventLane } from './lanes/events.ts';
import { GoalLane } from './lanes/goal.ts';
import type { Lane } from './lanes/lane.ts';
import { ShellLane } from './lanes/shell.ts';
import { WindowLane } from './lanes/window.ts';
import type { Run } from './run.ts';

const CLIENTS = 20;
const SHELLS_A_CLIENT = 4;

/** The clients and their lanes: a goal and four shells each, and between them two browsers, the window and the events. */
export class Crew {
  readonly callers: Caller[];
  readonly lanes: Lane[];
  readonly #goals: GoalLane[];
  readonly #window: WindowLane;
  readonly #events: EventLane;
  /** The lanes that are to read everything back before their next step, and whom to tell. */
  readonly #auditsDue = new Map<Lane, () => void>();

  constructor(
    private readonly run: Run,
    site: Site,
  ) {
    const connect = () => new Caller(run);
    const [first, second, third, fourth] = [connect(), connect(), connect(), connect()];
    this.callers = [first, second, third, fourth, ...Array.from({ length: CLIENTS - 4 }, connect)];
    const shells = this.callers.flatMap((caller, client) =>
      Array.from(
        { length: SHELLS_A_CLIENT },
        (_, n) => new ShellLane(run, caller, `shell${client * SHELLS_A_CLIENT + n}`),
      ),
    );
    this.#goals = this.callers.map((caller, client) => new GoalLane(run, caller, `goal${client}`));
    this.#window = new WindowLane(run, third, 'window');
    this.#events = new EventLane(run, fourth, 'events');
    const browsers = [
      new BrowserLane(run, first, 'browser0', site),
      new BrowserLane(run, second, 'browser1', site, 'kept'),
    ];
    this.lanes = [...shells, ...this.#goals, ...browsers, this.#window, this.#events];
  }

  /** Works until the run is over, and then reads everything back. */
  async work(): Promise<void> {
    await Promise.all(this.lanes.map((lane) => this.#drive(lane)));
    for (const lane of this.lanes) await lane.audit();
    await this.#events.settle(
      this.#goals.flatMap(({ goals }) => goals),
      this.#window.runs,
    );
  }

  /** Has each lane read everything back, and then work on. */
  async audit(): Promise<void> {
    await Promise.all(this.lanes.map((lane) => new Promise<void>((resolve) => this.#auditsDue.set(lane, resolve))));
  }

  async #drive(lane: Lane): Promise<void> {
    while (!this.run.progress.isOver) {
      const audited = this.#auditsDue.get(lane);
      this.#auditsDue.delete(lane);
      await (audited ? lane.audit().then(audited) : lane.step());
    }
    await lane.finish();
  }
}
