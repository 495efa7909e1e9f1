import { unsentLineAuthor } from '../../terminal/input/unsent-line.ts';
import { waitForPrompt } from '../../terminal/wait.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import type { TerminalCommand } from '../protocol/messages.ts';
import type { AgentProfile } from '../settings/agents.ts';
import { type Act, type Action, type ActionResult, place, requireView, unavailable } from './action.ts';
import { carryOutPaste } from './paste.ts';
import { newTerminal } from './tabs.ts';

/** How long starting an agent waits to see it in the block. */
const RECOGNITION = { ms: 2000, everyMs: 25 };

const terminalOf = (act: Act) => requireView(act, TerminalBlock, 'a terminal');

/** For what only the page's own terminal knows: its selection and how far it is scrolled. */
function inPage(command: TerminalCommand, summary: string): Action {
  return {
    name: `terminal.${command}`,
    summary,
    view: 'terminal',
    async run(act) {
      const { id } = terminalOf(act);
      await act.workspace.settle(act.deadline);
      await act.deadline.race(act.workspace.surface.ask('terminal', { block: id, command }));
    },
  };
}

async function isFree(block: TerminalBlock, act: Act): Promise<boolean> {
  const { session } = block;
  if (!session?.shell || block.id === act.caller.block || block.belongsToAgent || block.run) return false;
  await waitForPrompt(session, act.deadline);
  return session.state === 'idle' && !unsentLineAuthor(session);
}

/** Starts in the act's terminal when that is at an empty prompt, and else in a new one beside it. */
async function launch(act: Act, command: string): Promise<ActionResult> {
  const own = act.block instanceof TerminalBlock && (await isFree(act.block, act)) ? act.block : undefined;
  const block = own ?? newTerminal(act);
  const made = own ? {} : place(act, block);
  await act.workspace.settle(act.deadline);
  await block.type(`${command}\r`, act, act.deadline);
  const limit = act.deadline.within(RECOGNITION.ms);
  while (!block.jobs.agent && block.loss() && !limit.expired) {
    await limit.sleep(RECOGNITION.everyMs);
    await ShellWatch.observe([block]);
  }
  return made;
}

export function agentAction({ id, name, command }: AgentProfile): Action {
  return {
    name: `agent.${id}`,
    summary: `Start ${name}, here or beside a busy block.`,
    run: (act) => launch(act, command),
  };
}

export const terminalActions: Action[] = [
  {
    name: 'terminal.type',
    summary: 'Type text in the terminal.',
    argument: 'text',
    unlisted: true,
    run(act, text) {
      const block = terminalOf(act);
      if (block.id === act.caller.block) throw unavailable(`Block ${block.id} is the caller's own.`);
      return block.type(text.replaceAll('\n', '\r'), act, act.deadline);
    },
  },
  inPage('copy', 'Copy the selection.'),
  inPage('copy-all', "Copy all of the terminal's text."),
  {
    name: 'terminal.paste',
    summary: "Paste the clipboard's text, or the path of its picture.",
    view: 'terminal',
    async run(act) {
      const block = terminalOf(act);
      const { text, image } = await act.deadline.race(act.workspace.surface.ask('readClipboard'));
      await carryOutPaste(block, image && !text ? { extension: 'png', data: image } : { text }, act);
    },
  },
  inPage('prompt-prev', 'Scroll to the previous prompt.'),
  inPage('prompt-next', 'Scroll to the next prompt.'),
  inPage('clear', 'Clear what the block shows. `read` still has it.'),
  {
    name: 'terminal.restart',
    summary: 'Start a new shell in a block whose shell has ended.',
    unlisted: true,
    run(act) {
      const block = terminalOf(act);
      if (block.session?.shell) throw unavailable(`The shell of block ${block.id} is alive.`);
      block.start();
    },
  },
  {
    name: 'terminal.resume',
    summary: 'Take up the conversation of the agent that ran here before a restart.',
    unlisted: true,
    run(act) {
      const { resume } = terminalOf(act).content();
      if (!resume) throw unavailable('No agent was interrupted in this block.');
      return launch(act, resume);
    },
  },
  {
    name: 'terminal.dismiss',
    summary: 'Take away the offer to resume.',
    unlisted: true,
    run: (act) => terminalOf(act).dismissResume(),
  },
];
