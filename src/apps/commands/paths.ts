import { homedir } from 'node:os';
import { z } from 'zod';
import { isRecord } from '../../core/json.ts';

export type PathUse = 'read' | 'write';

/** What Tiller does with each argument that names a file or folder. The fence goes by this alone. */
export const pathUses = z.registry<{ use: PathUse }>();

/** For an object whose fields depend on its value, as an action's do on its name. */
export const openShapes = z.registry<{ shapeOf(value: Record<string, unknown>): z.ZodRawShape | undefined }>();

const pathTo = (use: PathUse) =>
  z
    .string()
    .min(1)
    .max(4096)
    .refine((path) => !path.includes('\0'), 'must not hold a NUL character')
    .overwrite((path) => path.replace(/^~(?=\/|$)/, homedir))
    .register(pathUses, { use });

/** A file or folder that is read or run. */
export const inputPath = pathTo('read');

/** A file or folder that is written. An agent's must lie inside the fence. */
export const outputPath = pathTo('write');

export interface WrittenPath {
  field: string;
  path: string;
}

/** The values in these arguments that their schema declares as `outputPath`, at any depth. */
export function writtenPaths(schema: z.core.$ZodType, value: unknown, field = ''): WrittenPath[] {
  const within = (name: string | number) => (field ? `${field}.${name}` : String(name));
  if (typeof value === 'string' && pathUses.get(schema)?.use === 'write') {
    const path = z.safeParse(schema, value).data;
    return typeof path === 'string' ? [{ field, path }] : [];
  }
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => writtenPaths(option, value, field));
  if (schema instanceof z.ZodArray && Array.isArray(value))
    return value.flatMap((item, index) => writtenPaths(schema.element, item, within(index)));
  if (schema instanceof z.ZodObject && isRecord(value)) {
    const shape: z.ZodRawShape = openShapes.get(schema)?.shapeOf(value) ?? schema.shape;
    return Object.entries(shape).flatMap(([name, part]) =>
      value[name] === undefined ? [] : writtenPaths(part, value[name], within(name)),
    );
  }
  const { def } = schema._zod;
  return 'innerType' in def && def.innerType instanceof z.ZodType ? writtenPaths(def.innerType, value, field) : [];
}
