// Who changed a file, as far as the agents' calls and the file's time of change can tell.
import { join } from 'node:path';
import { covering, type RawName, rawName, readableName } from '../names.ts';
import { CLOCK_TICK_MS } from '../snapshots/listing.ts';
import { type Call, type Change, mayBeSame, type Point, QUICK_MS } from './records.ts';
import { nameIn } from './versions.ts';

/** The same call, with names that start from another folder. */
export function seenFrom(project: string, root: string, call: Call): Call {
  if (project === root) return call;
  const rename = (name: RawName) => nameIn(project, readableName(join(rawName(root), name)));
  const found = call.found.map(([name, stamp]): Call['found'][number] => [rename(name), stamp]);
  return { ...call, named: call.named.map(rename), reset: call.reset?.map(rename), found };
}

const spans = ({ from, to = Number.POSITIVE_INFINITY }: Call, time: number) =>
  time >= from - CLOCK_TICK_MS && time <= to + 1;

/** What a changed file tells of its change. */
interface Trace {
  /** When it was written. A file that is gone or was moved has no such time. */
  time: number | undefined;
  /** For a file that is gone, when its folder last changed. */
  goneBy?: number | undefined;
  /** Putting it back loses nothing, since it is missing, empty or as git has it. */
  isHarmless: boolean;
}

export const isQuick = ({ from, to = Number.POSITIVE_INFINITY }: Call) => to - from < QUICK_MS;
const isEarly = ({ from }: Call, time = from) => time - from < QUICK_MS;
const mayExplain = (call: Call, time: number | undefined) => call.isOpen && (time === undefined || spans(call, time));

/** A call whose end wasn't seen may have been over by any time. */
function explainsNamed(call: Call, name: RawName, { time, isHarmless }: Trace): boolean {
  if (time === undefined) return true;
  if (!spans(call, time)) return false;
  if (isHarmless || (call.writes && isEarly(call, time))) return true;
  // In `git reset --hard && npm test`, what is written to a reset file during the tests may be the person's.
  return call.to !== undefined && (isEarly(call, time) || !call.reset?.includes(name));
}

export class Authors {
  /** The calls of the point's agent. */
  readonly own: Call[];
  readonly #others: Call[];
  readonly #stakes: Set<RawName>;
  readonly #tests = new Map<Call, (name: RawName) => boolean>();
  /** No tool call can be seen, so whatever no other agent did is taken for the turn's. */
  readonly isBlind: boolean;

  /** `calls` are all that were made since the point. */
  constructor(
    private readonly point: Point,
    private readonly calls: readonly Call[],
    private readonly seesTools: boolean,
  ) {
    const direct = calls.filter(({ via }) => via !== 'relay');
    this.own = point.call ? [point.call] : direct.filter((call) => this.isOwn(call));
    this.#others = direct.filter((call) => !this.isOwn(call));
    this.#stakes = new Set(point.stakes.map(({ name }) => name));
    this.isBlind = point.kind === 'turn' && !seesTools;
  }

  isOwn({ agent, via, from }: Pick<Call, 'agent' | 'via' | 'from'>): boolean {
    const { agent: own, kind } = this.point;
    if (own.goal && agent.goal) return own.goal === agent.goal;
    if (kind !== 'turn' || via !== 'shell' || !this.seesTools) return mayBeSame(own, agent);
    // Not every client names its conversation to an MCP server, but each tells its hooks that it calls one.
    const relays = (call: Call) => call.via === 'relay' && mayBeSame(own, call.agent) && spans(call, from);
    return (agent.conversation !== undefined && agent.conversation === own.conversation) || this.calls.some(relays);
  }

  of(name: RawName, trace: Trace): Change['by'] {
    const { time } = trace;
    const names = (call: Call) => this.#names(call, name);
    const didByName = (call: Call) => names(call) && explainsNamed(call, name, trace);
    if (this.own.some(didByName)) return 'agent';
    if (!this.#others.some(didByName)) {
      if (this.isBlind) return 'agent';
      const isContested = this.#others.some((call) => time !== undefined && isQuick(call) && mayExplain(call, time));
      if (this.own.some((call) => this.#explainsUnnamed(call, trace))) return isContested ? 'both' : 'agent';
    }
    return this.own.some(names) || this.#stakes.has(name) ? 'both' : 'other';
  }

  #explainsUnnamed(call: Call, { time, goneBy, isHarmless }: Trace): boolean {
    if (!mayExplain(call, time)) return false;
    if (this.point.call)
      return isQuick(call) || (isHarmless && (call.to !== undefined || isEarly(call, time ?? goneBy)));
    if (time !== undefined) return isQuick(call);
    const touchedFolder = (each: Call) => each.to !== undefined && (goneBy === undefined || spans(each, goneBy));
    return call.to !== undefined && this.own.some(touchedFolder);
  }

  /** Whether the version of this time was written since the point, and not by its agent. */
  isForeign(name: RawName, time: number): boolean {
    return time > this.point.from + 1 && this.of(name, { time, isHarmless: false }) !== 'agent';
  }

  /** The files in which its calls found changes of somebody else, each with the time of the last. */
  get mixed(): Map<RawName, number> {
    const found = this.own.flatMap((call) => call.found).filter(([, [, , size]]) => size >= 0);
    return new Map(found.flatMap(([name, [, time]]) => (this.isForeign(name, time) ? [[name, time]] : [])));
  }

  #names(call: Call, name: RawName): boolean {
    const test = this.#tests.get(call) ?? (call.named.includes('') ? () => true : covering(call.named));
    this.#tests.set(call, test);
    return test(name);
  }
}
