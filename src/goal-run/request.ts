import { z } from 'zod';
import type { Approvals } from '../approvals/approvals.ts';
import type { Call } from '../command/call.ts';
import type { ArgsOf } from '../command/command.ts';
import { confirm, filePath, systemText } from '../command/fields.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import type { Settings } from '../core/settings.ts';
import { allow, type Services as GoalServices } from '../goals/commands/shared.ts';
import { prose } from '../goals/criteria.ts';
import type { Supervisor } from '../terminal/supervisor.ts';
import type { AgentProfile } from '../window/settings/agents.ts';

export const runInput = {
  objective: prose.describe('What the agent is to do.'),
  // The command line would split a list of plain texts at each comma.
  checks: z
    .array(z.strictObject({ command: systemText.trim().min(1, 'must not be empty').max(4000) }))
    .max(50)
    .optional()
    .describe('The commands that must succeed. --check adds one.'),
  agent: z.string().min(1).optional().describe('An id from agents.json. Default: the first one that is installed.'),
  copy: z.boolean().optional().describe('Work in a copy of the project, and leave the result on a branch.'),
  protect: z.array(filePath).max(100).optional().describe('Further paths or globs that the checks rest on.'),
  allow,
  max_rounds: z.int().min(1).max(100).default(10).describe('How many turns the agent gets.'),
  max_steps: z.int().min(1).max(10_000).default(200).describe("How many commands it may run as the goal's steps."),
  timeout_seconds: z.int().min(1).max(604_800).default(3600).describe('How long the goal may take.'),
  check_timeout_seconds: z.int().min(1).max(3600).default(300).describe('How long one check may take.'),
  confirm,
};

export type RunArgs = ArgsOf<typeof runInput>;

export interface RunServices extends GoalServices {
  approvals: Approvals;
  config: ConfigFolder;
  settings: Settings;
  supervisor: Supervisor;
  preferences: { agents: { value: ReadonlyMap<string, AgentProfile>; problems: readonly string[] } };
}

export type RunCall = Call & RunServices;
