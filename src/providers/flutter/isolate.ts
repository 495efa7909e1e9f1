import { z } from 'zod';
import type { Deadline } from '../../core/deadline.ts';
import { Emitter } from '../../core/emitter.ts';
import { TillerError } from '../../core/errors.ts';
import { isGone, type VmEvent, type VmService } from './vm-service.ts';

/** How long an app that is starting gets to bring Flutter up. */
const STARTUP_MS = 5000;

const vmSchema = z.object({ isolates: z.array(z.object({ id: z.string() })) });
const isolateSchema = z.object({
  extensionRPCs: z.array(z.string()).default([]),
  pauseEvent: z.object({ kind: z.string() }).optional(),
});

const isFlutters = (extension: unknown) => typeof extension === 'string' && extension.startsWith('ext.flutter.');

/** Keeps track of the isolate that runs Flutter, which a hot restart replaces. */
export class FlutterIsolate {
  readonly #changed = new Emitter();
  readonly #gone = new Set<string>();
  /** The oldest comes first. Later ones are background engines, until it ends. */
  readonly #alive = new Set<string>();

  constructor(
    private readonly vm: VmService,
    private readonly onChange: (change: 'started' | 'exited', isolateId: string) => void,
  ) {}

  get id(): string | undefined {
    return [...this.#alive][0];
  }

  async follow(deadline: Deadline): Promise<void> {
    await this.vm.listen('Isolate', (event) => this.#hear(event), deadline);
    let isPaused = false;
    for (const { id } of (await this.vm.call('getVM', {}, vmSchema, deadline)).isolates) {
      try {
        const isolate = await this.vm.call('getIsolate', { isolateId: id }, isolateSchema, deadline);
        if (isolate.extensionRPCs.some(isFlutters) && !this.#gone.has(id)) this.#alive.add(id);
        isPaused ||= isolate.pauseEvent?.kind === 'PauseStart';
      } catch (error) {
        if (!isGone(error)) throw error;
      }
    }
    await this.#waitForId(deadline, isPaused);
  }

  /** Runs `work` in the isolate, and once more in its successor when a restart overtakes it. */
  async use<T>(work: (isolateId: string) => Promise<T>, deadline: Deadline): Promise<T> {
    const id = await this.#waitForId(deadline);
    try {
      return await work(id);
    } catch (error) {
      if (!isGone(error)) throw error;
      this.#remove(id);
      return work(await this.#waitForId(deadline));
    }
  }

  /** Resolves false when the deadline passes with no other isolate in that one's place. */
  replaces(isolateId: string, deadline: Deadline): Promise<boolean> {
    return deadline.until(this.#changed.subscribe, () => this.id !== undefined && this.id !== isolateId);
  }

  async #waitForId(deadline: Deadline, isPaused = false): Promise<string> {
    await deadline.within(STARTUP_MS).until(this.#changed.subscribe, () => this.id !== undefined);
    if (this.id !== undefined) return this.id;
    const message = isPaused
      ? 'The app is paused at its start, so Flutter is not running yet. Resume it in the debugger, or start it without --start-paused.'
      : "No isolate of this Dart VM runs Flutter. Try again once the app has started, and check that the URL is a Flutter app's.";
    throw new TillerError('no_flutter_isolate', message);
  }

  #hear({ kind, isolate, extensionRPC }: VmEvent): void {
    if (!isolate) return;
    if (kind === 'IsolateExit') this.#remove(isolate.id);
    if (!isFlutters(extensionRPC) || this.#alive.has(isolate.id) || this.#gone.has(isolate.id)) return;
    this.#alive.add(isolate.id);
    this.onChange('started', isolate.id);
    this.#changed.fire();
  }

  #remove(id: string): void {
    this.#gone.add(id);
    if (this.#alive.delete(id)) this.onChange('exited', id);
    this.#changed.fire();
  }
}
