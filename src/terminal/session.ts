import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { ShellContext } from '../command/call.ts';
import type { Origin, ProcessIdentity } from '../core/caller.ts';
import { Deadline } from '../core/deadline.ts';
import { errnoOf, isDiskFull, TillerError } from '../core/errors.ts';
import { listFolder, quietly } from '../core/files.ts';
import type { Logger } from '../core/logger.ts';
import { maskSecrets } from '../core/redaction/index.ts';
import { type SessionMember, withDescendants } from '../process/facts.ts';
import { processFacts } from '../process/system.ts';
import { type Ended, endProcesses } from './ending.ts';
import type { CommandRecord } from './history.ts';
import { LiveShell, type SessionState } from './live-shell.ts';
import { maskScreen } from './output/masked-screen.ts';
import { Screen, type Size } from './output/screen.ts';
import { type ExitReason, recordStore, type SessionRecord } from './record.ts';
import { savedEnvironmentStore } from './saved-environment.ts';
import { type LaunchRequest, prepareLaunch, processMarker } from './shell/launch.ts';
import { Transcript } from './transcript.ts';

/** A killed shell is reaped at once. This only bounds the wait for one that is stuck in the kernel. */
const REAP_MS = 2000;

const SAVE_AGAIN_MS = 1000;

/** By how much a process's start time may be too early. */
const CLOCK_TICK_MS = 10;

/** A terminal session: a shell while it lives, and its transcript for as long as that is kept. */
export class Session {
  readonly transcript: Transcript;
  /** When a caller last used it, and which one if that is a lasting process. */
  lastUse: { at: number; by?: ProcessIdentity } = { at: Date.now() };
  /** A block of the window decides when it has been idle for too long. */
  heldByBlock = false;
  /** It was restored, and its folder now belongs to another object. */
  replaced = false;
  /** The daemons that were left running when it ended. */
  daemons: Ended['daemons'];
  #shell: LiveShell | undefined;
  #startedIn: string | undefined;
  /** What the dotfiles left running, such as a prompt's helper, where that was noted. */
  #helpers: number[] | undefined;
  #endingFor: ExitReason | undefined;
  #saveAgain: NodeJS.Timeout | undefined;
  #endings: Promise<unknown> = Promise.resolve();
  /** The number of this shell's first command, since a restored session has earlier ones. */
  readonly #firstCommand: number;

  constructor(
    readonly folder: string,
    readonly record: SessionRecord,
    private readonly logger: Logger,
    outputLimitBytes?: number,
  ) {
    this.transcript = new Transcript(folder, record, logger, outputLimitBytes);
    this.#firstCommand = (record.lastCommand?.number ?? 0) + 1;
  }

  get id(): string {
    return this.record.id;
  }

  /** Undefined once the shell has gone. */
  get shell(): LiveShell | undefined {
    return this.#shell;
  }

  get state(): SessionState {
    return this.#shell?.state ?? 'exited';
  }

  /** A folder of this machine, also while a shell on another is open. */
  get cwd(): string {
    const local = this.#shell?.inner.levels.findLast(({ host }) => !host) ?? this.#shell;
    return local?.tracker.cwd ?? this.record.cwd;
  }

  get shellContext(): ShellContext {
    const { inheritedEnv = {}, plainEnv = {} } = this.#shell?.launch ?? {};
    return { cwd: this.cwd, startedIn: this.#startedIn ?? this.cwd, inheritedEnv, env: plainEnv };
  }

  get #shellFolder(): string {
    return join(this.folder, 'shell');
  }

  commandId({ number }: CommandRecord): string {
    return `${this.id}.c${number}`;
  }

  findCommand(commandId: string): CommandRecord {
    const number = commandId.startsWith(`${this.id}.c`) ? Number(commandId.slice(this.id.length + 2)) : Number.NaN;
    const command = Number.isInteger(number) ? this.transcript.history.find(number) : undefined;
    if (command) return command;
    const message = `Session ${this.id} has no command ${commandId}. Pass a command_id from one of its replies.`;
    throw new TillerError('command_not_found', message, { field: 'command_id' });
  }

