import { assertIsPerson } from '../../approvals/commands.ts';
import { hasCode, noWindow, TillerError } from '../../core/errors.ts';
import { suggest } from '../../core/suggest.ts';
import { maskScreen } from '../../terminal/output/masked-screen.ts';
import type { ActionResult, ActionServices, WindowCall } from '../actions/action.ts';
import { carryOut } from '../actions/page-messages.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import type { Control, ControlInput } from '../protocol/messages.ts';
import type { PageMessage } from '../protocol/page-message.ts';

const MAX_LISTED = 30;

export interface ControlQuery {
  name: string;
  block?: number;
  /** Of several that match, the active block's is meant. */
  prefersActive?: boolean;
}

type InputFor = (control: Control) => ControlInput | Promise<ControlInput>;

const label = ({ id, block }: Control) => (block === undefined ? id : `${id} (--block ${block})`);

export async function readControls({ workspace, deadline, caller }: WindowCall): Promise<Control[]> {
  await workspace.settle(deadline);
  deadline.step("waiting for the window's page");
  const controls = await deadline.race(workspace.ui.ask('controls'));
  if (caller.origin === 'person') return controls;
  return controls.map((control) => {
    const block = workspace.blocks.find(({ id }) => id === control.block);
    const session = block instanceof TerminalBlock && control.id === 'terminal.input' ? block.session : undefined;
    if (!session || !control.value) return control;
    // The page gives a terminal's text row by row, where a key may be broken over two.
    const wrapped = [false, ...control.value.split('\n').map((row) => row.length >= session.record.cols)];
    return { ...control, value: maskScreen({ text: control.value, wrapped }, session.transcript.log) };
  });
}

/** An id goes before a name, and last come a dock button's own id and an id with a space for its dot. */
export function matching(controls: readonly Control[], { name, block }: ControlQuery): Control[] {
  const within = controls.filter((control) => block === undefined || control.block === block);
  const tests = [
    (control: Control) => control.id === name,
    (control: Control) => control.name === name,
    (control: Control) => control.name.toLowerCase() === name.toLowerCase(),
    (control: Control) => control.id === `dock.${name}` || control.id === name.toLowerCase().replace(' ', '.'),
  ];
  return tests.map((test) => within.filter(test)).find((found) => found.length > 0) ?? [];
}

export function findControl(
  controls: readonly Control[],
  wanted: ControlQuery,
  { workspace, caller }: Pick<WindowCall, 'workspace' | 'caller'>,
): Control {
  const found = matching(controls, wanted);
  const active = found.filter(({ block }) => block === workspace.activeTab?.active.id);
  const [control, second] = wanted.prefersActive && active.length === 1 ? active : found;
  const name = wanted.name.slice(0, 200);
  if (!control) {
    const known = controls.flatMap(({ id, name }) => [id, name]);
    const near = suggest(name, known);
    const where = wanted.block === undefined ? 'on screen' : `on screen in block ${wanted.block}`;
    const cover = workspace.panel
      ? ` The ${workspace.panel.id} is open, and covers the rest; \`tiller do panel.close\` closes it.`
      : '';
    throw new TillerError(
      'control_not_found',
      `Nothing ${where} is named ${name}.${near.startsWith(' Did') ? near : ''}${cover} \`tiller ui\` lists what is.`,
    );
  }
  if (second) {
    const candidates = found.slice(0, MAX_LISTED);
    const message = `${found.length} controls answer to ${name}, and none was touched: ${candidates.map(label).join(', ')}.`;
    throw new TillerError('control_ambiguous', message, { candidates });
  }
  // Even to focus a card's control, or to scroll to it, would aim the person's next key or click.
  if (control.id.startsWith('approval.')) assertIsPerson(caller);
  return control;
}

/**
 * Operates one control of the real page. The messages that this causes are carried out here with the caller's rights,
 * so an agent gains nothing by going through the person's buttons.
 */
export async function operateControl(call: WindowCall & ActionServices, wanted: ControlQuery, inputFor: InputFor) {
  const { workspace, deadline, supervisor } = call;
  const { panel } = workspace;
  let input: Awaited<ReturnType<typeof giveInput>> | undefined;
  let carriedOut = 0;
  let outcome: ActionResult = {};
  // After a wait for the person it goes on from the message that needed consent. The controls are free meanwhile.
  const proceed = () =>
    workspace.controlQueue.run(deadline, async () => {
      input ??= await giveInput(call, wanted, inputFor);
      const { id, block, before, messages } = input;
      for (const message of messages.slice(carriedOut)) {
        outcome = { ...outcome, ...(await carryOut(message, call)) };
        carriedOut++;
      }
      const after = workspace.isOpen ? await readControls(call) : [];
      return { id, block, ...difference(before, after), note: outcome.note };
    });
  return proceed().catch((error) => {
    // While nothing has changed the whole call can be repeated, and so the agent's client can put the question too.
    const hasChanged = carriedOut > 0 || workspace.panel !== panel;
    if (!hasChanged || !hasCode(error, 'approval_pending') || error.details.waited) throw error;
    return supervisor.whenApproved(call, proceed);
  });
}

async function giveInput(call: WindowCall, wanted: ControlQuery, inputFor: InputFor) {
  const { workspace, deadline } = call;
  const before = await readControls(call);
  const control = findControl(before, wanted, call);
  if (control.why)
    throw new TillerError('control_disabled', `${label(control)} is disabled: ${control.why}`, { why: control.why });
  const input = await deadline.race(Promise.resolve(inputFor(control)));
  if (!workspace.window) throw noWindow();
  const { id, block } = control;
  const messages = await deadline.race(workspace.window.ask('operate', { control: { id, block }, input }));
  if (messages) return { id, block, before, messages: joinKeys(messages) };
  throw new TillerError(
    'control_interrupted',
    `${label(control)} went, or lost the keyboard, before the input came. Nothing was done, so it can be sent again.`,
  );
}

/** The guard judges a text whole, before any of it is typed. */
function joinKeys(messages: readonly PageMessage[]): PageMessage[] {
  const joined: PageMessage[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (message.type === 'keys' && last?.type === 'keys' && last.block === message.block) last.data += message.data;
    else joined.push(message);
  }
  return joined;
}

function difference(before: readonly Control[], after: readonly Control[]) {
  const [was, is] = [before, after].map((controls) => new Map(controls.map((control) => [label(control), control])));
  const brief = (controls: Control[]) =>
    controls.slice(0, MAX_LISTED).map(({ id, name, block, state }) => ({ id, name, block, state }));
  const lists = {
    appeared: after.filter((control) => !was?.has(label(control))),
    went: before.filter((control) => !is?.has(label(control))),
    toggled: after.filter((control) => (was?.get(label(control))?.state ?? control.state) !== control.state),
  };
  const omitted = Object.values(lists).reduce((sum, { length }) => sum + Math.max(0, length - MAX_LISTED), 0);
  return {
    appeared: brief(lists.appeared),
    went: brief(lists.went),
    toggled: brief(lists.toggled),
    omitted: omitted || undefined,
  };
}
