import { type TerminalProcess, withDescendants } from '../../process/facts.ts';
import { processFacts } from '../../process/system.ts';
import { readTtyModes } from '../../process/tty-modes.ts';
import { isInteractiveShell, wordsOf } from '../programs.ts';
import type { Pty } from '../pty.ts';
import type { FoundShell } from './inner-shell.ts';
import { type Opener, openerOf, reachesElsewhere, SOME_SHELL } from './openers.ts';

export interface Candidate extends FoundShell {
  /** The system shows that it is a shell, and has the keyboard. */
  isShell: boolean;
}

/** The shell that ran the command, when that is on this machine. */
export interface Parent {
  pid: number;
  /** Its subshells have these too. */
  args: readonly string[];
}

/** These read a command line with the terminal in raw mode, and the answer to a plain `read` in canonical mode. */
const HAS_LINE_EDITOR = /^(?:bash|zsh|fish)/;

/**
 * The shell that a running command has opened, by the processes on the terminal. `named` is the one that the command's
 * text opens. Whether the shell is at its prompt is left to the caller.
 */
export async function findShell(pty: Pty, parent: Parent, named: Opener | undefined): Promise<Candidate | undefined> {
  const [family = []] = await processFacts.families([pty.leader]);
  const inFront = family.filter((member) => member.inFront);
  const isNew = ({ pid, args }: TerminalProcess) =>
    args.slice(1).join(' ') !== parent.args.join(' ') || (pid === parent.pid ? named?.replaces : named);
  const takesRawKeys = async () => (await readTtyModes(pty.tty))?.canonical === false;

  for (const member of withDescendants(family, inFront)) {
    const words = wordsOf(member);
    const isShell = isInteractiveShell(member);
    const opener = isShell ? undefined : openerOf(words);
    const leadsElsewhere = opener?.host !== undefined || reachesElsewhere(words);
    if (!(leadsElsewhere || (isShell && isNew(member))) || !(await hasKeyboard(member, isShell))) continue;

    const process = { pid: member.pid, args: member.args.slice(1) };
    const isRelayed = leadsElsewhere || !member.inFront;
    // Until it has connected, ssh leaves the terminal in canonical mode, in which it asks its own questions.
    if ((isRelayed || HAS_LINE_EDITOR.test(member.name)) && !(await takesRawKeys())) return undefined;
    if (leadsElsewhere)
      return opener?.host ? { ...opener, replaces: named?.replaces, process, isRelayed, isShell } : undefined;
    // The system shows it to be on this machine, whatever the command set out to open.
    const label = named && !named.host && named.label !== SOME_SHELL ? named.label : member.name;
    return { label, replaces: member.pid === parent.pid, process, isRelayed, isShell };
  }
  return undefined;
}

/** Whether it reads its own terminal, which may be another than the session's. A shell must have no program running. */
async function hasKeyboard({ pid, group, args }: TerminalProcess, isShell: boolean): Promise<boolean> {
  // An interactive shell leads its process group. That of `curl | sh` doesn't, though it may read /dev/tty.
  if (isShell && group !== pid) return false;
  const [[self, ...below] = []] = await processFacts.families([pid]);
  const isProgram = (other: TerminalProcess) => other.inFront && other.args.join(' ') !== args.join(' ');
  return self?.inFront === true && !(isShell && below.some(isProgram)) && !(await processFacts.streamOf(pid, 0));
}
