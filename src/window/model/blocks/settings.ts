import { isRecord } from '../../../core/json.ts';
import type { SettingRow, SettingsContent } from '../../protocol/scene.ts';
import { describeSettings } from '../../settings/describe.ts';
import { Block } from './block.ts';

/** Every key of `settings.json`, with its present value. */
export class SettingsBlock extends Block {
  readonly view = 'settings';
  readonly #described = describeSettings(this.workspace.services.settings.sections);
  query = '';

  content(): SettingsContent {
    const { settings, preferences } = this.workspace.services;
    const values = Object.fromEntries(settings.sections.map((section) => [section.key, settings.get(section)]));
    const looks: Record<string, string[]> = {
      'window.theme': preferences.looks('theme'),
      'monitor.skin': preferences.looks('skin'),
    };
    const rows = this.#described.map(([key, { type, description = '', enum: fixed }]): SettingRow => {
      const value = key
        .split('.')
        .reduce<unknown>((inner, name) => (isRecord(inner) ? inner[name] : undefined), values);
      const choices = looks[key] ?? fixed ?? [];
      const kind = type === 'boolean' ? 'toggle' : choices.length > 0 ? 'choice' : 'text';
      return {
        key,
        about: description,
        kind,
        value: typeof value === 'string' ? value : (JSON.stringify(value) ?? ''),
        choices,
      };
    });
    return { view: this.view, query: this.query, rows };
  }
}
