import { z } from 'zod';
import { filePath } from '../../command/fields.ts';
import { language } from '../operations/code.ts';

const pointer = z
  .string()
  .max(2048)
  .regex(/^(\/([^~]|~[01])*)?$/, 'must be a JSON Pointer, such as /summary/nodes, or "" for the whole value');

const timeoutMs = z.int().min(1).max(10_000).default(2000);

const MODES = [
  z.strictObject({
    mode: z.literal('select'),
    path: pointer,
    offset: z.int().min(0).optional(),
    limit: z.int().min(1).optional(),
  }),
  z.strictObject({
    mode: z.literal('regex'),
    pattern: z.string().min(1).max(2048),
    inputPath: pointer,
    flags: z
      .string()
      .regex(/^(?!.*(.).*\1)[imsu]*$/, 'takes each of i, m, s and u at most once')
      .optional(),
    timeoutMs,
  }),
  z.strictObject({
    mode: z.literal('script'),
    language,
    source: z.string().optional(),
    sourcePath: filePath.optional(),
    timeoutMs,
  }),
] as const;

export const extract = z
  .discriminatedUnion('mode', MODES, { error: 'must be null, or have the mode select, regex or script' })
  .nullable();

export type ExtractRequest = NonNullable<z.output<typeof extract>>;

/** The three modes as one flat object, which is all that some clients' schemas can say. */
export const flatExtract = z.union([
  z.null(),
  z.strictObject({
    mode: z.enum(['select', 'regex', 'script']),
    ...Object.fromEntries(
      ['path', 'pattern', 'inputPath', 'flags', 'source', 'sourcePath'].map((name) => [name, z.string().optional()]),
    ),
    offset: z.int().min(0).optional(),
    ...Object.fromEntries(['limit', 'timeoutMs'].map((name) => [name, z.int().min(1).optional()])),
    language: language.optional(),
  }),
]);

export const output = z.strictObject({ maxBytes: z.int().min(16_384).max(262_144) });
