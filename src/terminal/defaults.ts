import { statSync } from 'node:fs';
import type { Caller } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import { isFolder } from '../process/programs.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';
import { checkFolder } from './shell/locate.ts';

interface Owner {
  current: Session;
  /** Every session that was opened for this owner and may still be live. */
  sessions: Session[];
}

export interface Placed<T> {
  session: Session;
  started: T;
  /** Says so when the command didn't go where the last one did. */
  note?: string | undefined;
}

/** The sessions that `os_run` uses when it is given none. */
export class DefaultSessions {
  readonly #owners = new Map<string, Owner>();
  /** Sessions whose command a caller is still waiting for. */
  readonly #awaited = new Set<Session>();

  constructor(private readonly sessions: Sessions) {}

  has(session: Session): boolean {
    return [...this.#owners.values()].some(({ sessions }) => sessions.includes(session));
  }

  /** Starts something in the caller's default session, or when that is busy, in another in the same folder. */
  async place<T>(
    clientId: string | undefined,
    caller: Caller,
    start: (session: Session) => Promise<T>,
  ): Promise<Placed<T>> {
    const key = ownerKey(clientId, caller);
    const owner = this.#owners.get(key) ?? this.#newOwner(key, clientId, caller);
    const first = owner.current;
    first.lastUse = { at: Date.now(), by: caller.process };
    try {
      return { session: first, started: await start(first) };
    } catch (error) {
      if (!(error instanceof TillerError && ['session_busy', 'session_exited'].includes(error.code))) throw error;
    }

    await first.shell?.refreshCwd();
    const isSpare = (other: Session) =>
      other !== first && other.state === 'idle' && !other.shell?.turns.busy && other.cwd === first.cwd;
    const session = owner.sessions.find(isSpare) ?? this.#open(owner, first, clientId, caller);
    session.lastUse = { ...first.lastUse };
    // Beside a call that is still waiting, the other session is only borrowed. Beside a command that was left
    // running, such as a server, it takes over, so that the next `cd` or `export` lasts.
    if (!this.#awaited.has(first) && owner.current === first) owner.current = session;
    const why = first.state === 'exited' ? 'had ended' : 'was busy';
    const note = `The default session ${first.id} ${why}, so this ran in ${session.id}, in ${session.cwd}, without the variables of ${first.id}.`;
    return { session, started: await start(session), note };
  }

  async whileAwaited<T>(session: Session, waiting: Promise<T>): Promise<T> {
    this.#awaited.add(session);
    return waiting.finally(() => this.#awaited.delete(session));
  }

  /** Lets go of a session that was closed for being idle, so its owner starts afresh. */
  release(session: Session): void {
    for (const [key, { sessions }] of this.#owners) {
      if (sessions.includes(session) && sessions.every(({ shell }) => !shell)) this.#owners.delete(key);
    }
  }

  #newOwner(key: string, clientId: string | undefined, caller: Caller): Owner {
    const current = this.sessions.create({ client_id: clientId }, caller);
    const owner = { current, sessions: [current] };
    this.#owners.set(key, owner);
    return owner;
  }

  #open(owner: Owner, { site: { cwd, startedIn } }: Session, clientId: string | undefined, caller: Caller): Session {
    const session = this.sessions.create(
      { client_id: clientId, cwd: isFolder(cwd) ? cwd : undefined, startedIn },
      caller,
    );
    owner.sessions = [...owner.sessions.filter(({ shell }) => shell), session];
    return session;
  }
}

/** One default session for each client id, else each MCP process, else each folder that the CLI is called from. */
function ownerKey(clientId: string | undefined, { process, origin, cwd }: Caller): string {
  if (clientId !== undefined) return `client ${clientId}`;
  if (process) return `process ${process.pid} ${process.started}`;
  // A folder that was deleted and made again is another one, and the old shell is still in the deleted one.
  return `folder ${origin} ${statSync(checkFolder(cwd)).ino} ${cwd}`;
}
