import { Answered, type Attempt } from '../../apps/model/attempt.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { AndroidApp } from './app.ts';
import { connectionLost } from './server.ts';
import { complaintOf, type RemoteCommand, sh } from './shell.ts';

const DONE = 'tiller-frozen';

type Process = { pid: number; name: string };

/** The system's freezer works on any app, from Android 14. A signal works on debug builds. */
const METHODS: Record<string, (app: string, process: Process, freeze: boolean) => string> = {
  'am-freeze': (_, { name }, freeze) => (freeze ? sh`am freeze --sticky ${name}` : sh`am unfreeze ${name}`),
  signal: (app, { pid }, freeze) => sh`run-as ${app} kill ${freeze ? '-STOP' : '-CONT'} ${pid}`,
};

/** Freezes apps for no longer than this host lives. */
export class Freezer {
  readonly #frozen = new Map<string, RemoteCommand[]>();

  get apps(): string[] {
    return [...this.#frozen].flatMap(([app, holds]) => (holds.some(({ hasEnded }) => !hasEnded) ? app : []));
  }

  /** A frozen app answers nothing, and a touch makes Android offer to close it. */
  assertThawed(app: string): void {
    const frozen = this.apps.find((it) => it === (app || it));
    if (frozen)
      throw new TillerError('app_frozen', `${frozen} is frozen, and can't be read or touched. Use thaw-app first.`);
  }

  async freeze(attempt: Attempt, target: AndroidApp, pid?: number) {
    const { deadline } = attempt;
    const { name: app, phone } = target;
    const processes = await chosenProcesses(target, pid, deadline);
    const complaints: string[] = [];
    for (const [method, line] of Object.entries(METHODS)) {
      // Once the stream is closed, printing would end the shell before it had thawed them all.
      const thaw = processes.map((it) => `${line(app, it, false)} >/dev/null 2>&1`).join('; ');
      const freeze = `${processes.map((it) => `${line(app, it, true)} 2>&1`).join(' && ')}; echo ${DONE} $?`;
      const held = await attempt.request(`freezing ${app}`, async () => {
        const running = await phone.hold(freeze, thaw, deadline);
        const isDone = () => new RegExp(`${DONE} \\d+\\s`).test(running.output.stdout);
        await deadline.until(running.changes, () => isDone() || running.hasEnded);
        if (isDone()) return running;
        running.hangUp();
        throw deadline.expired ? deadline.timeout() : connectionLost(phone.serial, 'while freezing');
      });
      const [text = '', code] = held.output.stdout.split(DONE);
      const complaint = complaintOf({ code: Number(code), text });
      if (complaint === undefined) {
        this.#frozen.set(app, [...(this.#frozen.get(app) ?? []), held]);
        return { packageName: app, action: 'freeze', method, pids: processes.map((it) => it.pid) };
      }
      complaints.push(complaint);
      await held.release(deadline);
    }
    const message = `${app} was not frozen (${complaints.join('; ')}). It takes Android 14, or a debug build.`;
    throw new Answered('signal_failed', message);
  }

  /** Also thaws what someone else froze. */
  async thaw(attempt: Attempt, app: AndroidApp, pid?: number) {
    await this.release(attempt, app.name);
    const processes = await chosenProcesses(app, pid, attempt.deadline);
    const lines = Object.values(METHODS).flatMap((line) => processes.map((it) => line(app.name, it, false)));
    // One of the two ways always fails, and which is no matter.
    await attempt.request(`thawing ${app.name}`, () => app.phone.run(lines.join('; '), attempt.deadline));
    return { packageName: app.name, action: 'thaw', pids: processes.map((it) => it.pid) };
  }

  /** Thaws what was frozen here. */
  async release(attempt: Attempt, app: string): Promise<void> {
    const holds = this.#frozen.get(app)?.filter(({ hasEnded }) => !hasEnded) ?? [];
    if (holds.length > 0)
      await attempt.request(`thawing ${app}`, () => Promise.all(holds.map((held) => held.release(attempt.deadline))));
    this.#frozen.delete(app);
  }
}

async function chosenProcesses(app: AndroidApp, pid: number | undefined, deadline: Deadline): Promise<Process[]> {
  const found = (await app.processes(deadline)).filter((it) => it.pid === (pid ?? it.pid));
  if (found.length > 0) return found;
  if (pid === undefined) throw app.notRunning();
  throw new TillerError('app_process_not_found', `${app.name} has no process ${pid}.`);
}
