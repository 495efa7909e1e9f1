import { type TerminalProcess, withDescendants } from '../process/facts.ts';
import { processFacts } from '../process/system.ts';
import type { Activity } from './activity.ts';
import { isInteractiveShell, isMultiplexer } from './programs.ts';
import type { Pty } from './pty.ts';
import type { Launch } from './shell/launch.ts';

interface Watched {
  readonly pty: Pty;
  readonly launch: Launch;
  readonly modes: { fullScreen: boolean; bracketedPaste: boolean };
  readonly isQuiet: boolean;
}

export const hasArgumentsOf = (launch: Launch, { args }: TerminalProcess) =>
  args.slice(1).join(' ') === launch.args.join(' ');

/** Finds out what a new shell's dotfiles are doing, while the shell has yet to show a prompt with marks. */
export class StartupWatch {
  isReadingDotfiles = false;
  /** At the last look, they had started tmux or the like. */
  showsMultiplexer = false;

  constructor(private readonly shell: Watched) {}

  /** A dotfile that asks a question is still starting. One that has handed over to another shell never will finish. */
  async marksMayStillCome({ foreground, acceptsInput, waiting }: Activity): Promise<boolean> {
    if (!acceptsInput) return true;
    const [family = []] = await processFacts.families([this.shell.pty.leader]);
    const { launch, modes, isQuiet } = this.shell;
    const front = family.find(({ pid }) => pid === foreground?.pid);
    this.showsMultiplexer = modes.fullScreen && family.some((it) => it.inFront && isMultiplexer(it));
    if (!front || modes.fullScreen) return true;
    // A wrapper such as `script` has a shell on a terminal of its own, which takes pastes once it is at its prompt.
    if (!isInteractiveShell(front))
      return !(modes.bracketedPaste && withDescendants(family, [front]).some(isInteractiveShell));
    // Fish asks its questions in its line editor, which looks like a prompt.
    if (hasArgumentsOf(launch, front)) return this.isReadingDotfiles || waiting || front.name === 'fish' || !isQuiet;
    // The other shell has dotfiles too, and at its prompt it would take pastes.
    return waiting && /^(ba|z)sh/.test(front.name) && !modes.bracketedPaste;
  }
}
