import type { z } from 'zod';
import type { Interpret } from '../../core/followed-file.ts';
import { takeFields } from '../../core/settings.ts';

/** For a file that is one object of optional fields. */
export function fieldsOf<Schema extends z.ZodObject>(schema: Schema): Interpret<z.output<Schema>> {
  return (root, problems, previous) => schema.parse(takeFields(schema, root, previous ?? {}, problems));
}
