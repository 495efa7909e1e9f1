import { z } from 'zod';
import type { FileChange } from '../../command/call.ts';
import { declare } from '../../command/command.ts';
import { systemText } from '../../command/fields.ts';
import { presentNothing } from '../../command/present.ts';
import { missingArgument, TillerError } from '../../core/errors.ts';
import { resolveTyped, timeForName } from '../../core/paths.ts';
import { MAIN } from '../model/workspaces.ts';
import { DOCK_SIDES } from '../protocol/scene.ts';
import { backUp, readBackup, restoreBackup, withoutOlderGoals } from '../settings/backup.ts';
import type { Appearance } from '../settings/preferences.ts';
import { choose, personOnly, setPreference, typedValue } from '../settings/set.ts';
import { ensureSettingsFile } from '../settings/templates.ts';
import { asTool, type CommandCall, commandsUsing, typedText } from './shared.ts';

type Used = 'config' | 'preferences' | 'goals';
type Context = CommandCall<Used>;

const define = commandsUsing<Used>();

const file = systemText
  .min(1)
  .describe('settings.json, keys.json, buttons.json, agents.json, or a file in themes/, skins/ or workspaces/.');

async function onceDrawn<Reply>(reply: Reply, { workspaces, deadline }: Context): Promise<Reply> {
  await Promise.all(workspaces.open.map((workspace) => workspace.settle(deadline)));
  workspaces.redraw();
  return reply;
}

function setKey(file: string, key: string, value: string, context: Context) {
  return onceDrawn(setPreference(context.preferences, file, key, typedValue(value), context.caller.origin), context);
}

/** Without a name, says which is chosen and what there is. */
async function setAppearance(kind: Appearance, name: string | undefined, context: Context) {
  const { workspaces, preferences, caller } = context;
  const workspace = (workspaces.findBlock(caller.block)?.workspace ?? workspaces.open[0])?.name ?? MAIN;
  if (name === undefined) return { value: preferences.appearance(workspace)[kind], choices: preferences.choices(kind) };
  return onceDrawn({ value: choose(preferences, kind, name, workspace, caller.origin).value }, context);
}

const backupPath = (typed: string | undefined, { caller }: Context) =>
  resolveTyped(caller.cwd, typed ?? `tiller-backup-${timeForName()}.zip`, process.env.HOME);

const writeOfBackup = (typed: string | undefined, context: Context): FileChange[] => [
  { type: 'write', path: backupPath(typed, context) },
];

function makeBackup(typed: string | undefined, context: Context) {
  for (const workspace of context.workspaces.loaded) workspace.file?.save();
  return backUp(context.config, backupPath(typed, context));
}

async function restoreFrom(typed: string, context: Context) {
  const { workspaces, config, goals, caller } = context;
  const whole = await readBackup(backupPath(typed, context));
  // The archive holds the guard's own settings.
  if (caller.origin === 'agent') throw personOnly('restore a backup');
  const entries = withoutOlderGoals(config, whole);
  const active = goals.active.find(({ id }) => entries.some(({ name }) => name === `goals/${id}.jsonl`));
  if (active)
    throw new TillerError(
      'goal_active',
      `Goal ${active.id} is active, and the backup would replace its record. End it first. Nothing was changed.`,
    );
  const kept = await workspaces.replacingLayouts(() => {
    const folder = restoreBackup(config, entries);
    goals.reload();
    return folder;
  });
  return onceDrawn({ files: whole.length, kept }, context);
}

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
  handle: ({ file, key, value }, context) => setKey(file, key, value, context),
  present: presentNothing,
});

const appearanceCommand = (kind: Appearance, summary: string, example: string) =>
  define({
    name: kind,
    summary,
    input: { name: z.string().min(1).optional().describe('Without it, the choices are listed.') },
    cli: { positionals: ['name'], examples: [`tiller ${kind} ${example}`] },
    policy: { stored: ['name'] },
    handle: ({ name }, context) => setAppearance(kind, name, context),
    present: (reply) => ({
      text:
        'choices' in reply ? reply.choices.map((name) => `${name === reply.value ? '*' : ' '} ${name}\n`).join('') : '',
    }),
  });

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
  handle({ file }, context) {
    const { preferences } = context;
    if (context.caller.origin === 'agent') throw personOnly('edit a settings file whole');
    return onceDrawn(
      { path: ensureSettingsFile(preferences, file), problems: preferences.file(file).problems },
      context,
    );
  },
});

const backup = define({
  name: 'backup',
  summary: 'Save the config folder, less its bulk data, as one zip file, and print its path.',
  input: { file: systemText.min(1).optional().describe('Default: a name with the time, in this folder.') },
  cli: { positionals: ['file'], examples: ['tiller backup', 'tiller backup ~/tiller.zip'] },
  policy: { writes: ['file'], changes: ({ file }, context) => (file ? [] : writeOfBackup(file, context)) },
  handle: ({ file }, context) => makeBackup(file, context),
  present: ({ path }) => ({ text: `${path}\n` }),
});

const restore = define({
  name: 'restore',
  summary: 'Put a backup back. It is checked whole first, and what it replaces is kept.',
  effect: 'destroys',
  input: { file: systemText.min(1).describe('The zip file.') },
  cli: { positionals: ['file'], examples: ['tiller restore ~/tiller.zip'] },
  policy: { reads: ['file'] },
  handle: ({ file }, context) => restoreFrom(file, context),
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
  policy: {
    reads: ['file'],
    stored: ['key', 'value'],
    changes: ({ operation, file }, context) => (operation === 'backup' ? writeOfBackup(file, context) : []),
  },
  handle({ operation, file, key, value }, context): object | Promise<object> {
    const required = (name: string, given: string | undefined) => {
      if (given === undefined) throw missingArgument(name);
      return given;
    };
    switch (operation) {
      case 'where':
        return { path: context.config.path };
      case 'set':
        return setKey(file ?? 'settings.json', required('key', key), required('value', value), context);
      case 'backup':
        return makeBackup(file, context);
      case 'restore':
        return restoreFrom(required('file', file), context);
      default:
        return setAppearance(operation, value, context);
    }
  },
});

export const settingsCommands = [
  set,
  appearanceCommand('theme', 'Choose the theme.', 'light'),
  appearanceCommand('skin', "Choose the monitor's skin.", 'essentials'),
  appearanceCommand('dock', `Put the dock on a side: ${DOCK_SIDES.join(', ')}.`, 'bottom'),
  edit,
  examine,
  backup,
  restore,
  settings,
];
