import type { JsonObject } from '../core/json.ts';
import { maskKeys } from '../core/redaction/index.ts';

/** What each kind of risk costs, gravest first. */
export const COSTS = {
  irreversible: "does what can't be undone",
  outside: 'reaches outside the project',
  publish: 'sends work off this machine',
  destructive: 'destroys data or work',
  close_session: 'ends a live session and its processes',
  kill: "ends processes that aren't this session's",
  network: "changes the machine's network set-up",
  install: 'installs or removes software',
  rule: 'is something that a rule says to ask about',
};

export type RiskKind = keyof typeof COSTS;

export const RISK_KINDS = Object.keys(COSTS) as RiskKind[];

/** Something that an agent may do only with the person's consent. */
export interface Risk {
  kind: RiskKind;
  /** The command, or the part of it that does this. */
  what: string;
  /** What it would cost, as a sentence without its full stop. A function is called only if somebody is asked. */
  cost?: string | (() => Promise<string>) | undefined;
  /** The absolute paths at stake. A refusal covers these, by whatever command they are reached next. */
  paths?: readonly string[] | undefined;
  /** No snapshot can hold what is at stake, so an autonomous goal asks too. */
  isUnsaved?: boolean | undefined;
}

/** What the person is asked about. One question covers all the risks of a command. */
export interface Question {
  risks: readonly Risk[];
  /** The whole command, as the agent gave it. Default: the first risk's `what`. */
  command?: string | undefined;
  /** Where it would run. Default: the caller's folder. */
  cwd?: string | undefined;
  /** It is a goal's check, so a yes is for more than one run. */
  repeats?: boolean | undefined;
}

/** A question whose place is settled. `project` is the agent's own. */
export interface PlacedQuestion extends Question {
  command: string;
  cwd: string;
  project: string;
}

const MAX_COSTS = 5;

/** A cost may start with its verb, as "deletes 14 files" does. */
export const asSentence = ({ what, cost }: { what: string; cost: string }) =>
  /^[a-z]/.test(cost) ? `\`${what}\` ${cost}` : cost;

/** What some risks would cost, in sentences, without the last full stop. */
export async function costOf(risks: readonly Risk[]): Promise<string> {
  const wordsFor = async ({ kind, what, cost = `\`${what}\` ${COSTS[kind]}` }: Risk) => {
    const words = typeof cost === 'string' ? cost : await cost();
    return risks.length > 1 ? asSentence({ what, cost: words }) : words;
  };
  const costs = new Set(await Promise.all(risks.slice(0, MAX_COSTS).map(wordsFor)));
  const more = risks.length > MAX_COSTS ? [`The command has ${risks.length - MAX_COSTS} more risky parts`] : [];
  return maskKeys([...costs, ...more].join('. '));
}

/** An autonomous goal may do whatever Tiller can undo, and ordinary work such as installing. */
export const asksInAGoal = ({ kind, isUnsaved }: Risk) =>
  isUnsaved === true || kind === 'irreversible' || kind === 'outside' || kind === 'rule';

const DEFAULT_WAIT_MS = 30_000;

/** How long a call with these arguments waits for the person. */
export function approvalWaitOf({ timeout_ms, wait_ms }: JsonObject): number {
  return [timeout_ms, wait_ms].find((ms) => typeof ms === 'number') ?? DEFAULT_WAIT_MS;
}
