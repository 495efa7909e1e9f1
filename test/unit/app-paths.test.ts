import { expect, test } from 'vitest';
import { z } from 'zod';
import { pathUses, writtenPaths } from '../../src/apps/commands/paths.ts';
import { appCommands } from '../../src/apps/commands/table.ts';
import { ACTIONS, TOUCHES } from '../../src/apps/model/actions.ts';
import { looseAction } from '../../src/apps/operations/intent/decision.ts';

const PATH_NAME = /(^|[a-z](?=[A-Z]))(path|file|dir|directory|folder|module|cwd|out|output|dest|destination)s?$/i;
const WRITTEN_NAME = /^(out|dest|save|record|artifact|export|download)/;

/** They are named like paths, and are none. */
const NO_PATHS = ['profile'];

interface Argument {
  name: string;
  schema: z.core.$ZodType;
  /** Arguments in which it has this value. */
  given(value: string): unknown;
}

/** Every string in a schema. It goes by the schema's raw definition, so it also finds what `writtenPaths` would miss. */
function stringsIn(
  schema: z.core.$ZodType,
  name = '',
  given = (value: unknown) => value,
  above: unknown[] = [],
): Argument[] {
  if (schema instanceof z.ZodString) return [{ name, schema, given }];
  if (above.includes(schema)) return [];
  const visit = (part: unknown, field = name, wrap = given) =>
    part instanceof z.ZodType ? stringsIn(part, field, wrap, [...above, schema]) : [];
  if (schema instanceof z.ZodObject)
    return Object.entries(schema.shape).flatMap(([key, part]) => visit(part, key, (value) => given({ [key]: value })));
  if (schema instanceof z.ZodArray) return visit(schema.element, name, (value) => given([value]));
  return Object.values(schema._zod.def)
    .flat()
    .flatMap((part) => visit(part));
}

const ofCommands = appCommands.flatMap(({ name, operations }) =>
  Object.values(operations).flatMap(({ input }) => stringsIn(input).map((it) => ({ ...it, owner: name, input }))),
);

const ofActions = [...Object.entries(ACTIONS), ...Object.entries(TOUCHES)].flatMap(([action, shape]) =>
  stringsIn(z.object(shape), '', (fields) => ({ action, ...Object(fields) })).map((it) => ({
    ...it,
    owner: action,
    input: looseAction,
  })),
);

const all = [...ofCommands, ...ofActions];

test('every argument that is named like a path says whether it is read or written', () => {
  const paths = all.filter(({ name }) => PATH_NAME.test(name) && !NO_PATHS.includes(name));
  const wrong = paths.filter(
    ({ name, schema }) => pathUses.get(schema)?.use !== (WRITTEN_NAME.test(name) ? 'write' : 'read'),
  );
  expect(wrong.map(({ owner, name }) => `${owner} ${name}`)).toEqual([]);
  expect(paths.length).toBeGreaterThan(15);
});

test('the fence finds every written path, wherever it stands in the arguments', () => {
  const written = all.filter(({ schema }) => pathUses.get(schema)?.use === 'write');
  for (const { owner, name, input, given } of written)
    expect(writtenPaths(input, given('/there')), `${owner} ${name}`).toMatchObject([{ path: '/there' }]);
  expect(new Set(written.map(({ name }) => name))).toEqual(
    new Set(['recordingDir', 'outputDir', 'outFile', 'artifactDir']),
  );
});
