import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE } from '../../core/files.ts';
import { timeForName } from '../../core/paths.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { encodePaste } from '../../terminal/input/typing.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import { waitForPrompt } from '../../terminal/wait.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import type { WindowServices } from '../model/services.ts';
import type { TerminalCommand } from '../protocol/messages.ts';
import type { AgentProfile } from '../settings/agents.ts';
import { type ActionCall, actionsUsing, addBlock, newTerminal, requireView, unavailable } from './action.ts';

/** How long starting an agent waits to see it in the block. */
const RECOGNITION = { ms: 2000, everyMs: 25 };

const { action, unlisted } = actionsUsing<'pictures'>();

type Pasted = { text: string } | { paths: string[] } | { extension: string; data: string };
type PasteCall = SupervisedCall & WindowServices<'pictures'>;

/** Files arrive as quoted paths. A picture, which comes in base64, is saved to get one. */
export async function paste(block: TerminalBlock, pasted: Pasted, call: PasteCall): Promise<void> {
  if ('data' in pasted) {
    const { pictures } = call;
    const path = join(pictures.open(), `pasted-${timeForName()}.${pasted.extension}`);
    writeFileSync(path, pasted.data, { encoding: 'base64', mode: PRIVATE_FILE });
    pictures.grew(pasted.data.length);
    return paste(block, { paths: [path] }, call);
  }
  const text = 'text' in pasted ? pasted.text : pasted.paths.map((path) => `${shellQuote(path)} `).join('');
  if (text) await block.type(encodePaste(block.requireSession().requireShell(), text), call);
}

/** For what only the page's own terminal knows: its selection and how far it is scrolled. */
const inPage = (command: TerminalCommand, summary: string) =>
  action(`terminal.${command}`, summary, {
    view: 'terminal',
    async run({ block, workspace, deadline }) {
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
  await call.supervisor.whenApproved(call, () => block.type(`${command}\r`, call));
  const limit = call.deadline.within(RECOGNITION.ms);
  while (!block.jobs.agent && block.loss() && !limit.expired) {
    await limit.sleep(RECOGNITION.everyMs);
    await ShellWatch.observe([block]);
  }
  return made;
}

export const agentAction = ({ id, name, command }: AgentProfile) =>
  action(`agent.${id}`, `Start ${name}, here or beside a busy block.`, (call) => launch(call, command));

export const terminalActions = [
  unlisted('terminal.type:text', 'Type text in the terminal.', {
    takes: 'typed',
    run(call, text) {
      const block = requireView(call.block, 'terminal');
      if (block.id === call.caller.block) throw unavailable(`Block ${block.id} is the caller's own.`);
      return block.type(text.replaceAll('\n', '\r'), call);
    },
  }),
  inPage('copy', 'Copy the selection.'),
  inPage('copy-all', "Copy all of the terminal's text."),
  action('terminal.paste', "Paste the clipboard's text, or the path of its picture.", {
    view: 'terminal',
    async run(call) {
      const block = requireView(call.block, 'terminal');
      const { text, image } = await call.deadline.race(call.workspace.ui.ask('readClipboard'));
      await paste(block, image && !text ? { extension: 'png', data: image } : { text }, call);
    },
  }),
  inPage('prompt-prev', 'Scroll to the previous prompt.'),
  inPage('prompt-next', 'Scroll to the next prompt.'),
  inPage('clear', 'Clear what the block shows. `read` still has it.'),
  unlisted('terminal.restart', 'Start a new shell in a block whose shell has ended.', (call) => {
    const block = requireView(call.block, 'terminal');
    if (block.session?.shell) throw unavailable(`The shell of block ${block.id} is alive.`);
    block.start();
  }),
  unlisted('terminal.resume', 'Take up the conversation of the agent that ran here before a restart.', (call) => {
    const { resumeCommand } = requireView(call.block, 'terminal');
    if (!resumeCommand) throw unavailable('No agent was interrupted in this block.');
    return launch(call, resumeCommand);
  }),
  unlisted('terminal.dismiss', 'Take away the offer to resume.', ({ block }) =>
    requireView(block, 'terminal').dismissResume(),
  ),
];
