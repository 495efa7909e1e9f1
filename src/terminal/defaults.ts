import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../core/caller.ts';
import type { Deadline } from '../core/deadline.ts';
import { hasCode } from '../core/errors.ts';
import { isFolder } from '../process/programs.ts';
import { findInnerPrompt } from './input-receiver.ts';
import { QUIET_MS } from './live-shell.ts';
import { sessionBusy } from './refusals.ts';
import { startCommand } from './run.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';
import { checkFolder } from './shell/locate.ts';
import { variablesIn } from './shell/variables.ts';
import type { SessionGroup, SupervisedCall } from './supervisor.ts';
import { waitFor } from './wait.ts';

const isFree = ({ state, shell }: Session) => state === 'idle' && !shell?.queue.busy;

/** The sessions that `os_run` uses when it is given none. */
export class DefaultSessions {
  readonly #owners = new Map<string, SessionGroup>();
  /** Sessions whose command a caller is still waiting for. */
  readonly #awaited = new Set<Session>();

  constructor(private readonly sessions: Sessions) {}

  has(session: Session): boolean {
    return [...this.#owners.values()].some(({ sessions }) => sessions.includes(session));
  }

  /** The caller's default session, unless it has none, or has changed its own variables since that one began. */
  find(clientId: string | undefined, caller: Caller): Session | undefined {
    const session = this.#owners.get(ownerKey(clientId, caller))?.current;
    const isSame = (env: Record<string, string>) => isDeepStrictEqual(variablesIn(env), variablesIn(caller.env ?? env));
    return session?.shell && isSame(session.shellContext.inheritedEnv) ? session : undefined;
  }

  groupOf(clientId: string | undefined, caller: Caller): SessionGroup {
    const key = ownerKey(clientId, caller);
    return this.#owners.get(key) ?? this.#newOwner(key, clientId, caller);
  }

  /**
   * Starts a command in a group's current session. While a server or a build keeps that busy, it goes to a spare
   * one with the same folder and exported variables, and `note` says so.
   */
  async startCommand(text: string, owner: SessionGroup, call: SupervisedCall, cwd?: string) {
    const { caller, deadline } = call;
    const startIn = async (session: Session, folder?: string, note?: string) => {
      return { session, command: await startCommand(session, text, call, { enter: folder, cwd }), note };
    };
    const first = owner.current;
    first.lastUse = { at: Date.now(), by: caller.process };
    for (const borrowed of owner.borrowed) {
      first.takeOverRemote(borrowed);
      if (borrowed.shell?.inner.isExpected) return startIn(borrowed);
      if (borrowed.state === 'idle' || !borrowed.shell) owner.borrowed.delete(borrowed);
      else if (!this.#awaited.has(borrowed)) await this.#refuseAtInnerPrompt(borrowed, deadline);
    }
    try {
      return await startIn(first);
    } catch (error) {
      if (!hasCode(error, 'session_busy', 'session_exited')) throw error;
      // Another shell would be held up by the same dotfiles.
      if (hasCode(error, 'session_busy') && first.shell?.tracker.phase === 'starting') throw error;
    }
    if (!isFree(first)) await this.#refuseAtInnerPrompt(first, deadline);
    if (isFree(first)) return startIn(first);
    if (first.shell?.inner.isExpected) throw await sessionBusy(first);

    await first.shell?.refreshCwd();
    const isSpare = (other: Session) =>
      other !== first && isFree(other) && !other.shell?.inner.isExpected && other.cwd === first.cwd;
    const { cwd: lastFolder, startedIn } = first.shellContext;
    const session =
      owner.sessions.find(isSpare) ??
      owner.openSpare({ cwd: isFolder(lastFolder) ? lastFolder : undefined, startedIn }, caller);
    session.lastUse = { ...first.lastUse };
    session.takeOverRemote(first);
    // Beside a call that is still waiting, the other session is only borrowed. Beside a command that was left
    // running, such as a server, it takes over, so that the next `cd` or `export` lasts.
    if (!this.#awaited.has(first) && owner.current === first) owner.current = session;
    else owner.borrowed.add(session);
    if (first.shell) session.shell?.variables.adopt(first.shell.variables.current);
    const [why, has] = first.shell ? ['was busy', 'with the exported'] : ['had ended', 'without the'];
    // A new shell's dotfiles may change its folder, so the command is sent back to this one.
    const folder = session.cwd;
    const note = `${owner.title} ${first.id} ${why}, so this ran in ${session.id}, in ${cwd ?? folder}, ${has} variables of ${first.id}.`;
    return startIn(session, folder, note);
  }

  async whileAwaited<T>(session: Session, waiting: Promise<T>): Promise<T> {
    this.#awaited.add(session);
    return waiting.finally(() => this.#awaited.delete(session));
  }

  /** Forgets a session that was closed for being idle, so its owner starts afresh. */
  release(session: Session): void {
    for (const [key, { sessions }] of this.#owners) {
      if (sessions.includes(session) && sessions.every(({ shell }) => !shell)) this.#owners.delete(key);
    }
  }

  /** A command that was meant for a remote shell or a REPL must not run in a local shell instead. */
  async #refuseAtInnerPrompt(session: Session, deadline: Deadline): Promise<void> {
    const { shell } = session;
    if (!shell) return;
    if (shell.inner.top) throw await sessionBusy(session, shell.inner.top.where);
    // A program that was left running a moment ago may not have come to its prompt yet.
    const age = Date.now() - (shell.tracker.current?.startedAt ?? 0);
    const settling = deadline.within(this.#awaited.has(session) ? 0 : QUIET_MS - age);
    await waitFor(session, settling, () => session.state !== 'running');
    const isBusy = () => session.shell && !shell.beingEnded && session.state !== 'idle';
    const inner = isBusy() ? await findInnerPrompt(shell) : undefined;
    if (inner && isBusy()) throw await sessionBusy(session, inner);
  }

  #newOwner(key: string, clientId: string | undefined, caller: Caller): SessionGroup {
    const current = this.sessions.open({ client_id: clientId, isDefault: true }, caller);
    for (const [earlier, owner] of this.#owners) if (owner.current === current) this.#owners.delete(earlier);
    current.record.defaultOf = key;
    // The caller may have outlived a runtime, and the connection that it had open.
    for (const earlier of this.sessions.all()) if (earlier.record.defaultOf === key) current.takeOverRemote(earlier);
    const owner: SessionGroup = {
      title: 'The default session',
      current,
      sessions: [current],
      borrowed: new Set(),
      openSpare: (place, opener) => {
        const session = this.sessions.create({ ...place, client_id: clientId, isDefault: true }, opener);
        session.record.defaultOf = key;
        owner.sessions = [...owner.sessions.filter(({ shell }) => shell), session];
        return session;
      },
    };
    this.#owners.set(key, owner);
    return owner;
  }
}

/** One default session for each client id, else each chat of an MCP process, else each folder that the CLI is called from. */
function ownerKey(clientId: string | undefined, { process, conversation, origin, cwd }: Caller): string {
  if (clientId !== undefined) return `client ${clientId}`;
  // A helper of Codex's is of the same conversation, and may have a folder of its own.
  if (process) return `process ${process.pid} ${process.started} ${conversation ? `${conversation} ${cwd}` : ''}`;
  // A folder that was deleted and made again is another one, and the old shell is still in the deleted one.
  return `folder ${origin} ${statSync(checkFolder(cwd)).ino} ${cwd}`;
}
