// Only a hook knows, in every client, which conversation a tool call is from. So the hooks tell who works on a goal.
import type { HookPayload } from './payload.ts';

/** Each client puts its own prefix before a tool's name. Reading a goal is no work on it. */
const START_TOOL = /os_goal_start$/;
const WORK_TOOL = /os_(run|send_input|goal_update)$/;

const commandLine = (words: string) => new RegExp(String.raw`(?:^|[;&|(/\n])\s*tiller(?: --json)? ${words}`);
const START_LINE = commandLine('goal start ');
const WORK_LINE = commandLine(String.raw`(?:goal update|session (?:exec|send) .*?--goal-id)[= ](g\d+)\b`);

/** The id in the reply to a start, as JSON or as the command line prints it, however often a client has quoted that. */
const STARTED = /goal_id\\*":\\*"(g\d+)|Goal (g\d+) works in/;

/** A quick look, for a plugin that would otherwise start a hook for nothing. */
export const mayBeGoalWork = (tool: string, input: unknown) =>
  START_TOOL.test(tool) || /goal[_-]id|goal (start|update)/.test(JSON.stringify(input) ?? '');

/** The goal that a finished tool call has started or worked on. */
export function goalWorkedOn(payload: HookPayload): string | undefined {
  const tool = payload.text('tool_name') ?? '';
  const command = payload.text('tool_input.command') ?? '';
  if (START_TOOL.test(tool) || START_LINE.test(command))
    return STARTED.exec(payload.json('tool_response'))?.slice(1).find(Boolean);
  return (WORK_TOOL.test(tool) ? payload.text('tool_input.goal_id') : undefined) ?? WORK_LINE.exec(command)?.[1];
}

/** Clients run the prompt's hook for a stop hook's reason too, and for the news that a background task has ended. */
export const isPersonsPrompt = (prompt: string) =>
  !/^\s*(<[^>]*>\s*)?Tiller's goal g\d+ is still active\.|^<task-notification>/.test(prompt);
