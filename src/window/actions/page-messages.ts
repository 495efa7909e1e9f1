import { Deadline, MAX_WAIT_MS } from '../../core/deadline.ts';
import { isFault, toFailure } from '../../core/errors.ts';
import { EditorBlock } from '../model/blocks/editor.ts';
import { PageBlock } from '../model/blocks/page.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import { type PageMessage, pageMessageSchema } from '../protocol/page-message.ts';
import type { ActionResult, ActionServices, WindowCall } from './action.ts';
import { paste } from './paste.ts';
import { perform } from './perform.ts';

type PageCall = WindowCall & ActionServices;

/** What the person does in the window. A refusal is shown there. */
export function takeFromPerson(
  given: unknown,
  scope: Omit<PageCall, 'caller' | 'deadline' | 'tool' | 'confirmed'>,
): void {
  const { workspace, workspaces, logger } = scope;
  const take = async () => {
    const message = pageMessageSchema.parse(given);
    const target = 'block' in message ? workspaces.findBlock(message.block) : undefined;
    if (message.type === 'ready') workspaces.present(workspace);
    else if (message.type === 'focused') workspaces.toFront(workspace);
    // Keystrokes wait for nothing, so that Ctrl+C gets through whatever else is going on.
    else if (message.type === 'keys' && target instanceof TerminalBlock)
      target.session?.shell?.type(Buffer.from(message.data, message.binary ? 'latin1' : 'utf8'), 'person');
    else {
      if (message.type === 'action') for (const block of workspace.shown) block.seen();
      const caller = { origin: 'person', cwd: workspace.folder } as const;
      const deadline = new Deadline(MAX_WAIT_MS);
      const outcome = await carryOut(message, { ...scope, caller, deadline, tool: 'window', confirmed: false });
      if (outcome?.note && !outcome.asked) workspace.showNotice(outcome.note);
    }
  };
  take().catch((error) => {
    if (isFault(error)) logger.error('a message from the window', error);
    const { message } = toFailure(error);
    if (workspace.panel?.id === 'prompt') workspace.panel.problem = message;
    else workspace.showNotice(message, true);
    workspace.changed();
  });
}

/** Does what the page asks, with the rights of whoever moved it. */
export async function carryOut(message: PageMessage, call: PageCall): Promise<ActionResult | undefined> {
  const { workspace, deadline } = call;
  const id = 'block' in message ? message.block : undefined;
  const target = workspace.blocks.find((block) => block.id === id);
  if (id !== undefined && !target) return undefined;
  const terminal = target instanceof TerminalBlock ? target : undefined;
  switch (message.type) {
    case 'action': {
      const cause = message.cross ? 'cross' : 'action';
      return perform(message.action, call, { block: target, fromPage: true, cause });
    }
    case 'touched':
      workspace.clearSignals(workspace.shown);
      break;
    case 'keys':
      await terminal?.type(message.data, call);
      break;
    case 'size':
      terminal?.resize(message);
      break;
    case 'viewport':
      if (target instanceof PageBlock) target.resize(message);
      break;
    case 'relay':
      if (target instanceof PageBlock) await target.relay(message.input, deadline);
      break;
    case 'edit':
      if (target instanceof EditorBlock) target.edit(message.revision, message.changes);
      break;
    case 'drop': {
      const paths = terminal && (await workspace.window?.ask('droppedPaths', message.count));
      if (terminal && paths) await paste(terminal, { paths }, call);
      break;
    }
    case 'image':
      if (terminal) await paste(terminal, message, call);
      break;
  }
  return undefined;
}
