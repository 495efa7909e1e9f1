import { z } from 'zod';
import type { PropertySchema } from '../../command/catalogue.ts';
import type { SettingsSection } from '../../core/settings.ts';

type Described = PropertySchema & { properties?: Record<string, Described> };

/** Every setting of `settings.json`, by its whole key. */
export function describeSettings(sections: readonly SettingsSection[]): [key: string, schema: PropertySchema][] {
  const leaves = (key: string, schema: Described): [string, PropertySchema][] =>
    schema.properties
      ? Object.entries(schema.properties).flatMap(([name, inner]) => leaves(`${key}.${name}`, inner))
      : [[key, schema]];
  return sections.flatMap(({ key, schema }) => leaves(key, Object(z.toJSONSchema(schema, { io: 'input' }))));
}
