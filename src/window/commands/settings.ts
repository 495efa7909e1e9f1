import { z } from 'zod';
import { declare } from '../../command/command.ts';
import { dispatch, parse } from '../../command/dispatch.ts';
import { systemText } from '../../command/fields.ts';
import { presentNothing } from '../../command/present.ts';
import { TillerError } from '../../core/errors.ts';
import { resolveTyped, timeForName } from '../../core/paths.ts';
import { MAIN } from '../model/workspaces.ts';
import { DOCK_SIDES } from '../protocol/scene.ts';
import { backUp, readBackup, restoreBackup, withoutOlderGoals } from '../settings/backup.ts';
import type { Appearance } from '../settings/preferences.ts';
import { choose, personOnly, setPreference, typedValue } from '../settings/set.ts';
import { ensureSettingsFile } from '../settings/templates.ts';
import { asTool, type CommandCall, commandsUsing, typedText } from './shared.ts';

const define = commandsUsing<'config' | 'preferences' | 'goals'>();

const file = systemText
  .min(1)
  .describe('settings.json, keys.json, buttons.json, agents.json, or a file in themes/, skins/ or workspaces/.');

async function onceDrawn<Reply>(reply: Reply, { workspaces, deadline }: CommandCall): Promise<Reply> {
  await Promise.all(workspaces.open.map((workspace) => workspace.settle(deadline)));
  workspaces.redraw();
  return reply;
}

const backupPath = (cwd: string, typed = `tiller-backup-${timeForName()}.zip`) =>
  resolveTyped(cwd, typed, process.env.HOME);

const set = define({
  name: 'set',
  summary: 'Change one key of a settings file, and leave the rest of the file as it is.',
  details: "A value of the wrong type is refused, and so is any change to a file that doesn't parse.",
  input: {
    file,
    key: z.string().min(1).max(200).describe('Nested keys have dots between.'),
    value: typedText.describe('JSON, or else text.'),
  },
  cli: {
    positionals: ['file', 'key', 'value'],
    examples: [
      'tiller set settings.json signals.quiet.enabled true',
      'tiller set keys.json ctrl+alt+m view.toggle:monitor',
    ],
  },
  // The file is always in the config folder, where `setPreference` decides what an agent may change.
  policy: { reads: ['file'], stored: ['key', 'value'] },
  handle: ({ file, key, value }, call) =>
    onceDrawn(setPreference(call.preferences, file, key, typedValue(value), call.caller.origin), call),
  present: presentNothing,
});

const appearanceCommand = (kind: Appearance, summary: string, example: string) =>
  define({
    name: kind,
    summary,
    input: { name: z.string().min(1).optional().describe('Without it, the choices are listed.') },
    cli: { positionals: ['name'], examples: [`tiller ${kind} ${example}`] },
    policy: { stored: ['name'] },
    async handle({ name }, call) {
      const { workspaces, preferences, caller } = call;
      const workspace = (workspaces.findBlock(caller.block)?.workspace ?? workspaces.open[0])?.name ?? MAIN;
      if (!name) return { value: preferences.appearance(workspace)[kind], choices: preferences.choices(kind) };
      choose(preferences, kind, name, workspace, caller.origin);
      return onceDrawn({ value: name, choices: undefined }, call);
    },
    present: ({ value, choices = [] }) => ({
      text: choices.map((name) => `${name === value ? '*' : ' '} ${name}\n`).join(''),
    }),
  });

const theme = appearanceCommand('theme', 'Choose the theme.', 'light');
const skin = appearanceCommand('skin', "Choose the monitor's skin.", 'essentials');
const dock = appearanceCommand('dock', `Put the dock on a side: ${DOCK_SIDES.join(', ')}.`, 'bottom');

const edit = declare({
  name: 'edit',
  summary: 'Open a settings file in $VISUAL or $EDITOR, and then say what is wrong in it, if anything.',
  input: { file },
  cli: { positionals: ['file'], examples: ['tiller edit settings.json'] },
});

