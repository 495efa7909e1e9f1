import { join } from 'node:path';
import { z } from 'zod';
import { approvalFields } from '../../approvals/approval.ts';
import { presentJson, presentNothing } from '../../command/present.ts';
import { invalidArgument, missingArgument, noWindow, TillerError } from '../../core/errors.ts';
import { isRecord, parseJson, sortedJson } from '../../core/json.ts';
import { timeForName } from '../../core/paths.ts';
import { suggest } from '../../core/suggest.ts';
import { copyAt } from '../../project/copies.ts';
import { requireBlock, type WindowCall } from '../actions/action.ts';
import { agentsIn } from '../model/agents.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import type { WindowServices } from '../model/services.ts';
import { findControl, matching, readControls } from './operate-control.ts';
import { asTool, blockFor, blockId, typedText, windowCommandsUsing } from './shared.ts';

/** Changes to the model wake a wait at once. Processes, ports and the page are looked at this often. */
const POLL_MS = 100;

const define = windowCommandsUsing<'preferences' | 'pictures' | 'approvals'>();

const NO_SHELL = { running: null, agent: null, agentBusy: false, tree: [], ports: [], prompts: 0, numbers: null };

/** The window as `tiller state` prints it. These names are public interface. */
async function stateOf(call: WindowCall & WindowServices<'preferences' | 'approvals'>) {
  const { workspace, preferences, approvals, caller } = call;
  await ShellWatch.observe(workspace.blocks);
  const { name, tabs, activeTab, window } = workspace;
  const others = activeTab?.blocks.filter(({ id }) => id !== caller.block) ?? [];
  const folders = new Set(workspace.blocks.map(({ folder }) => folder));
  const copies = new Map([...folders].map((folder) => [folder, copyAt(folder)]));
  return {
    window: name,
    headless: window?.headless,
    hostPid: window?.pid,
    activeTab: activeTab?.id ?? null,
    activeBlock: activeTab?.active.id ?? null,
    panel: workspace.panel?.id ?? null,
    ...preferences.appearance(name),
    language: preferences.language(workspace.env),
    agentBusy: others.some((block) => block.watch?.agent.busy),
    agents: agentsIn([workspace]),
    approvals: approvals.queue.pending.map(approvalFields),
    problems: workspace.problems,
    tabs: tabs.map(({ id, title, signal, layout, zoomed, active, blocks }) => ({
      id,
      title,
      signal,
      layout,
      zoomed,
      activeBlock: active.id,
      blocks: blocks.map((block) => ({
        id: block.id,
        view: block.view,
        title: block.title,
        signal: block.signal,
        cwd: block.folder,
        ...NO_SHELL,
        copy: copies.get(block.folder) ?? null,
        ...block.facts(),
      })),
    })),
  };
}

export const state = define({
  name: 'state',
  ...asTool('state', "Tabs and blocks, with programs, folders, ports, and a page's target for run."),
  summary: 'Print the window as JSON: its tabs and blocks, and what runs in each.',
  effect: 'reads',
  cli: { examples: ['tiller state'] },
  policy: {},
  handle: (_, call) => stateOf(call),
  present: presentJson,
});

export const ui = define({
  name: 'ui',
  ...asTool('ui', 'Every control on screen.'),
  summary: 'Print every control that a hand could reach now, as JSON read from the real page.',
  effect: 'reads',
  cli: { examples: ['tiller ui'] },
  policy: {},
  async handle(_, call) {
    const controls = await readControls(call);
    for (const block of call.workspace.shown) block.seen();
    return { controls };
  },
  present: ({ controls }) => presentJson(controls),
});

