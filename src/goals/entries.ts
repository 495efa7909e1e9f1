import { z } from 'zod';
import { surveySchema } from '../checks/index.ts';
import { capturedSchema, captureSchema, changesSchema, withoutChangeSchema } from './trees/records.ts';

/** What a goal's journal holds. A reader of format 1 would pass over amendments and alterations, and show `verified`. */
export const FORMAT = 2;

export const FINAL_STATUSES = ['completed', 'blocked', 'failed', 'cancelled'] as const;

/** Set on a check whose text has secrets masked, and so can't be run as it stands here. */
const masked = z.boolean().optional();

const commandCheck = z.object({
  command: z.string(),
  exitCode: z.int(),
  outputMatches: z.string().optional(),
  timeoutSeconds: z.number(),
  masked,
});

const scriptCheck = z.object({ name: z.string(), script: z.record(z.string(), z.unknown()), masked });

export const checkSchema = z.union([commandCheck, scriptCheck]);

const evidenceSchema = z.object({
  criterion: z.int(),
  note: z.string(),
  command: z
    .object({
      id: z.string(),
      text: z.string(),
      exitCode: z.int().nullable(),
      output: z.string(),
      host: z.string().optional(),
    })
    .optional(),
  /** An Intent or a Script. */
  operation: z.object({ id: z.string(), text: z.string(), status: z.string(), output: z.string() }).optional(),
  /** Why the cited work doesn't support the note, as a sentence. */
  problem: z.string().optional(),
});

const origin = z.enum(['agent', 'person']);

/** Files that the checks themselves wrote. */
const written = z.array(z.string()).default([]);

const runSchema = z.object({
  criterion: z.int(),
  /** The version of the criterion that brought the check. */
  version: z.int().default(0),
  /** Why it failed. Null when it passed. */
  problem: z.string().nullable(),
  /** It failed before it came to test anything, as when its program is missing. */
  cannotStart: z.boolean().optional(),
  exitCode: z.int().nullable(),
  output: z.string(),
  durationMs: z.number(),
  tests: z.object({ ran: z.int(), programs: z.int(), comparable: z.boolean() }).optional(),
  /** The run of a Script check, whose evidence can be exported. */
  operationId: z.string().optional(),
});

const baselineSchema = runSchema.extend({
  /** The files were not the starting ones for the whole of the run. */
  disturbed: z.boolean(),
});

const changeSchema = z.object({
  path: z.string().optional(),
  why: z.string(),
  /** The same for the same alteration in a later run, which its reason then covers too. */
  digest: z.string().optional(),
  reason: z.string().optional(),
});

const checkResultSchema = runSchema.extend({
  changed: z.array(changeSchema).default([]),
  addedTests: z.array(z.string()).optional(),
  withoutChange: withoutChangeSchema.optional(),
});

const criterionSchema = z.object({
  text: z.string(),
  check: checkSchema.optional(),
  /** What the check rested on when it was set. */
  survey: surveySchema.optional(),
});

export const entrySchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('start'),
    at: z.number(),
    objective: z.string(),
    criteria: z.array(criterionSchema),
    /** Who set the checks. The fence binds the files that an agent's Script check writes. */
    origin: origin.default('agent'),
    autonomy: z.enum(['supervised', 'autonomous']),
    /** Kinds of risk and commands that the person allowed beforehand. */
    allow: z.array(z.string()).default([]),
    maxSteps: z.int(),
    deadlineAt: z.number(),
    clientId: z.string().nullable(),
    sessionId: z.string(),
    shell: z.string(),
    /** Where checks run. */
    cwd: z.string(),
    /** The folder that fixed the session's project. */
    startedIn: z.string(),
    /** The session's commands up to this number were run before the goal. */
    lastEarlierCommand: z.int(),
    /** Paths and globs, from `cwd`, that every check rests on. */
    protect: z.array(z.string()).default([]),
    /** The project's top folder, and its files. A goal of format 1 has neither. */
    root: z.string().optional(),
    tree: capturedSchema.optional(),
    /** The files behind its checks that the agent had just altered, and the project from before that. */
    headStart: z.object({ tree: captureSchema, paths: z.array(z.string()) }).optional(),
  }),
  z.object({
    type: z.literal('amend'),
    at: z.number(),
    by: origin,
    reason: z.string(),
    /** One past the last criterion adds one. With `keepsCheck`, only the text is new. */
    criteria: z.array(criterionSchema.extend({ criterion: z.int(), keepsCheck: z.boolean().optional() })),
  }),
  z.object({
    type: z.literal('baseline'),
    at: z.number(),
    results: z.array(baselineSchema),
    written,
  }),
  z.object({
    type: z.literal('step'),
    at: z.number(),
    sessionId: z.string(),
    input: z.string(),
    /** The number that the command will get, when the input is entered at the shell's prompt. */
    commandNumber: z.int().nullable(),
  }),
  z.object({
    type: z.literal('result'),
    step: z.int(),
    commandId: z.string(),
    exitCode: z.int().nullable(),
    /** The same for two runs that failed in the same way. */
    fingerprint: z.string(),
  }),
  z.object({
    type: z.literal('end'),
    at: z.number(),
    status: z.enum(FINAL_STATUSES),
    reason: z.string().nullable(),
  }),
  /** Something that needed consent went ahead, on the person's own answer or on the agent's word. */
  z.object({ type: z.literal('approval'), at: z.number(), kind: z.string(), command: z.string(), approvedBy: origin }),
  /** The goal's own session is now another. */
  z.object({ type: z.literal('bind'), sessionId: z.string() }),
  /** The client's id of the conversation that works on the goal. */
  z.object({ type: z.literal('owner'), conversation: z.string() }),
  /** A step went to a further session. */
  z.object({ type: z.literal('join'), sessionId: z.string(), lastEarlierCommand: z.int() }),
  z.object({
    type: z.literal('update'),
    at: z.number(),
    evidence: z.array(evidenceSchema),
    nextAction: z.string().optional(),
  }),
  /** `marker` identifies the checks' processes, should the runtime be killed before their verdict. */
  z.object({ type: z.literal('checking'), marker: z.string() }),
  z.object({
    type: z.literal('checked'),
    at: z.number(),
    by: origin.optional(),
    results: z.array(checkResultSchema),
    /** The files that were checked, and how they differ from the starting ones. */
    tree: capturedSchema.optional(),
    diff: changesSchema.optional(),
    /** Somebody edited files while the checks ran. */
    wasEdited: z.boolean().optional(),
    written,
  }),
]);

export type Entry<Type = string> = Extract<z.output<typeof entrySchema>, { type: Type }>;
export type GoalStart = Entry<'start'>;
export type Check = z.output<typeof checkSchema>;
export type CommandCheck = z.output<typeof commandCheck>;
export type Evidence = z.output<typeof evidenceSchema>;
export type CheckRun = z.output<typeof runSchema>;
export type Baseline = z.output<typeof baselineSchema>;
export type Change = z.output<typeof changeSchema>;
export type CheckResult = z.output<typeof checkResultSchema>;
export type FinalStatus = (typeof FINAL_STATUSES)[number];
