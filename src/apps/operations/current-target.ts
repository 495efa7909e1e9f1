import type { Caller, ProcessIdentity } from '../../core/caller.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import { isAlive } from '../../process/identity.ts';
import { partsOf, type Target, targetKey } from '../model/target.ts';
import { Shown } from '../outline/index.ts';
import type { BrowserSession, Browsers } from '../targets/browsers.ts';
import type { Intents } from './intent/intents.ts';
import type { PassiveIntent } from './intent/passive.ts';

/** How long after its last call a caller is forgotten. A client that has exited may still be resumed. */
const IDLE_MS = { exited: 10 * 60_000, other: 24 * 3_600_000 };

const REMEMBERED_SCREENS = 8;

/** A browser with all its tabs, or one app on a device. */
const placeOf = (target: Target) => (target.platform === 'web' ? target.sessionId : JSON.stringify(partsOf(target)));

/** What one caller is working on. Nobody else's call ever defaults to it. */
export class CurrentTarget {
  target: Target | undefined;
  /** The browser that `open` started for this caller, and uses again. */
  browser: BrowserSession | undefined;
  /** The Intent that recorded its latest action, ended or not. */
  intentId: string | undefined;
  /** A client may send several calls at once, and each has to find the target that the one before has left. */
  readonly queue = new SerialQueue();
  usedAtMs = Date.now();
  client: ProcessIdentity | undefined;
  readonly #intents = new Map<string, PassiveIntent>();
  readonly #shown = new Map<string, Shown>();

  constructor(
    readonly isPerson: boolean,
    private readonly intents: Intents,
  ) {}

  get hasExited(): boolean {
    return this.client !== undefined && !isAlive(this.client);
  }

  /** The Intent that records this caller's actions there. */
  intentOn(target: Target): PassiveIntent | undefined {
    const intent = this.#intents.get(placeOf(target));
    intent?.endIfFull();
    return intent?.hasEnded ? undefined : intent;
  }

  /** `origin` is that of the page which it is begun to open. */
  beginIntent(target: Target, goal: string, origin?: string): PassiveIntent {
    const last = this.#intents.get(placeOf(target));
    last?.end();
    const continued = last?.isFull && (origin === undefined || last.leadsTo(origin)) ? last : undefined;
    const intent = this.intents.createPassive(goal, target, continued?.id);
    intent.origin = origin ?? continued?.origin;
    this.#intents.set(placeOf(target), intent);
    this.intentId = intent.id;
    return intent;
  }

  /** Ends the Intents whose target is no longer in use. */
  endIntents(isOver: (target: Target) => boolean): void {
    for (const [place, intent] of this.#intents) {
      const isDone = isOver(intent.start.target);
      if (isDone) intent.end();
      // A full one is kept for the next to name.
      if (isDone || (intent.hasEnded && !intent.isFull)) this.#intents.delete(place);
    }
  }

  /** The outline that this caller was last given of a screen, from which the next changes are counted. */
  shownOf(target: Target): Shown {
    const key = targetKey(target);
    const shown = this.#shown.get(key) ?? new Shown();
    this.#shown.delete(key);
    const [oldest = key] = this.#shown.set(key, shown).keys();
    if (this.#shown.size > REMEMBERED_SCREENS) this.#shown.delete(oldest);
    return shown;
  }
}

/** Each caller's current target. The person is one caller, and so is each conversation of an agent. */
export class CurrentTargets {
  readonly #byCaller = new Map<string, CurrentTarget>();

  constructor(
    private readonly browsers: Browsers,
    private readonly intents: Intents,
  ) {}

  of({ origin, conversation, process: client }: Caller, clientId: string | undefined): CurrentTarget {
    const isPerson = origin === 'person';
    // An agent that can't be told from the next one gets nothing that lasts.
    const who = conversation ?? client ?? clientId ?? crypto.randomUUID();
    const key = isPerson ? origin : JSON.stringify([who, clientId]);
    const current = this.#byCaller.get(key) ?? new CurrentTarget(isPerson, this.intents);
    this.#byCaller.set(key, current);
    current.usedAtMs = Date.now();
    current.client = client ?? current.client;
    return current;
  }

  /** Whether an agent other than this caller works in the browser, and still runs. */
  isAnothers({ sessionId }: BrowserSession, caller: CurrentTarget | undefined): boolean {
    const uses = ({ browser, target }: CurrentTarget) =>
      browser?.sessionId === sessionId || (target?.platform === 'web' && target.sessionId === sessionId);
    return [...this.#byCaller.values()].some((it) => it !== caller && !it.isPerson && uses(it) && !it.hasExited);
  }

  /** Closes such browsers of clients that have exited as stand in another's way. False when there were none. */
  async closeAbandoned(isInTheWay: (browser: BrowserSession) => boolean): Promise<boolean> {
    const abandoned = [...this.#byCaller.values()].flatMap(({ browser, hasExited }) =>
      browser && !browser.host.lost && hasExited && isInTheWay(browser) ? browser : [],
    );
    await Promise.all(abandoned.map((browser) => this.browsers.close(browser)));
    return abandoned.length > 0;
  }

  /** Called about once a second. */
  sweep(nowMs = Date.now()): void {
    const open = new Set(this.browsers.live.map(({ sessionId }) => sessionId));
    for (const [key, current] of this.#byCaller) {
      const { browser, target, isPerson, intentId, queue } = current;
      const idleMs = queue.busy ? 0 : nowMs - current.usedAtMs;
      const isGone = idleMs > IDLE_MS.other || (idleMs > IDLE_MS.exited && current.hasExited);
      current.endIntents((it) => isGone || (it.platform === 'web' && !open.has(it.sessionId)));
      const holdsNothing = idleMs > IDLE_MS.exited && !target && !intentId;
      if (isPerson || !(isGone || holdsNothing)) continue;
      this.#byCaller.delete(key);
      if (browser) void this.browsers.close(browser);
    }
  }

  stop(): void {
    for (const current of this.#byCaller.values()) current.endIntents(() => true);
  }
}
