import { rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ShellContext } from '../command/call.ts';
import { type Caller, currentEnvironment, OPENER_BLOCK_VARIABLE } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { invalidArgument, TillerError } from '../core/errors.ts';
import { listFolder, makePrivateFolder } from '../core/files.ts';
import type { Logger } from '../core/logger.ts';
import { resolveTyped } from '../core/paths.ts';
import type { Settings } from '../core/settings.ts';
import { isAlive } from '../process/identity.ts';
import { findOnPath } from '../process/programs.ts';
import type { LiveShell } from './live-shell.ts';
import { dividerAfter } from './output/divider.ts';
import { recordStore, type SessionRecord } from './record.ts';
import { savedEnvironmentStore, watchEnvironment } from './saved-environment.ts';
import { Session } from './session.ts';
import { MIB, terminalSettings } from './settings.ts';
import { checkFolder, defaultShell, locateShell } from './shell/locate.ts';

export const DEFAULT_SIZE = { cols: 120, rows: 30 };

const SESSION_ID = /^s(\d+)$/;

/** The id of a session, a command or a goal. */
const LIKE_AN_ID = /^\s*(?:s\d+(?:\.c\d+)?|g\d+)\s*$/i;

interface SessionOptions {
  shell?: string;
  cwd?: string;
  /** For a session that carries on from another: the folder where that one started. */
  startedIn?: string;
  env?: Record<string, string>;
  name?: string;
  cols?: number;
  rows?: number;
  client_id?: string;
  /** `os_run` uses it when it is given no session, so no other request is handed the same shell. */
  isDefault?: boolean;
}

/** What the window asks of a session that it makes for one of its blocks. */
export interface BlockOptions {
  attended: boolean;
  env: Record<string, string>;
  /** Output of the block's earlier session, which this one's log begins with. */
  history: Buffer | undefined;
}

/** Every session of this config folder, live or ended, oldest first. */
export class Sessions {
  readonly #folder: string;
  readonly #sessions = new Map<string, Session>();
  /** The options that each shell was opened with, as JSON. A block's shell has none. */
  readonly #requests = new WeakMap<LiveShell, string>();
  #lastNumber = 0;
  /** Hears of each session that is made for an agent. */
  onAgentSession: ((session: Session) => void) | undefined;

