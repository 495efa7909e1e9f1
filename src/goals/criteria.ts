import { z } from 'zod';
import { surveyCheck, whyCannotFail, whyScriptsCannotFail } from '../checks/index.ts';
import type { ShellContext } from '../command/call.ts';
import { systemText } from '../command/fields.ts';
import { refuseKeys } from '../command/policy.ts';
import type { Caller } from '../core/caller.ts';
import { invalidArgument, missingArgument, TillerError } from '../core/errors.ts';
import { maskSecrets } from '../core/redaction/index.ts';
import { Pattern } from '../terminal/pattern.ts';
import type { AppWork } from './app-work.ts';
import type { GoalStart } from './entries.ts';
import { subjectOf } from './runs/context.ts';
import { isCapture } from './trees/records.ts';

export const prose = z.string().trim().min(1, 'must not be empty').max(4000);

const check = z.strictObject({
  command: systemText.trim().min(1, 'must not be empty').max(20_000).optional(),
  exit_code: z.int().min(0).max(255).default(0),
  output_matches: z.string().min(1).max(2048).optional(),
  timeout_seconds: z.int().min(1).max(3600).default(300),
  script: z.record(z.string(), z.unknown()).optional(),
});

export const criterion = z.union([prose, z.strictObject({ text: prose, check: check.optional() })]);

/** What it leaves out stays as it is. A `check` of null drops the check. */
export const amendment = z.strictObject({
  criterion: z.int().min(0).optional(),
  text: prose.optional(),
  check: check.nullable().optional(),
});

export const evidenceInput = z.strictObject({
  criterion: z.int().min(0),
  note: prose,
  command_id: z.string().max(200).optional(),
  exit_code: z.int().min(0).max(255).optional(),
  operation_id: z.string().max(200).optional(),
});

/** A criterion as the goal keeps it, with its check fixed. `field` names the check. */
export async function fixCriterion(
  given: z.output<typeof criterion>,
  field: string,
  { shellContext, caller, apps }: { shellContext: ShellContext; caller: Caller; apps: AppWork },
): Promise<GoalStart['criteria'][number]> {
  const { text, check } = typeof given === 'string' ? { text: given, check: undefined } : given;
  if (!check) return { text: maskSecrets(text) };
  const { command, script, output_matches: outputMatches, timeout_seconds: timeoutSeconds } = check;
  if (script) {
    if (command !== undefined || outputMatches !== undefined)
      throw invalidArgument(`${field}.script`, 'is a check by itself, and takes no command or output_matches.');
    const policy = { timeoutMs: timeoutSeconds * 1000, ...Object(script.policy) };
    const { name, fixed } = await apps.fixScript({ ...script, policy }, shellContext, `${field}.script`);
    // The source may have come from a file, which the policy didn't see.
    refuseKeys(JSON.stringify(fixed), caller);
    return { text: maskSecrets(text), check: { name, script: fixed } };
  }
  if (command === undefined) throw missingArgument(`${field}.command`);
  if (outputMatches) new Pattern(outputMatches, `${field}.output_matches`);
  const fixed = { command, exitCode: check.exit_code, outputMatches, timeoutSeconds };
  const subject = subjectOf(fixed, { cwd: shellContext.cwd, protect: [] }, shellContext.env);
  const isByStatus = fixed.exitCode === 0 && outputMatches === undefined;
  const why = whyCannotFail(fixed) ?? (isByStatus ? whyScriptsCannotFail(subject) : undefined);
  if (why) throw new TillerError('check_cannot_fail', `${field}: ${maskSecrets(why)}`, { field: `${field}.command` });
  return { text: maskSecrets(text), check: fixed };
}

/** Notes what a criterion's check rests on, where the goal's snapshot doesn't hold that. */
export async function withSurvey<Given extends GoalStart['criteria'][number]>(
  given: Given,
  project: Pick<GoalStart, 'root' | 'cwd' | 'protect' | 'tree'>,
  env: Record<string, string>,
): Promise<Given> {
  if (!given.check) return given;
  const snapshot = isCapture(project.tree) ? project.tree : undefined;
  return { ...given, survey: await surveyCheck(subjectOf(given.check, project, env), snapshot) };
}
