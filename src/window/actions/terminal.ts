import { z } from 'zod';
import { waitForPrompt } from '../../terminal/wait.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import type { TerminalCommand } from '../protocol/messages.ts';
import type { AgentProfile } from '../settings/agents.ts';
import { type ActionCall, actionsUsing, addBlock, newTerminal, requireView, unavailable } from './action.ts';
import { paste } from './paste.ts';

/** How long starting an agent waits to see it in the block. */
const RECOGNITION = { ms: 2000, everyMs: 25 };

const define = actionsUsing<'pictures'>();

/** For what only the page's own terminal knows: its selection and how far it is scrolled. */
const inPage = (command: TerminalCommand, summary: string) =>
  define({
    name: `terminal.${command}`,
    summary,
    view: 'terminal',
    policy: {},
    async handle(_, { block, workspace, deadline }) {
      const { id } = requireView(block, 'terminal');
      await workspace.settle(deadline);
      await deadline.race(workspace.ui.ask('terminal', { block: id, command }));
    },
  });

async function isFree({ id, session, belongsToAgent, run }: TerminalBlock, call: ActionCall): Promise<boolean> {
  if (!session?.shell || id === call.caller.block || belongsToAgent || run) return false;
  await waitForPrompt(session, call.deadline);
  return session.state === 'idle' && !session.shell?.unsentLineAuthor();
}

/** Starts in the action's terminal when that is at an empty prompt, and else in a new one beside it. */
async function launch(call: ActionCall, command: string) {
  const own = call.block instanceof TerminalBlock && (await isFree(call.block, call)) ? call.block : undefined;
  const block = own ?? newTerminal(call);
  const made = own ? {} : addBlock(call, block);
  await call.workspace.settle(call.deadline);
  await block.type(`${command}\r`, call);
  const limit = call.deadline.within(RECOGNITION.ms);
  while (!block.jobs.agent && block.loss() && !limit.expired) {
    await limit.sleep(RECOGNITION.everyMs);
    await ShellWatch.observe([block]);
  }
  return made;
}

export const agentAction = ({ id, name, command }: AgentProfile) =>
  define({
    name: `agent.${id}`,
    summary: `Start ${name}, here or beside a busy block.`,
    policy: {},
    handle: (_, call) => launch(call, command),
  });

export const terminalActions = [
  define({
    name: 'terminal.type',
    summary: 'Type text in the terminal.',
    unlisted: true,
    input: { text: z.string() },
    policy: { typed: ['text'] },
    handle({ text }, call) {
      const block = requireView(call.block, 'terminal');
      if (block.id === call.caller.block) throw unavailable(`Block ${block.id} is the caller's own.`);
      return block.type(text.replaceAll('\n', '\r'), call);
    },
  }),
  inPage('copy', 'Copy the selection.'),
  inPage('copy-all', "Copy all of the terminal's text."),
  define({
    name: 'terminal.paste',
    summary: "Paste the clipboard's text, or the path of its picture.",
    view: 'terminal',
    policy: {},
    async handle(_, call) {
      const block = requireView(call.block, 'terminal');
      const { text, image } = await call.deadline.race(call.workspace.ui.ask('readClipboard'));
      await paste(block, image && !text ? { extension: 'png', data: image } : { text }, call);
    },
  }),
  inPage('prompt-prev', 'Scroll to the previous prompt.'),
  inPage('prompt-next', 'Scroll to the next prompt.'),
  inPage('clear', 'Clear what the block shows. `read` still has it.'),
  define({
    name: 'terminal.restart',
    summary: 'Start a new shell in a block whose shell has ended.',
    unlisted: true,
    policy: {},
    handle(_, call) {
      const block = requireView(call.block, 'terminal');
      if (block.session?.shell) throw unavailable(`The shell of block ${block.id} is alive.`);
      block.start();
    },
  }),
  define({
    name: 'terminal.resume',
    summary: 'Take up the conversation of the agent that ran here before a restart.',
    unlisted: true,
    policy: {},
    handle(_, call) {
      const { resumeCommand } = requireView(call.block, 'terminal');
      if (!resumeCommand) throw unavailable('No agent was interrupted in this block.');
      return launch(call, resumeCommand);
    },
  }),
  define({
    name: 'terminal.dismiss',
    summary: 'Take away the offer to resume.',
    unlisted: true,
    policy: {},
    handle: (_, { block }) => requireView(block, 'terminal').dismissResume(),
  }),
];
