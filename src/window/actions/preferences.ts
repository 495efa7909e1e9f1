import { z } from 'zod';
import { terminalSettings } from '../../terminal/settings.ts';
import type { WindowServices } from '../model/services.ts';
import { DOCK_SIDES, LANGUAGES } from '../protocol/scene.ts';
import { describeSettings } from '../settings/describe.ts';
import type { Appearance } from '../settings/preferences.ts';
import { choose, setPreference, typedValue } from '../settings/set.ts';
import { type ActionCall, actionsUsing, takesText } from './action.ts';

const define = actionsUsing<'preferences' | 'settings'>();

const { fontSize } = terminalSettings.schema.shape;

function set(
  { preferences, caller, workspaces }: ActionCall & WindowServices<'preferences'>,
  key: string,
  value: unknown,
) {
  setPreference(preferences, 'settings.json', key, value, caller.origin);
  workspaces.redraw();
}

const setAppearance = (kind: Appearance, summary: string) =>
  define({
    name: `${kind}.set`,
    summary,
    choices: ({ preferences }) => preferences.choices(kind),
    ...(kind === 'dock' && { placeholder: 'side', choices: DOCK_SIDES }),
    ...takesText('name'),
    handle({ name }, { preferences, workspace, workspaces, caller }) {
      choose(preferences, kind, name, workspace.name, caller.origin);
      workspaces.redraw();
    },
  });

const setFontSize = (name: string, summary: string, sizeAfter: (present: number) => number) =>
  define({
    name,
    summary,
    policy: {},
    handle(_, call) {
      const size = sizeAfter(call.settings.get(terminalSettings).fontSize);
      if (fontSize.safeParse(size).success) set(call, 'terminal.fontSize', size);
    },
  });

export const preferenceActions = [
  setAppearance('theme', 'Choose the theme.'),
  setAppearance('skin', "Choose the monitor's skin."),
  setAppearance('dock', `Put the dock on a side: ${DOCK_SIDES.join(', ')}.`),
  define({
    name: 'language.set',
    summary: `Choose the labels' language: auto, ${LANGUAGES.join(', ')}.`,
    choices: LANGUAGES,
    ...takesText('language'),
    handle: ({ language }, call) => set(call, 'window.language', language),
  }),
  setFontSize('font.larger', 'Make the text larger.', (size) => size + 1),
  setFontSize('font.smaller', 'Make the text smaller.', (size) => size - 1),
  setFontSize('font.reset', 'Give the text its usual size.', () => fontSize.parse(undefined)),
  define({
    name: 'settings.set',
    summary: 'Change a key of settings.json. An empty value puts its default back.',
    unlisted: true,
    placeholder: 'key=value',
    ...takesText('setting', z.string().regex(/^[^=]+=/, 'must be key=value')),
    handle({ setting }, call) {
      const [key = '', text = ''] = setting.split(/=(.*)/s);
      const schema = new Map(describeSettings(call.settings.sections)).get(key);
      set(call, key, text === '' ? (schema?.default ?? null) : schema?.type === 'string' ? text : typedValue(text));
    },
  }),
];
