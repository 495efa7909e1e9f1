import type { z } from 'zod';
import { invalidArgument, missingArgument, TillerError } from '../core/errors.ts';
import { valueAt } from '../core/json.ts';
import { suggest } from '../core/suggest.ts';

/** For a mistake in an argument that is an object, whose fields a tool's schema may not show. */
function nameTheFields({ code, inst }: z.core.$ZodRawIssue): string | undefined {
  const fields = inst && 'shape' in inst ? Object.keys(Object(inst.shape)).join(', ') : '';
  if (fields && code === 'invalid_type') return `must be an object, whose fields are ${fields}`;
  return fields && code === 'unrecognized_keys' ? `The fields there are ${fields}.` : undefined;
}

/** Checks a command's arguments, and refuses the first bad one by name. */
export function parseArguments<Input extends z.ZodObject>(input: Input, args: unknown): z.output<Input> {
  const parsed = input.safeParse(args, { error: nameTheFields });
  if (parsed.success) return parsed.data;

  const issue = mostUseful(parsed.error.issues);
  const path = issue?.path.map(String) ?? [];
  if (issue?.code === 'unrecognized_keys') {
    const field = [...path, issue.keys[0]].join('.');
    const hint = path.length === 0 ? suggest(field, Object.keys(input.shape)) : ` ${issue.message}`;
    throw new TillerError('unsupported_argument', `There is no argument named ${field}.${hint}`, { field });
  }
  const field = path.join('.') || 'arguments';
  if (valueAt(args, path) === undefined)
    throw missingArgument(field, issue?.code === 'invalid_value' ? issue.values : undefined);
  throw invalidArgument(field, `${issue?.message}.`);
}

function mostUseful(issues: readonly z.core.$ZodIssue[]): z.core.$ZodIssue | undefined {
  // A misspelt name also leaves a required one missing, and the misspelling is the more useful half.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  if (issue?.code !== 'invalid_union') return issue;
  // Of a union's branches, the one that took the value's type has something to say.
  const isMeant = (branch: z.core.$ZodIssue[]) =>
    branch.some(({ code, path }) => code !== 'invalid_type' || path.length > 0);
  const inner = mostUseful(issue.errors.find(isMeant) ?? issue.errors[0] ?? []);
  return inner ? { ...inner, path: [...issue.path, ...inner.path] } : issue;
}