export const shot = define({
  name: 'shot',
  ...asTool('shot', 'A picture of the window, the active block or a control.'),
  summary: 'Save a PNG of the window, named by the time, and print its path.',
  effect: 'reads',
  input: {
    block: z.boolean().optional().describe('Only the active block.'),
    element: z.string().min(1).optional().describe('Only this control, by its id or name.'),
  },
  cli: { examples: ['tiller shot', 'tiller shot --block', 'tiller shot --element dock.files'] },
  policy: {},
  async handle({ block, element }, call) {
    const { workspace, deadline } = call;
    const controls = await readControls(call);
    const only = block ? requireBlock(workspace.activeTab?.active).id : undefined;
    const part =
      element === undefined ? only && { block: only } : findControl(controls, { name: element, block: only }, call);
    const { ui, window } = workspace;
    const area = part ? await deadline.race(ui.ask('areaOf', part)) : undefined;
    if (!window) throw noWindow();
    if (area === null) throw new TillerError('control_not_found', 'It has just left the screen.');
    deadline.step('waiting for the window to be drawn, which a minimised one is not');
    await deadline.race(ui.ask('painted'));
    // The queue gives each picture a time of its own.
    return workspace.controlQueue.run(deadline, async () => {
      const path = join(call.pictures.open(), `shot-${timeForName()}.png`);
      const size = await deadline.race(window.ask('shot', { path, area }));
      call.pictures.grew(size.width * size.height);
      return { path, ...size };
    });
  },
  present: ({ path }) => ({ text: `${path}\n` }),
  attachments: ({ path }) => [{ type: 'image', mimeType: 'image/png', path }],
});

function valueAt(root: Record<string, unknown>, path: string): unknown {
  const keys = path
    .replace(/\[(-?\d+)\]/g, '.$1')
    .replace(/^\./, '')
    .split('.');
  const [first = ''] = keys;
  if (!Object.hasOwn(root, first))
    throw invalidArgument('path', `the state has no ${first}.${suggest(first, Object.keys(root))}`);
  const step = (value: unknown, key: string) => {
    if (Array.isArray(value))
      return key === 'length' ? value.length : /^-?\d+$/.test(key) ? value.at(Number(key)) : undefined;
    return isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  };
  return keys.reduce(step, root);
}

const isEqual = (actual: unknown, typed: string) =>
  actual !== undefined && (actual === typed || sortedJson(actual) === sortedJson(parseJson(typed)));

export const wait = define({
  name: 'wait',
  ...asTool(
    'wait',
    'Wait until a path of window_state (tabs.0.signal) has a value, or for a control. timeout is in seconds.',
  ),
  summary: 'Wait until a path of the state has a value, or until a control is on screen.',
  details: 'When time runs out it says what the value still was.',
  effect: 'reads',
  input: {
    path: z.string().min(1).max(500).optional().describe('Such as agentBusy, tabs.0.signal or tabs[0].blocks.length.'),
    value: typedText.optional().describe('Text, or JSON such as false, null or [3000].'),
    control: z.string().min(1).optional().describe("A control's id or name, in place of a path and a value."),
    block: blockId.describe('The block that the control is in.'),
    timeout: z.number().min(0).default(30).describe('In seconds.'),
  },
  cli: {
    positionals: ['path', 'value'],
    examples: [
      'tiller wait agentBusy false',
      'tiller wait tabs.0.signal done --timeout 600',
      'tiller wait --control confirm.yes',
    ],
  },
  policy: {},
  async handle({ path, value, control, block, timeout }, call) {
    const { workspace } = call;
    if (control !== undefined && path !== undefined)
      throw invalidArgument('control', 'stands in place of a path. Give one of them.');
    if (control === undefined && (path === undefined || value === undefined))
      throw missingArgument(path ? 'value' : 'path');
    if (block !== undefined) blockFor(call, block);
    const check = async () => {
      if (control !== undefined)
        return { found: matching(await readControls(call), { name: control, block }).length > 0 };
      const actual = valueAt(await stateOf(call), path ?? '');
      return { found: isEqual(actual, value ?? ''), actual };
    };
    for (const limit = call.deadline.within(timeout * 1000); ; await limit.next([workspace.onChange], POLL_MS)) {
      if (!workspace.isOpen) throw noWindow();
      const { found, actual } = await check();
      if (found) return { value: actual };
      if (!limit.expired && limit.remaining > 1) continue;
      const still =
        control === undefined
          ? `${path} is still ${JSON.stringify(actual)?.slice(0, 500) ?? 'absent'}, not ${value}`
          : `no control is named ${control}`;
      throw new TillerError('timeout', `Time ran out, and ${still}.`, { value: actual ?? null });
    }
  },
  present: presentNothing,
});
