import { invalidArgument } from '../../core/errors.ts';
import { terminalSettings } from '../../terminal/settings.ts';
import { DOCK_SIDES, LANGUAGES } from '../protocol/scene.ts';
import { describeSettings } from '../settings/describe.ts';
import { choose, setPreference, typedValue } from '../settings/set.ts';
import type { Act, Action } from './action.ts';

const { fontSize } = terminalSettings.schema.shape;

function set({ workspace, caller, all }: Act, key: string, value: unknown): void {
  setPreference(workspace.services.preferences, 'settings.json', key, value, caller.origin);
  all.redraw();
}

function setLook({ workspace, caller, all }: Act, kind: 'theme' | 'skin' | 'dock', name: string): void {
  choose(workspace.services.preferences, kind, name, workspace.name, caller.origin);
  all.redraw();
}

function stepFont(act: Act, by: number): void {
  const size = act.workspace.services.settings.get(terminalSettings).fontSize + by;
  if (fontSize.safeParse(size).success) set(act, 'terminal.fontSize', size);
}

export const preferenceActions: Action[] = [
  {
    name: 'theme.set',
    summary: 'Choose the theme.',
    argument: 'name',
    choices: ({ services }) => services.preferences.looks('theme'),
    run: (act, name) => setLook(act, 'theme', name),
  },
  {
    name: 'skin.set',
    summary: "Choose the monitor's skin.",
    argument: 'name',
    choices: ({ services }) => services.preferences.looks('skin'),
    run: (act, name) => setLook(act, 'skin', name),
  },
  {
    name: 'dock.set',
    summary: `Put the dock on a side: ${DOCK_SIDES.join(', ')}.`,
    argument: 'side',
    choices: () => DOCK_SIDES,
    run: (act, side) => setLook(act, 'dock', side),
  },
  {
    name: 'language.set',
    summary: `Choose the labels' language: auto, ${LANGUAGES.join(', ')}.`,
    argument: 'language',
    choices: () => LANGUAGES,
    run: (act, language) => set(act, 'window.language', language),
  },
  { name: 'font.larger', summary: 'Make the text larger.', run: (act) => stepFont(act, 1) },
  { name: 'font.smaller', summary: 'Make the text smaller.', run: (act) => stepFont(act, -1) },
  {
    name: 'font.reset',
    summary: 'Give the text its usual size.',
    run: (act) => set(act, 'terminal.fontSize', fontSize.parse(undefined)),
  },
  {
    name: 'settings.set',
    summary: 'Change a key of settings.json. An empty value puts its default back.',
    argument: 'key=value',
    unlisted: true,
    run(act, pair) {
      const [, key, text = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (key === undefined) throw invalidArgument('action', 'settings.set takes key=value.');
      const [, schema] =
        describeSettings(act.workspace.services.settings.sections).find(([name]) => name === key) ?? [];
      set(act, key, text === '' ? (schema?.default ?? null) : schema?.type === 'string' ? text : typedValue(text));
    },
  },
];
