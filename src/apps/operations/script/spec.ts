import { resolve } from 'node:path';
import { z } from 'zod';
import { filePath } from '../../../command/fields.ts';
import { invalidArgument } from '../../../core/errors.ts';
import { isFolder } from '../../../process/programs.ts';
import { storedTarget, target } from '../../model/target.ts';
import { language, readCode } from '../code.ts';

const MIB = 1024 * 1024;
const MAX_LIMIT_BYTES = 64 * MIB;

export const DEFAULT_PERMISSIONS = ['app.read', 'app.interact', 'capture.read'] as const;

const OPT_IN_PERMISSIONS = ['app.lifecycle', 'app.permissions', 'app.test', 'terminal.run', 'window.control'] as const;

export const PERMISSIONS = [...DEFAULT_PERMISSIONS, ...OPT_IN_PERMISSIONS] as const;

export type Permission = (typeof PERMISSIONS)[number];

const byteLimit = z.int().min(1).max(MAX_LIMIT_BYTES).default(MIB);
const lifeMs = z.int().min(1).max(86_400_000).default(600_000);

const common = {
  name: z.string().min(1).max(200).default('script'),
  target: target.nullable().default(null).describe('Fills in the ids of each call.'),
  inputs: z
    .record(z.string(), z.unknown())
    .default({})
    .describe('Becomes ctx.inputs. It is not recorded, unless the Script itself passes it on.'),
  permissions: z
    .array(z.enum(PERMISSIONS))
    .default([...DEFAULT_PERMISSIONS])
    .describe('A list that is given replaces the default.'),
  policy: z
    .strictObject({
      timeoutMs: lifeMs.describe('Its whole life, pauses and questions included.'),
      restartPolicy: z.enum(['none', 'checkpoint']).default('none'),
      maxOutputBytes: byteLimit.describe('For its result.'),
      maxProgressBytes: byteLimit.describe('For all its progress events together.'),
    })
    .prefault({}),
};

export const scriptSpec = z.strictObject({
  schemaVersion: z.literal('aab.code-script/v1'),
  language,
  source: z
    .string()
    .optional()
    .describe('JavaScript that exports main(ctx), as CommonJS or an ES module, or Python that defines it.'),
  sourcePath: filePath.optional().describe('In place of source.'),
  entrypoint: z
    .string()
    .regex(/^[A-Za-z_]\w{0,99}$/, "must be a function's name")
    .default('main'),
  cwd: filePath.optional(),
  ...common,
});

/** A spec with its source read and its paths whole. It is what is hashed, and what a goal or a restart keeps. */
export const frozenSpec = z.object({
  code: z.object({ language, source: z.string(), filename: z.string(), entrypoint: z.string() }),
  cwd: z.string(),
  pythonPath: z.string().optional(),
  ...common,
  target: storedTarget.nullable().default(null),
});

export type FrozenSpec = z.output<typeof frozenSpec>;

export function freeze(spec: z.output<typeof scriptSpec>, callerFolder: string, field: string): FrozenSpec {
  const { name, target, inputs, permissions, policy } = spec;
  const cwd = resolve(callerFolder, spec.cwd ?? '.');
  if (!isFolder(cwd)) throw invalidArgument(`${field}.cwd`, `the folder ${cwd} doesn't exist.`);
  const code = readCode(spec, { field, cwd, maxBytes: MIB, unavailable: 'script_source_unavailable' });
  return { code, cwd, name, target, inputs, permissions, policy };
}
