import { z } from 'zod';
import { confirm } from '../../command/fields.ts';
import { presentTable } from '../../command/present.ts';
import type { Presentation } from '../../command/reply.ts';
import { invalidArgument } from '../../core/errors.ts';
import type { ActionServices } from '../actions/action.ts';
import { actionsWith } from '../actions/index.ts';
import { perform } from '../actions/perform.ts';
import { operateControl } from './operate-control.ts';
import { asTool, blockFor, blockId, inputText, refuseOwnBlock, windowCommandsUsing } from './shared.ts';

const define = windowCommandsUsing<keyof ActionServices>();

const control = {
  name: z.string().min(1).max(5000).describe("The control's id or name, as `tiller ui` gives it."),
  block: blockId.describe('The block that it is in.'),
  confirm,
};

function listActions({ preferences: { agents, keys } }: ActionServices) {
  const chords = Object.entries(keys.value);
  return actionsWith(agents.value).map((action) => ({
    action: action.usage,
    summary: action.summary,
    keys: chords.flatMap(([chord, bound]) => (bound === action.name ? chord : [])),
  }));
}

const presentActions = ({ actions }: { actions: ReturnType<typeof listActions> }) => ({
  text: presentTable(actions.map(({ action, summary, keys }) => [action, keys[0] ?? '', summary])),
});

export const actions = define({
  name: 'actions',
  summary: 'List the actions that `do`, keys and buttons can run.',
  effect: 'reads',
  cli: { examples: ['tiller actions'] },
  policy: {},
  handle: (_, call) => ({ actions: listActions(call) }),
  present: presentActions,
});

export const doAction = define({
  name: 'do',
  ...asTool(
    'do',
    'Run an action, as page.open:URL or file.open:PATH, or without one list them. For more, os_run `tiller help window`.',
  ),
  summary: 'Run an action by its name, and print the ids that it made.',
  effect: 'destroys',
  input: {
    action: inputText.min(1).optional().describe('Its argument follows a colon. Without an action, they are listed.'),
    block: blockId,
    confirm,
  },
  cli: {
    positionals: ['action'],
    examples: ['tiller do tab.new:~/shop', 'tiller do block.split', 'tiller do page.open:3000'],
  },
  // The action has a policy of its own, which is applied when it is dispatched.
  policy: { stored: ['action'] },
  async handle({ action, block: id }, own) {
    if (action === undefined) return { actions: listActions(own) };
    const block = blockFor(own, id);
    const call = { ...own, workspace: own.workspaces.holding(block) ?? own.workspace };
    const outcome = await perform(action, call, { block });
    await call.workspace.settle(call.deadline);
    return outcome;
  },
  present(reply): Presentation {
    if ('actions' in reply) return presentActions(reply);
    const made = JSON.stringify({ tab: reply.tab, block: reply.block });
    return { text: made === '{}' ? '' : `${made}\n`, note: reply.note };
  },
});

function presentChanges(reply: Awaited<ReturnType<typeof operateControl>>): Presentation {
  const rows = (['appeared', 'went', 'toggled'] as const).flatMap((change) =>
    reply[change].map(({ id, name, block, state }) => {
      const where = block === undefined ? '' : `block ${block}`;
      return [change, id, name, where, change === 'toggled' ? state : ''];
    }),
  );
  const more = reply.omitted ? `and ${reply.omitted} more\n` : '';
  const text = rows.length > 0 ? presentTable(rows) + more : 'No control appeared, went or toggled.\n';
  return { text, note: reply.note };
}

/** What the commands that operate a control have in common. */
const operating = { effect: 'destroys', present: presentChanges } as const;

export const press = define({
  name: 'press',
  ...asTool('press', 'Click a control of window_ui by id or name.'),
  summary: 'Click a control, and say what appeared, went and toggled.',
  details: 'When two controls answer to the name, neither is pressed, and both are listed.',
  ...operating,
  input: control,
  cli: { positionals: ['name'], examples: ['tiller press block.close --block 2', "tiller press 'New tab'"] },
  policy: {},
  handle: ({ name, block }, call) => operateControl(call, { name, block }, () => ({ kind: 'press' })),
});

export const button = define({
  name: 'button',
  summary: 'Press a button of the dock.',
  ...operating,
  input: { id: z.string().min(1).describe('Its id in `buttons.json`.'), confirm },
  cli: { positionals: ['id'], examples: ['tiller button files'] },
  policy: {},
  handle: ({ id }, call) => operateControl(call, { name: `dock.${id}` }, () => ({ kind: 'press' })),
});

export const type = define({
  name: 'type',
  ...asTool('type', 'Type in a field.'),
  summary: "Type text in a field. It replaces a one-line field's text.",
  ...operating,
  input: { ...control, text: inputText.describe('The text, as it is.') },
  cli: { positionals: ['name', 'text'], examples: ['tiller type search quiet'] },
  policy: { typed: ['text'] },
  handle: ({ name, text, block }, call) =>
    operateControl(call, { name, block, prefersActive: true }, (found) => {
      const problem = `${found.id} is a ${found.kind}, and takes no text. \`tiller press\` presses it.`;
      if (found.kind !== 'field') throw invalidArgument('name', problem);
      if (found.id === 'terminal.input') refuseOwnBlock(found.block, call);
      return { kind: 'type', text };
    }),
});

export const key = define({
  name: 'key',
  ...asTool('key', 'Press a key, as shift+Enter, on a control.'),
  summary: 'Press one key on a control.',
  ...operating,
  input: {
    ...control,
    key: z
      .string()
      .min(1)
      .max(60)
      .describe('Enter, Escape, Tab, Left, a letter and so on, after any of ctrl+, alt+, shift+ and cmd+.'),
  },
  cli: { positionals: ['name', 'key'], examples: ['tiller key search Enter', "tiller key 'Terminal input' ctrl+c"] },
  policy: { typed: ['key'] },
  handle: ({ name, key, block }, call) =>
    operateControl(call, { name, block, prefersActive: true }, (found) => {
      if (found.id === 'terminal.input') refuseOwnBlock(found.block, call);
      return { kind: 'key', chord: key };
    }),
});

export const click = define({
  name: 'click',
  ...asTool('click', 'Click the cell "col,row" of a terminal.'),
  summary: 'Click one cell of a terminal, or one point of a page.',
  ...operating,
  input: {
    ...control,
    cell: z
      .string()
      .regex(/^(ctrl\+)?\d{1,4},\d{1,4}$/, 'is column,row from 0, such as 8,3')
      .describe('column,row from 0 at the top left; in a page, pixels. ctrl+ before it follows a link.'),
  },
  cli: { positionals: ['name', 'cell'], examples: ["tiller click 'Terminal input' 8,3"] },
  policy: {},
  handle({ name, cell, block }, call) {
    const [col = 0, row = 0] = cell.match(/\d+/g)?.map(Number) ?? [];
    return operateControl(call, { name, block, prefersActive: true }, async (found) => {
      const area = await call.workspace.ui.ask('areaOf', { ...found, cell: [col, row] });
      const problem = `${found.id} has no cell ${col},${row} on screen. \`tiller state\` gives a terminal's cols and rows.`;
      if (!area) throw invalidArgument('cell', problem);
      return { kind: 'click', x: area.x + area.width / 2, y: area.y + area.height / 2, ctrl: cell.startsWith('ctrl') };
    });
  },
});
