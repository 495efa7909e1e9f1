import { z } from 'zod';
import { invalidArgument } from '../../core/errors.ts';
import type { Criteria, Selector } from './selector.ts';

const name = z.string().min(1).max(2000);

const KEYS = {
  nodeRef: name.describe('From an observation. It dies with its element, or when what the element means changes.'),
  text: name.describe('The whole visible text. Failing that, the label.'),
  textContains: name.describe('A piece of the visible text.'),
  role: name.describe("As in an observation, or a container's, such as row, listitem or dialog."),
  label: name.describe('The accessible name.'),
  placeholder: name,
  testId: name.describe('data-testid and its like, an Android resource id, or an iOS identifier.'),
  css: name.describe('Web only.'),
  tag: name,
  className: name,
};

/** The web's own names for the same facts. */
const ALIASES = { elementId: 'nodeRef', ariaLabel: 'label' } as const;

const aliases = Object.entries(ALIASES);
const criteria = z
  .strictObject({
    ...KEYS,
    ...Object.fromEntries(aliases.map(([alias, key]) => [alias, name.describe(`The same as ${key}.`)])),
  })
  .partial().shape;

/** Maps the aliases, and refuses an object that selects nothing. */
function canonical<Given extends Criteria>(given: Given, context: z.RefinementCtx): Given {
  const result: Record<string, unknown> = Object.fromEntries(Object.entries(given));
  for (const [alias, key] of aliases.filter(([alias]) => alias in result)) {
    if (key in result)
      context.addIssue({ code: 'custom', path: [alias], message: `means the same as ${key}; give one` });
    result[key] = result[alias];
    delete result[alias];
  }
  if (!Object.keys(KEYS).some((key) => key in result)) {
    context.addIssue({ code: 'custom', message: `needs at least one of ${Object.keys(KEYS).join(', ')}` });
  }
  return result as Given;
}

const parent = z.strictObject(criteria).transform(canonical);
const ancestor = z.strictObject({ ...criteria, parent: parent.optional() }).transform(canonical);
const within = z.strictObject({ ...criteria, ancestor: ancestor.optional() }).transform(canonical);

export const selector: z.ZodType<Selector> = z
  .strictObject(
    {
      ...criteria,
      within: within
        .optional()
        .describe(
          "Search inside the one element that these same keys match. Text alone stands for its row. With ancestor (the same keys, and parent), search inside that element's nearest such ancestor.",
        ),
    },
    {
      error: ({ code }) =>
        code === 'unrecognized_keys' ? `A selector takes ${Object.keys(KEYS).join(', ')} and within.` : undefined,
    },
  )
  .transform(canonical)
  .meta({ id: 'selector', description: 'Must match exactly one element. Every key that is given must hold.' });

/** Where an element is named, a string stands for its reference, bare, in the outline's brackets or after `@`. */
export function referenceIn(given: string, field: string): Selector {
  const nodeRef = /^[[@]?([a-z]+\d+)\]?$/.exec(given)?.[1];
  if (nodeRef) return { nodeRef };
  throw invalidArgument(field, 'a string must be a reference, such as b3. Otherwise give {text}, {label} or {css}.');
}

/** How an observation reaches what isn't on screen. */
export const NARROWING = {
  find: z
    .string()
    .min(1)
    .max(500)
    .optional()
    .describe("List the whole page's nodes that hold this text, and their rows' controls."),
  offset: z.int().min(0).optional().describe("List the whole page's nodes, or find's, from this one on."),
};