  /** The shell, for a caller that is about to type into it. */
  requireShell(): LiveShell {
    if (this.#shell && !this.#endingFor) return this.#shell;
    const { code = null, reason = this.#endingFor } = this.record.exit ?? {};
    const { name, closed } = this.record;
    const advice = name === null || closed ? 'create another session' : `use os_run in ${name}`;
    throw new TillerError(
      'session_exited',
      `Session ${this.id} has ended (${reason}). Its output can still be read; to run more, ${advice}.`,
      { session_id: this.id, reason, exit_code: code },
    );
  }

  start(request: Omit<LaunchRequest, 'folder'>, startedIn: string): void {
    this.#startedIn = startedIn;
    const launch = prepareLaunch({ ...request, folder: this.#shellFolder });
    // Written before the fork too, so that a full disk is found while there is no process to take back.
    recordStore(this.folder).write(this.record);
    const onExit = (code: number) => {
      this.#recordExit(code, this.#endingFor ?? 'shell_exited');
      this.#save();
    };
    this.#shell = new LiveShell(launch, this.transcript, onExit, () => this.#noteRemote(this.#shell?.inner.remote));
    this.record.pid = this.#shell.pty.leader;
    this.record.marks = launch.dialect.marks;
    this.#save();
  }

  /** For a session that takes the place of one that ended with a remote shell open, and so may get that shell's commands. */
  takeOverRemote(ended: Session): void {
    const { remote, closed } = ended.record;
    if (!remote || closed || ended.shell) return;
    this.#shell?.inner.expect(remote);
    if (ended !== this) ended.#noteRemote(undefined);
  }

  #noteRemote(remote: SessionRecord['remote']): void {
    if (!remote && !this.record.remote) return;
    this.record.remote = remote && { ...remote, opener: remote.opener && maskSecrets(remote.opener) };
    this.#save();
  }

  /** Settles a session whose runtime was killed. Its shell got a hang-up then; what ignored that is ended now. */
  async recover(): Promise<void> {
    const { history, log } = this.transcript;
    history.recover();
    const { latest } = history;
    if (latest && latest.end === null) {
      latest.end = log.end;
      history.save(latest);
    }
    if (latest && !latest.where) this.record.cwd = latest.cwd;
    this.#recordExit(null, 'runtime_lost');
    // Saved last, so that if this runtime is killed too, the next one takes up the ending.
    await this.#track(this.end('runtime_lost').then(() => this.#save()));
  }

  /** Ends the shell and its jobs. Daemons stay unless they are asked for, since others may depend on them. */
  end(reason: ExitReason, { daemons = false } = {}): Promise<Ended> {
    return this.#track(this.#end(reason, daemons));
  }

  /** Resolves when no ending is under way, which would take a new shell in this folder for one of its own processes. */
  async settled(): Promise<void> {
    const endings = this.#endings;
    await endings;
    if (endings !== this.#endings) await this.settled();
  }

  #track<Result>(ending: Promise<Result>): Promise<Result> {
    this.#endings = Promise.allSettled([this.#endings, ending]);
    return ending;
  }

  async #end(reason: ExitReason, daemons: boolean): Promise<Ended> {
    const shell = this.#shell;
    this.#endingFor ??= reason;
    if (shell) shell.beingEnded = true;
    const ended = await endProcesses({
      leader: this.record.pid,
      hasShell: () => this.#shell !== undefined,
      marker: processMarker(this.#shellFolder),
      daemons,
      lifetime: { from: this.record.createdAt, to: this.#lastAliveAt() },
    });
    this.daemons = ended.daemons;
    if (shell) await new Deadline(REAP_MS).until(shell.onChange, () => !this.#shell);
    if (reason === 'closed' && !this.record.closed) {
      this.record.closed = true;
      this.#save();
    }
    return ended;
  }

  /** For the first prompt. Start times alone can't tell a dotfile's helper from a job that follows it at once. */
  async noteHelpers(): Promise<void> {
    const members = this.#shell ? await processFacts.members(this.#shell.pty) : [];
    if (this.#firstUsedAt() === Infinity) this.#helpers = members.map(({ pid }) => pid);
  }

  /** Whether something that a command began still runs. What the dotfiles began, such as a prompt's helper, doesn't count. */
  async hasJobs(): Promise<boolean> {
    const { pid: leader } = this.record;
    const since = this.#firstUsedAt();
    if (since === Infinity) return false;
    const isJob = ({ pid, startedAt }: SessionMember) =>
      pid !== leader && (this.#helpers ? !this.#helpers.includes(pid) : startedAt >= since - CLOCK_TICK_MS);
    const all = await processFacts.all();
    const members = all.filter(({ session }) => session === leader);
    // Behind a wrapper such as `script`, the jobs are in a POSIX session of their own.
    return withDescendants(all, members).some(isJob);
  }

  async resize(size: Size): Promise<void> {
    if (size.cols === this.record.cols && size.rows === this.record.rows) return;
    Object.assign(this.record, size);
    await this.#shell?.resize(size);
  }

  /** The live screen, or for a session that has ended, its last one drawn again. */
  async withScreen<T>(use: (screen: Screen) => Promise<T>): Promise<T> {
    if (this.#shell) return use(this.#shell.screen);
    const screen = new Screen(this.transcript.log, this.transcript.size);
    return use(screen).finally(() => screen.dispose());
  }

  /** What the screen shows. Only the person sees keys. */
  async readScreen(origin: Origin) {
    const screen = await this.withScreen((drawn) => drawn.read());
    return origin === 'person' ? screen : { ...screen, text: maskScreen(screen, this.transcript.log) };
  }

  /** A shell without marks keeps no record of a typed command, so the first keys count too. */
  #firstUsedAt(): number {
    const first = this.transcript.history.find(this.#firstCommand);
    return Math.min(this.#shell?.firstUsedAt ?? Infinity, first?.startedAt ?? Infinity);
  }

  /** A lost session's end was noted long after it came, so its last output has to tell. */
  #lastAliveAt(): number {
    const { exit, createdAt } = this.record;
    if (exit?.reason !== 'runtime_lost') return exit?.at ?? Date.now();
    const output = join(this.folder, 'output');
    const writtenAt = (file: string) => quietly(() => statSync(join(output, file)).mtimeMs) ?? 0;
    return Math.max(createdAt, ...listFolder(output).map(writtenAt));
  }

  #recordExit(code: number | null, reason: ExitReason): void {
    const shell = this.#shell;
    if (shell) Object.assign(this.record, { cwd: shell.tracker.cwd, marks: shell.tracker.marked });
    this.record.exit = { at: Date.now(), code, reason };
    this.record.lastCommand = this.transcript.history.latest;
    this.record.untracked = shell?.tracker.untracked || undefined;
    if (reason === 'closed') this.record.closed = true;
    this.#shell = undefined;
    void shell?.screen.dispose();
    this.transcript.flush();
    this.logger.info(`session ${this.id} ended: ${reason}, exit code ${code}`);
  }

  /** A session goes on without its record. On a full disk, that is written when there is room. */
  #save(): void {
    clearTimeout(this.#saveAgain);
    if (this.replaced) return;
    try {
      if (this.record.exit) rmSync(this.#shellFolder, { recursive: true, force: true });
      if (this.record.closed) savedEnvironmentStore(this.folder).remove();
      recordStore(this.folder).write(this.record);
    } catch (error) {
      if (!this.#saveAgain) this.logger.error(`saving session ${this.id}`, error);
      if (isDiskFull(errnoOf(error))) this.#saveAgain = setTimeout(() => this.#save(), SAVE_AGAIN_MS).unref();
    }
  }
}