  constructor(
    private readonly config: ConfigFolder,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {
    this.#folder = join(config.data, 'sessions');
  }

  /** Opens the sessions on disk. The promise is for the end of what a killed runtime left running. */
  async load(): Promise<void> {
    const numbers = listFolder(this.#folder).flatMap((name) => Number(SESSION_ID.exec(name)?.[1]) || []);
    const opened = numbers
      .sort((a, b) => a - b)
      .map(async (number) => {
        this.#lastNumber = number;
        const folder = join(this.#folder, `s${number}`);
        try {
          // There is none for a session whose creation was never acknowledged.
          const record = recordStore(folder).read(() => this.logger.info(`${folder} is damaged, and left as it is`));
          if (!record) return;
          const session = new Session(folder, record, this.logger);
          this.#sessions.set(session.id, session);
          if (!record.exit) await session.recover();
        } catch (error) {
          this.logger.error(`opening ${folder}, which is left as it is`, error);
        }
      });
    await Promise.all(opened);
  }

  /** With a client id, only that client's sessions. */
  all(clientId?: string): Session[] {
    return [...this.#sessions.values()].filter(({ record }) => clientId === undefined || record.clientId === clientId);
  }

  live(): Session[] {
    return this.all().filter(({ shell }) => shell);
  }

  /** Finds a session by its id or its name, and counts that as a use of it. */
  use({ session_id, client_id }: { session_id: string; client_id?: string }, caller: Caller): Session {
    const session = this.#sessions.get(session_id) ?? this.#byName(session_id, client_id);
    if (!session || (client_id !== undefined && session.record.clientId !== client_id)) {
      const whose = client_id === undefined ? '' : ` for client_id ${client_id}`;
      const message = `There is no session ${session_id}${whose}. os_list_sessions shows them.`;
      throw new TillerError('session_not_found', message, { field: 'session_id' });
    }
    session.lastUse = { at: Date.now(), by: caller.process ?? session.lastUse.by };
    return session;
  }

  find(id: string): Session | undefined {
    return this.#sessions.get(id);
  }

  /** The session that a command line was run in, if the request brought its variables. */
  holding({ env = {} }: Caller): Session | undefined {
    return env.TILLER_CONFIG === this.config.path ? this.find(env.TILLER_SESSION ?? '') : undefined;
  }

  /** Where a session with these options would be. */
  shellContextFor(options: SessionOptions, caller: Caller): ShellContext {
    const inheritedEnv = caller.env ?? currentEnvironment();
    const env = { ...inheritedEnv, ...options.env };
    const cwd = checkFolder(resolveTyped(caller.cwd, options.cwd ?? '.', env.HOME));
    return { cwd, startedIn: options.startedIn ?? cwd, inheritedEnv, env };
  }

  /** Like `create`, but a caller who asks again gets the shell that is still stuck in its dotfiles, not one more. */
  open(options: SessionOptions, caller: Caller, mayTake = (_: Session) => true): Session {
    const { cwd, inheritedEnv } = this.shellContextFor(options, caller);
    const same = this.#stuck().find(
      ({ session, request }) =>
        request === requestOf(options, cwd, caller) &&
        isDeepStrictEqual(session.shellContext.inheritedEnv, inheritedEnv) &&
        mayTake(session) &&
        isFreeFor(session, caller.process),
    );
    return same ? this.use({ session_id: same.session.id }, caller) : this.create(options, caller);
  }

  /** Stuck shells whose callers have gone on to another of the same kind, as one goal after another does. */
  superseded(): Session[] {
    const stuck = this.#stuck();
    return stuck.flatMap(({ session, request }, index) => {
      const later = stuck.slice(index + 1).filter((other) => other.request === request);
      return later.some((other) => isFreeFor(session, other.session.lastUse.by)) ? [session] : [];
    });
  }

  create(options: SessionOptions, caller: Caller, block?: BlockOptions): Session {
    if (LIKE_AN_ID.test(options.name ?? ''))
      throw invalidArgument('name', `must not look like an id, as ${options.name} does. Choose a word, such as web.`);
    const { program, context } = this.#prepare(options, caller);
    const id = `s${++this.#lastNumber}`;
    const session = this.#newSession({
      id,
      name: options.name ?? null,
      clientId: options.client_id ?? null,
      shell: program,
      cwd: context.cwd,
      pid: 0,
      cols: options.cols ?? DEFAULT_SIZE.cols,
      rows: options.rows ?? DEFAULT_SIZE.rows,
      marks: false,
      createdAt: Date.now(),
    });
    try {
      makePrivateFolder(session.folder);
      if (block?.history) session.transcript.append(block.history);
      this.#start(session, options, context, caller, block);
    } catch (error) {
      rmSync(session.folder, { recursive: true, force: true });
      throw error;
    }
    if (!block) this.#requests.set(session.requireShell(), requestOf(options, context.cwd, caller));
    if (options.name !== undefined) this.keepEnvironment(session);
    return session;
  }

  /** It has a name that no live session has taken, and its shell has gone though nobody closed it. */
  canRestore(session: Session): boolean {
    const { name, clientId, closed } = session.record;
    if (session.shell || name === null || closed || session.replaced) return false;
    return !this.live().some(({ record }) => record.name === name && record.clientId === clientId);
  }

  /** Gives an ended session a new shell. Its id, its output and its commands carry on. */
  restore(ended: Session, options: Pick<SessionOptions, 'cwd' | 'startedIn' | 'env'>, caller: Caller): Session {
    const { program, context } = this.#prepare({ ...options, shell: ended.record.shell }, caller);
    const { exit: _, untracked: __, ...kept } = ended.record;
    const session = this.#newSession({ ...kept, shell: program, cwd: context.cwd, pid: 0 });
    const { log } = session.transcript;
    session.transcript.append(dividerAfter(log.read(Math.max(log.start, log.end - MIB), log.end)));
    this.#start(session, options, context, caller);
    ended.replaced = true;
    return session;
  }

  /** From now on, what it takes to restore the session is kept on disk. */
  keepEnvironment({ id, folder, shell, shellContext, record }: Session): void {
    if (!shell) return;
    watchEnvironment(shell, shellContext.startedIn, (saved) => {
      const store = savedEnvironmentStore(folder);
      try {
        if (!record.closed) store.write(saved);
      } catch (error) {
        this.logger.error(`saving the variables of session ${id}`, error);
      }
    });
  }

  #prepare(options: SessionOptions, caller: Caller): { program: string; context: ShellContext } {
    const settings = this.settings.get(terminalSettings);
    if (this.live().length >= settings.maxSessions) {
      const message = `${settings.maxSessions} sessions are live, which is the limit. Close one, or raise terminal.maxSessions.`;
      throw new TillerError('too_many_sessions', message);
    }
    const context = this.shellContextFor(options, caller);
    const shell = options.shell ?? settings.shell;
    const field = options.shell ? 'shell' : 'terminal.shell';
    const program =
      shell === undefined ? defaultShell(context.env) : locateShell(shell, context.env, context.cwd, field);
    return { program, context };
  }

