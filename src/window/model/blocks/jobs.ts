import type { TerminalProcess } from '../../../process/facts.ts';
import type { LiveShell } from '../../../terminal/live-shell.ts';
import { type AgentProfile, recognise } from '../../settings/agents.ts';

interface ProcessNode {
  pid: number;
  name: string;
  children: ProcessNode[];
}

const SHELL = /^-?(?:ba|z|fi|da|k|tc)?sh$|^nu$/;

/** A script that only hands over to its program is given this long to do so. */
const LAUNCHER_MS = 250;

/** What is running below a block's shell, by the system's last account. */
export class Jobs {
  family: TerminalProcess[] = [];
  /** The program that has the keyboard, when that isn't the shell. */
  running: { name: string; announcedAs: string; group: number; since: number } | undefined;
  agent: AgentProfile | undefined;
  /** An agent is there, though a command of its own may have the keyboard. */
  holdsAgent = false;
  /** Another shell that has taken this one's place, by `exec`. */
  replacement: string | undefined;
  ports: number[] = [];
  /** What the dotfiles started, such as a prompt's helper, is part of the shell. */
  #startupPids: number[] = [];

  constructor(private readonly emit: (kind: string, fields: object) => void) {}

  get tree(): ProcessNode[] {
    const nodeOf = ({ pid, name }: TerminalProcess): ProcessNode => ({
      pid,
      name,
      children: this.family.filter(({ parent }) => parent === pid).map(nodeOf),
    });
    return this.family.slice(0, 1).map(nodeOf);
  }

  get background(): TerminalProcess[] {
    return this.family.slice(1).filter(({ pid, inFront }) => !inFront && !this.#startupPids.includes(pid));
  }

  /** The innermost shell that a person could be typing in, when that isn't the block's own. */
  innerShellOf(family: readonly TerminalProcess[]): TerminalProcess | undefined {
    const isInteractiveShell = ({ name, pid, group, args }: TerminalProcess) =>
      SHELL.test(name) && pid === group && args.slice(1).every((arg) => /^-(?!\w*c)/.test(arg));
    return family.findLast((process) => isInteractiveShell(process) && process.args.join() !== family[0]?.args.join());
  }

  update(family: TerminalProcess[], ports: number[], shell: LiveShell, agents: AgentProfile[]): void {
    const { tracker } = shell;
    const [root] = family;
    this.family = family;
    if (tracker.phase === 'starting' || (shell.prompts <= 1 && tracker.phase !== 'running' && tracker.marked))
      this.#startupPids = family.map(({ pid }) => pid);
    // A fork that hasn't yet become its program, or never will, still looks like the shell.
    const shellLine = root?.args.join(' ');
    const isShell = (process: TerminalProcess) =>
      process === root ? !this.#wasReplaced(root, shell) : process.args.join(' ') === shellLine;
    const isCommand = !tracker.marked || tracker.phase === 'running';
    const job =
      isCommand && tracker.phase !== 'starting' ? family.filter((process) => process.inFront && !isShell(process)) : [];
    const since = tracker.current?.startedAt ?? Date.now();
    const mayHandOver = tracker.marked && SHELL.test(job[0]?.name ?? '') && Date.now() - since < LAUNCHER_MS;
    const first = mayHandOver ? undefined : job[0];
    this.replacement =
      root && SHELL.test(root.name) && /^exec\s/.test(tracker.current?.text ?? '') ? root.name : undefined;
    this.agent = recognise(agents, job);
    this.holdsAgent = this.agent !== undefined || (isCommand && recognise(agents, family.slice(1)) !== undefined);
    // The parts of a pipeline are one job, and so is a launcher with what it becomes.
    if (first?.group !== this.running?.group) {
      this.finish();
      if (first) {
        this.running = { name: first.name, announcedAs: first.name, group: first.group, since };
        this.emit('block.start', { program: first.name });
      }
    } else if (first && this.running) {
      this.running.name = first.name;
    }
    if (ports.join() !== this.ports.join()) this.emit('ports', { ports });
    this.ports = ports;
  }

  finish(): void {
    if (!this.running) return;
    this.emit('block.finish', { program: this.running.announcedAs, after: Date.now() - this.running.since });
    this.running = undefined;
  }

  /** The shell has gone, and all that it ran. */
  end(): void {
    this.finish();
    if (this.ports.length > 0) this.emit('ports', { ports: [] });
    Object.assign(this, { family: [], ports: [], agent: undefined, holdsAgent: false });
  }

  /** After `exec`, the shell's own process is a program. */
  #wasReplaced({ name }: TerminalProcess, { tracker, launch }: LiveShell): boolean {
    return tracker.marked && !SHELL.test(name) && !launch.program.includes(name);
  }
}
