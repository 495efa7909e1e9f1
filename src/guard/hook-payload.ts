import * as z from 'zod';
import { isRecord, parseJson } from '../core/json.ts';
import { findKeys } from '../core/redaction/index.ts';
import { shellQuote } from '../core/shell-quote.ts';
import type { Effect } from './effects.ts';
import { patchEffects } from './patch.ts';
import { analyse } from './shell/analyse.ts';
import type { ShellScope } from './shell/scope.ts';

/** What Claude Code and Codex send before a tool runs. They add fields freely, so others are passed over. */
const payloadSchema = z.object({
  hook_event_name: z.string().optional(),
  session_id: z.string().optional(),
  cwd: z.string().optional(),
  tool_name: z.string(),
  tool_input: z.looseObject({}),
});

type ToolCallPayload = z.output<typeof payloadSchema>;

/** A client may send null for a field that it leaves out, and the call must be judged all the same. */
export function parsePayload(input: string): ToolCallPayload {
  const present = (value: unknown) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null)) : {};
  const fields = present(parseJson(input));
  return payloadSchema.parse({ ...fields, tool_input: fields.tool_input && present(fields.tool_input) });
}

const SHELL_TOOLS = ['Bash', 'Monitor', 'PowerShell', 'shell', 'local_shell', 'shell_command', 'exec_command'];
const FILE_TOOLS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'];

const commandSchema = z.object({ command: z.union([z.string(), z.array(z.string())]), workdir: z.string().optional() });

const editSchema = z.object({ old_string: z.string().optional(), new_string: z.string().optional() });
const fileSchema = editSchema.extend({
  file_path: z.string().optional(),
  notebook_path: z.string().optional(),
  content: z.string().optional(),
  new_source: z.string().optional(),
  edits: z.array(editSchema).optional(),
});

/** What a tool call would do. Throws when the input isn't what that tool takes. */
export function effectsOf({ hook_event_name, tool_name, tool_input }: ToolCallPayload, scope: ShellScope): Effect[] {
  if (FILE_TOOLS.includes(tool_name)) {
    const input = fileSchema.parse(tool_input);
    const name = z.string().parse(input.file_path ?? input.notebook_path);
    const edits = [input, ...(input.edits ?? [])];
    const before = edits.map(({ old_string }) => old_string).join('\n');
    const after = [input.content, input.new_source, ...edits.map(({ new_string }) => new_string)].join('\n');
    // A key that an edit only carries along was there already.
    const content = findKeys(before).reduce((text, key) => text.replaceAll(key, ''), after);
    const path = scope.locateWithTilde(name);
    return [{ type: 'write', path, content, what: `${tool_name} ${name}` }];
  }

  const isPatch = tool_name === 'apply_patch';
  if (!isPatch && !SHELL_TOOLS.includes(tool_name) && hook_event_name !== 'PreSkillShellCommand') return [];
  const { command, workdir } = commandSchema.parse({ command: tool_input.cmd ?? tool_input.input, ...tool_input });
  if (workdir) scope.enter(workdir);
  if (!isPatch) return analyse(typeof command === 'string' ? command : command.map(shellQuote).join(' '), scope);
  const effects = patchEffects([command].flat().join('\n'), (name) => scope.locate(name));
  return effects.map((effect) => ({ ...effect, what: 'apply_patch' }));
}