const examine = define({
  name: 'edit.examine',
  summary: "Make a settings file if it isn't there, and give its path and what is wrong in it.",
  input: { file },
  policy: { reads: ['file'] },
  handle({ file }, call) {
    if (call.caller.origin === 'agent') throw personOnly('edit a settings file whole');
    const path = ensureSettingsFile(call.preferences, file);
    return onceDrawn({ path, problems: call.preferences.file(file).problems }, call);
  },
});

const backup = define({
  name: 'backup',
  summary: 'Save the config folder, less its bulk data, as one zip file, and print its path.',
  input: { file: systemText.min(1).optional().describe('Default: a name with the time, in this folder.') },
  cli: { positionals: ['file'], examples: ['tiller backup', 'tiller backup ~/tiller.zip'] },
  policy: {
    writes: ['file'],
    changes: ({ file }, { caller }) => (file ? [] : [{ type: 'write', path: backupPath(caller.cwd) }]),
  },
  handle({ file }, { workspaces, config, caller }) {
    for (const workspace of workspaces.loaded) workspace.file?.save();
    return backUp(config, backupPath(caller.cwd, file));
  },
  present: ({ path }) => ({ text: `${path}\n` }),
});

const restore = define({
  name: 'restore',
  summary: 'Put a backup back. It is checked whole first, and what it replaces is kept.',
  effect: 'destroys',
  input: { file: systemText.min(1).describe('The zip file.') },
  cli: { positionals: ['file'], examples: ['tiller restore ~/tiller.zip'] },
  policy: { reads: ['file'] },
  async handle({ file }, call) {
    const { workspaces, config, goals, caller } = call;
    const whole = await readBackup(backupPath(caller.cwd, file));
    // The archive holds the guard's own settings.
    if (caller.origin === 'agent') throw personOnly('restore a backup');
    const entries = withoutOlderGoals(config, whole);
    const active = goals.active.find(({ id }) => entries.some(({ name }) => name === `goals/${id}.jsonl`));
    if (active) {
      const message = `Goal ${active.id} is active, and the backup would replace its record. End it first. Nothing was changed.`;
      throw new TillerError('goal_active', message);
    }
    const kept = await workspaces.replacingLayouts(() => {
      const folder = restoreBackup(config, entries);
      goals.reload();
      return folder;
    });
    return onceDrawn({ files: whole.length, kept }, call);
  },
  present: ({ files, kept }) => ({ text: `Restored ${files} files. What they replaced is in ${kept}\n` }),
});

const settings = define({
  name: 'settings',
  ...asTool('settings', 'set takes file, key and value; theme, skin and dock take value; backup takes file.'),
  summary: 'The commands where, set, theme, skin, dock, backup and restore, as one tool.',
  effect: 'destroys',
  input: {
    operation: z.enum(['where', 'set', 'theme', 'skin', 'dock', 'backup', 'restore']).describe('Which of them.'),
    file: systemText.min(1).optional().describe('The settings file, by default settings.json, or the zip file.'),
    key: z.string().min(1).max(200).optional().describe('For set.'),
    value: typedText.optional().describe('For set, JSON or else text. For theme, skin and dock, the name.'),
  },
  // The command that it stands for has a policy of its own.
  policy: { reads: ['file'], stored: ['key', 'value'] },
  async handle({ operation, file, key, value }, call) {
    if (operation === 'where') return { path: call.config.path };
    const isArchive = operation === 'backup' || operation === 'restore';
    const args =
      operation === 'set' ? { file: file ?? 'settings.json', key, value } : isArchive ? { file } : { name: value };
    return (await dispatch(parse({ set, theme, skin, dock, backup, restore }[operation], args), call)).data;
  },
});

export const settingsCommands = [set, theme, skin, dock, edit, examine, backup, restore, settings];
