import type { ElicitRequestFormParams } from '@modelcontextprotocol/server';
import { isRecord, type JsonObject } from '../core/json.ts';
import { showHidden } from '../core/show-hidden.ts';

const CHOICES = [
  { value: 'approve', title: 'Approve', scope: 'once' },
  { value: 'refuse', title: 'Refuse', scope: undefined },
  { value: 'approve_for_goal', title: 'Approve for the rest of the goal', scope: 'goal' },
  { value: 'approve_for_project', title: 'Always approve in this project', scope: 'project' },
];

const MAX_REASON_LENGTH = 2000;

/** The form for a request, as `approval.wait` gives it. Codex accepts a form with no required field without showing it. */
export function formFor({ approval_id, command, cwd, cost, scopes }: JsonObject): ElicitRequestFormParams {
  const offered = CHOICES.filter(({ scope }) => !scope || (Array.isArray(scopes) && scopes.includes(scope)));
  const lines = String(command)
    .split('\n')
    .map((line, index) => `${index === 0 ? '$' : '>'} ${line}`);
  return {
    mode: 'form',
    message: [`${cost}.`, ...lines, `in ${cwd} (request ${approval_id})`].map(showHidden).join('\n'),
    requestedSchema: {
      type: 'object',
      properties: {
        answer: {
          type: 'string',
          title: 'Run this command?',
          enum: offered.map(({ value }) => value),
          enumNames: offered.map(({ title }) => title),
        },
        reason: { type: 'string', title: 'If you refuse: words for the agent', maxLength: MAX_REASON_LENGTH },
      },
      required: ['answer'],
    },
  };
}

/** The runtime's command for what the client sent back, unless that holds no answer. */
export function answerIn(response: unknown): { command: 'approve' | 'refuse'; args: JsonObject } | undefined {
  const { action, content } = isRecord(response) ? response : { action: undefined, content: undefined };
  const { answer, reason } = isRecord(content) ? content : { answer: undefined, reason: undefined };
  const choice = action === 'accept' ? CHOICES.find(({ value }) => value === answer) : undefined;
  if (choice?.scope) return { command: 'approve', args: { for: choice.scope } };
  if (!choice && action !== 'decline') return undefined;
  return {
    command: 'refuse',
    args: { reason: typeof reason === 'string' ? reason.slice(0, MAX_REASON_LENGTH) : undefined },
  };
}
