import { isRecord } from '../../../core/json.ts';
import type { SettingRow, SettingsContent } from '../../protocol/scene.ts';
import { describeSettings } from '../../settings/describe.ts';
import { NAMING_KEYS } from '../../settings/set.ts';
import type { WindowServices } from '../services.ts';
import { Block } from './block.ts';

/** Every key of `settings.json`, with its present value. */
export class SettingsBlock extends Block<WindowServices<'preferences' | 'settings'>> {
  readonly view = 'settings';
  readonly #described = describeSettings(this.services.settings.sections);
  query = '';

  content(): SettingsContent {
    const { settings, preferences } = this.services;
    const values = Object.fromEntries(settings.sections.map((section) => [section.key, settings.get(section)]));
    const rows = this.#described.map(([key, { type, description = '', enum: fixed }]): SettingRow => {
      const value = key
        .split('.')
        .reduce<unknown>((inner, name) => (isRecord(inner) ? inner[name] : undefined), values);
      const kindOfName = NAMING_KEYS.get(key);
      const choices = kindOfName ? [...preferences.choices(kindOfName)] : (fixed ?? []);
      const kind = type === 'boolean' ? 'toggle' : choices.length > 0 ? 'choice' : 'text';
      const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
      return { key, about: description, kind, value: text, choices };
    });
    return { view: this.view, query: this.query, rows };
  }
}
