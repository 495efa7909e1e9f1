// What undo keeps on the disk. The hooks read it too, and can't afford to load the schema library.
import type { StoredSchema } from '../../core/json-store.ts';
import type { RawName } from '../names.ts';
import type { Version } from './versions.ts';

/** What is known of the agent behind a call. A hook tells the conversation, and an MCP server at least its own process. */
export interface Agent {
  conversation?: string | undefined;
  pid?: number | undefined;
  goal?: string | undefined;
}

/** Nothing known says that they are two. */
export function mayBeSame(one: Agent, other: Agent): boolean {
  if (one.conversation && other.conversation) return one.conversation === other.conversation;
  return !one.pid || !other.pid || one.pid === other.pid;
}

/** A file's inode, time of change and size, which tell it from any other version. A folder has its time of birth. */
export type Stamp = [inode: number, time: number, size: number];

/** In a longer call, the person has had time to change files too. */
export const QUICK_MS = 10_000;

/** One command or tool call of an agent's. Names start from the history's root. */
export interface Call {
  agent: Agent;
  /** It is a tool of the client's own. `relay` is one that has Tiller run a command, which is then a call by itself. */
  via: 'shell' | 'hook' | 'relay';
  from: number;
  /** Absent when its end was never seen. */
  to?: number | undefined;
  named: RawName[];
  /** Those of them that it only sets back to what git has. */
  reset?: RawName[] | undefined;
  /** It may change files that it doesn't name. */
  isOpen: boolean;
  /** It writes to a file that it names, and doesn't only delete. */
  writes: boolean;
  /** The named files as it found them. */
  found: [RawName, Stamp][];
  /** Those that it replaces while git holds them unchanged, so that all which is new in them is its own. */
  renewed?: RawName[];
  /** The files as it left them, each with the version that it was made from, if any. */
  made: [RawName, Stamp, Stamp?][];
}

/** A file at stake, as a command found it. */
export interface Stake extends Version {
  name: RawName;
  changedAt: number;
  /** Only the snapshot's extra tree holds it. */
  isExtra?: boolean;
}

export interface Change {
  name: RawName;
  before?: Version | undefined;
  after?: Version | undefined;
  /** `both` is also for a change that may as well be either's. */
  by: 'agent' | 'other' | 'both';
}

/** What came of a point's command, turn or goal. */
export interface Outcome {
  /** When its agent last did anything. */
  at: number;
  changes: Change[];
  /** What changed, and is in no snapshot. */
  unsaved: RawName[];
  /** What undo leaves as it is in git, in sentences. */
  gitNotes: string[];
  /** The points within it. */
  inner: string[];
}

/** A moment that undo can go back to. It has the id of its snapshot, and lasts as long. */
export interface Point {
  id: string;
  kind: 'command' | 'turn' | 'goal' | 'undo';
  label: string;
  /** The project of the snapshot's store, from which its names start. */
  project: string;
  agent: Agent;
  from: number;
  /** A command's own call, with names that start from the project. */
  call?: Call | undefined;
  stakes: Stake[];
  /** The files at stake that couldn't be saved. */
  unsaved: RawName[];
  /** Git's HEAD, branches, tags and stashes, each with its commit. */
  refs: [string, string][];
  /** Absent until its end. */
  outcome?: Outcome | undefined;
  undoneAt?: number | undefined;
  /** For an undo, the points that it undid. */
  undid?: string[] | undefined;
}

/** A call or a turn that has begun. */
export interface Begun {
  root: string;
  call?: Call | undefined;
  point?: string | undefined;
}

/** Accepts an object whose fields have these types. */
function schemaOf<Value>(types: Partial<Record<keyof Value, string>>): StoredSchema<Value> {
  const typeOf = (value: unknown) => (Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value);
  return {
    safeParse: (fields) =>
      Object.entries(types).every(([name, type]) => typeOf(fields[name]) === type) ? { data: fields as Value } : {},
  };
}

export const callSchema = schemaOf<Call>({
  agent: 'object',
  from: 'number',
  named: 'array',
  found: 'array',
  made: 'array',
});

export const pointSchema = schemaOf<Point>({
  id: 'string',
  label: 'string',
  project: 'string',
  agent: 'object',
  from: 'number',
  stakes: 'array',
  unsaved: 'array',
  refs: 'array',
});

export const begunSchema = schemaOf<Begun>({ root: 'string' });
