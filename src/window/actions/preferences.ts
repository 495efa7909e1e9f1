import { invalidArgument } from '../../core/errors.ts';
import { terminalSettings } from '../../terminal/settings.ts';
import type { WindowServices } from '../model/services.ts';
import { DOCK_SIDES, LANGUAGES } from '../protocol/scene.ts';
import { describeSettings } from '../settings/describe.ts';
import type { Appearance } from '../settings/preferences.ts';
import { choose, setPreference, typedValue } from '../settings/set.ts';
import { type ActionCall, actionsUsing } from './action.ts';

const { action, unlisted } = actionsUsing<'preferences' | 'settings'>();

type PreferenceCall = ActionCall & WindowServices<'preferences' | 'settings'>;

const { fontSize } = terminalSettings.schema.shape;

function set({ preferences, caller, workspaces }: PreferenceCall, key: string, value: unknown): void {
  setPreference(preferences, 'settings.json', key, value, caller.origin);
  workspaces.redraw();
}

const choosing = (kind: Appearance) => ({
  choices: kind === 'dock' ? DOCK_SIDES : ({ preferences }: PreferenceCall) => preferences.choices(kind),
  run({ preferences, workspace, workspaces, caller }: PreferenceCall, name: string) {
    choose(preferences, kind, name, workspace.name, caller.origin);
    workspaces.redraw();
  },
});

function stepFontSize(call: PreferenceCall, by: number): void {
  const size = call.settings.get(terminalSettings).fontSize + by;
  if (fontSize.safeParse(size).success) set(call, 'terminal.fontSize', size);
}

export const preferenceActions = [
  action('theme.set:name', 'Choose the theme.', choosing('theme')),
  action('skin.set:name', "Choose the monitor's skin.", choosing('skin')),
  action('dock.set:side', `Put the dock on a side: ${DOCK_SIDES.join(', ')}.`, choosing('dock')),
  action('language.set:language', `Choose the labels' language: auto, ${LANGUAGES.join(', ')}.`, {
    choices: LANGUAGES,
    run: (call, language) => set(call, 'window.language', language),
  }),
  action('font.larger', 'Make the text larger.', (call) => stepFontSize(call, 1)),
  action('font.smaller', 'Make the text smaller.', (call) => stepFontSize(call, -1)),
  action('font.reset', 'Give the text its usual size.', (call) =>
    set(call, 'terminal.fontSize', fontSize.parse(undefined)),
  ),
  unlisted('settings.set:key=value', 'Change a key of settings.json. An empty value puts its default back.', {
    run(call, setting) {
      const [key, text] = setting.split(/=(.*)/s);
      if (!key || text === undefined) throw invalidArgument('setting', 'must be key=value.');
      const schema = new Map(describeSettings(call.settings.sections)).get(key);
      set(call, key, text === '' ? (schema?.default ?? null) : schema?.type === 'string' ? text : typedValue(text));
    },
  }),
];
