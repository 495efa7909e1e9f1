import { EventEmitter } from 'node:events';
import { App, type Point, type Widget } from './app.ts';

/** Above any pid that the host can have, because the shell's own `kill` is real. */
const FIRST_PID = 4_200_001;

/** Which apps are installed, running and in front, on either platform. */
export class Device extends EventEmitter<{ stop: [id: string] }> {
  readonly apps = new Map<string, App>();
  readonly pids = new Map<string, number>();
  readonly frozen = new Set<string>();
  readonly home: App;
  /** A system dialog, over the app in front. */
  dialog: { app: App; dismiss(): void } | undefined;
  front: App;
  #nextPid = FIRST_PID;

  constructor(homeId: string, homeScreen: string, apps: App[]) {
    super();
    this.home = new App(homeId, () => ({ name: homeScreen, widgets: this.#icons() }), { debuggable: false });
    this.front = this.home;
    this.run(homeId);
    for (const app of apps) this.install(app);
  }

  /** The app that gets touches and keys. */
  get active(): App {
    return this.dialog?.app ?? this.front;
  }

  #icons(): Widget[] {
    return [...this.apps.values()].map((app, index) => {
      const [left, top] = [(index % 4) * 100, 100 + Math.floor(index / 4) * 100];
      return { kind: 'button', text: app.name, box: [left, top, left + 100, top + 100], onTap: () => this.launch(app) };
    });
  }

  install(app: App): void {
    this.apps.set(app.id, app);
    this.home.reset();
  }

  uninstall(id: string): void {
    this.stop(id);
    this.apps.delete(id);
    this.home.reset();
  }

  /** Gives a process its pid, and starts it if it has none. */
  run(id: string): number {
    const pid = this.pids.get(id) ?? this.#nextPid++;
    this.pids.set(id, pid);
    return pid;
  }

  launch(app: App): void {
    if (this.front !== app) this.front.keyboardUp = false;
    this.run(app.id);
    this.front = app;
  }

  goHome(): void {
    this.launch(this.home);
  }

  /** False if it was not running. */
  stop(id: string): boolean {
    if (id === this.home.id || !this.pids.delete(id)) return false;
    this.frozen.delete(id);
    this.apps.get(id)?.reset();
    if (this.front.id === id) this.goHome();
    this.emit('stop', id);
    return true;
  }

  /** The active app, unless it is frozen and so takes no input. */
  get listening(): App | undefined {
    return this.frozen.has(this.active.id) ? undefined : this.active;
  }

  touch(from: Point, to = from, ms = 0): void {
    this.listening?.touch(from, to, ms);
  }

  /** Shows a message over buttons, any of which closes it. */
  showDialog(id: string, name: string, message: Widget, buttons: Omit<Widget, 'kind' | 'box'>[], onBack?: () => void) {
    const closing = (then?: () => void) => () => {
      this.dialog = undefined;
      then?.();
    };
    const rows = buttons.map((button, index): Widget => {
      const top = 360 + index * 56;
      return { ...button, kind: 'button', box: [50, top, 350, top + 50], onTap: closing(button.onTap) };
    });
    const panel: Widget = { kind: 'group', box: [30, 260, 370, 380 + rows.length * 56], children: [message, ...rows] };
    const app = new App(id, () => ({ name, widgets: [panel] }));
    this.front.keyboardUp = false;
    this.dialog = { app, dismiss: closing(onBack) };
    return app;
  }
}

export const dialogText = (text: string, id?: string): Widget => ({ kind: 'text', id, text, box: [50, 280, 350, 340] });