  #newSession(record: SessionRecord): Session {
    const limitBytes = this.settings.get(terminalSettings).outputMiB * MIB;
    return new Session(join(this.#folder, record.id), record, this.logger, limitBytes);
  }

  #start(session: Session, options: SessionOptions, context: ShellContext, caller: Caller, block?: BlockOptions): void {
    const { id, record } = session;
    const { cwd, startedIn, inheritedEnv } = context;
    const placeEnv = block ? block.env : this.#commandLineEnv(options, inheritedEnv, caller);
    const ownEnv = { TILLER_CONFIG: this.config.path, TILLER_SESSION: id, ...placeEnv };
    const environment = { inheritedEnv, chosenEnv: options.env ?? {}, ownEnv, sharedFolder: this.config.data };
    const use = { origin: caller.origin, attended: block?.attended };
    session.start({ program: record.shell, cwd, ...environment, ...use }, startedIn);
    session.lastUse.by = caller.process;
    this.#sessions.set(id, session);
    this.logger.info(`session ${id} started: ${record.shell}, pid ${record.pid}`);
    if (!block && caller.origin === 'agent') this.onAgentSession?.(session);
  }

  /** An agent runs `tiller` here in place of the unlisted tools, so that must be found, and know the agent's block. */
  #commandLineEnv({ env }: SessionOptions, { PATH }: Record<string, string>, caller: Caller): Record<string, string> {
    if (caller.origin !== 'agent') return {};
    const lacksTiller = PATH && env?.PATH === undefined && !findOnPath('tiller', PATH, '/');
    return {
      ...(lacksTiller && { PATH: `${PATH}${delimiter}${this.config.bin}` }),
      ...(caller.block && { [OPENER_BLOCK_VARIABLE]: String(caller.block) }),
    };
  }

  /** Deletes an ended session from the disk. */
  forget(session: Session): void {
    this.#sessions.delete(session.id);
    rmSync(session.folder, { recursive: true, force: true });
  }

  #stuck() {
    return this.live().flatMap((session) => {
      const { shell } = session;
      const request = shell?.isStuckStarting && !shell.beingEnded && this.#requests.get(shell);
      return request ? [{ session, request }] : [];
    });
  }

  #byName(name: string, clientId: string | undefined): Session | undefined {
    const named = this.all(clientId).filter(({ record }) => record.name === name);
    const live = named.filter(({ shell }) => shell);
    if (live.length <= 1) return live[0] ?? named.at(-1);
    const ids = live.map(({ id }) => id);
    const message = `Several sessions are named ${name}. Use one of their ids: ${ids.join(', ')}.`;
    throw new TillerError('session_ambiguous', message, { field: 'session_id', candidates: ids });
  }
}

const requestOf = (options: SessionOptions, cwd: string, { origin }: Caller) =>
  JSON.stringify({ ...options, cwd, origin });

/** Another client that is still there may be about to answer the session's question. */
function isFreeFor({ lastUse: { by } }: Session, process: Caller['process']): boolean {
  return !by || by.pid === process?.pid || !isAlive(by);
}
