import * as z from 'zod';
import { isRecord, parseJson } from '../core/json.ts';
import { findKeys } from '../core/redaction/index.ts';
import { shellQuote } from '../core/shell-quote.ts';
import type { Effect } from './effects.ts';
import { patchEffects } from './patch.ts';
import { analyse } from './shell/analyse.ts';
import type { ShellScope } from './shell/scope.ts';

/** What a client sends before a tool runs. Clients add fields freely, so others are passed over. */
const payloadSchema = z.object({
  hook_event_name: z.string().optional(),
  session_id: z.string().optional(),
  /** Only Codex has it. */
  turn_id: z.string().optional(),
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

interface Tool {
  does: 'run' | 'write' | 'patch';
  /** Its own names for the fields that the schemas below read. */
  names?: Record<string, string>;
}

const tools = (ids: string, does: Tool['does'], names?: Tool['names']) =>
  ids.split(' ').map((id): [string, Tool] => [id, { does, names }]);

const TOOLS = new Map([
  // Claude Code
  ...tools('Bash Monitor PowerShell', 'run'),
  ...tools('Write Edit MultiEdit NotebookEdit', 'write'),
  // Codex
  ...tools('shell local_shell shell_command exec_command', 'run'),
  // Gemini CLI
  ...tools('run_shell_command', 'run', { workdir: 'dir_path' }),
  ...tools('write_file replace', 'write'),
  // opencode, which shares the last with Codex
  ...tools('bash', 'run'),
  ...tools('write edit', 'write', { file_path: 'filePath', old_string: 'oldString', new_string: 'newString' }),
  ...tools('apply_patch', 'patch', { command: 'patchText' }),
]);

const commandSchema = z.object({ command: z.union([z.string(), z.array(z.string())]), workdir: z.string().optional() });

const editSchema = z.object({ old_string: z.string().optional(), new_string: z.string().optional() });
const fileSchema = editSchema.extend({
  file_path: z.string().optional(),
  notebook_path: z.string().optional(),
  content: z.string().optional(),
  new_source: z.string().optional(),
  edits: z.array(editSchema).optional(),
});

interface ToolDeed {
  /** The call as the person is shown it, and its folder. */
  command: string;
  cwd: string;
  effects: Effect[];
}

/** What a tool call would do. Throws when the input isn't what that tool takes. */
export function deedOf({ hook_event_name, tool_name, tool_input }: ToolCallPayload, scope: ShellScope): ToolDeed {
  const tool = TOOLS.get(hook_event_name === 'PreSkillShellCommand' ? 'Bash' : tool_name);
  if (!tool) return { command: tool_name, cwd: scope.cwd, effects: [] };
  const fields = { ...tool_input };
  for (const [name, own] of Object.entries(tool.names ?? {})) if (own in tool_input) fields[name] = tool_input[own];
  if (tool.does === 'write') {
    const input = fileSchema.parse(fields);
    const name = z.string().parse(input.file_path ?? input.notebook_path);
    const edits = [input, ...(input.edits ?? [])];
    const before = edits.map(({ old_string }) => old_string).join('\n');
    const after = [input.content, input.new_source, ...edits.map(({ new_string }) => new_string)].join('\n');
    // A key that an edit only carries along was there already.
    const content = findKeys(before).reduce((text, key) => text.replaceAll(key, ''), after);
    const path = scope.locateWithTilde(name);
    const what = `${tool_name} ${name}`;
    return { command: what, cwd: scope.cwd, effects: [{ type: 'write', path, content, what }] };
  }

  const { command, workdir } = commandSchema.parse({ command: fields.cmd ?? fields.input, ...fields });
  if (workdir) scope.enter(workdir);
  const { cwd } = scope;
  if (tool.does === 'run') {
    const code = typeof command === 'string' ? command : command.map(shellQuote).join(' ');
    return { command: code, cwd, effects: analyse(code, scope, { runs: true }) };
  }
  const patch = [command].flat().join('\n');
  const effects = patchEffects(patch, (name) => scope.locate(name));
  return { command: patch, cwd, effects: effects.map((effect) => ({ ...effect, what: 'apply_patch' })) };
}
