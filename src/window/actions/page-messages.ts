import { Deadline, MAX_WAIT_MS } from '../../core/deadline.ts';
import { isFault, toFailure } from '../../core/errors.ts';
import { EditorBlock } from '../model/blocks/editor.ts';
import { PageBlock } from '../model/blocks/page.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import { type PageMessage, pageMessageSchema } from '../protocol/page-message.ts';
import type { ActionResult, ActionServices, WindowCall } from './action.ts';
import { perform } from './perform.ts';
import { paste } from './terminal.ts';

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
  const { type } = message;
  if (type === 'action')
    return perform(message.action, call, { block: target, fromPage: true, cause: message.cross ? 'cross' : 'action' });
  if (type === 'touched') workspace.clearSignals(workspace.shown);
  if (target instanceof EditorBlock && type === 'edit') target.edit(message.revision, message.changes);
  if (target instanceof PageBlock) {
    if (type === 'viewport') target.resize(message);
    if (type === 'relay') await target.relay(message.input, deadline);
  }
  if (target instanceof TerminalBlock) {
    if (type === 'keys') await target.type(message.data, call);
    if (type === 'size') target.resize(message);
    if (type === 'image') await paste(target, message, call);
    const paths = type === 'drop' && (await workspace.window?.ask('droppedPaths', message.count));
    if (paths) await paste(target, { paths }, call);
  }
  return undefined;
}
