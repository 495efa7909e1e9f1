// What undo needs to know of a hook's call, without loading its bundle.
import { existsSync } from 'node:fs';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { begunFile, type CallKey } from '../../project/undo/begun.ts';
import type { HookPayload } from './payload.ts';

export { noteToolHook } from '../../project/undo/begun.ts';

/** Each client puts its own prefix before a tool's name. */
const RELAY_TOOL = /(os_(run|send_input)|window_(run|send))$/;
const RELAY_LINE = /\btiller(?: --json)? (session (exec|send)|run|send) /;

export interface ToolCall {
  conversation: string | undefined;
  /** The same before the tool runs and after. */
  key: CallKey;
  /** It has Tiller run a command. */
  isRelay: boolean;
}

/** The conversation, or what stands for it in a client that names none. */
export const ownerOf = (payload: HookPayload) => payload.text('session_id') ?? payload.text('cwd') ?? '';

export function toolCallOf(payload: HookPayload): ToolCall {
  const tool = payload.text('tool_name') ?? '';
  const subject = payload.text('tool_input.command', 'tool_input.file_path') ?? '';
  return {
    conversation: payload.text('session_id'),
    key: [ownerOf(payload), payload.text('tool_use_id') ?? `${tool} ${subject.slice(0, 1000)}`],
    isRelay: RELAY_TOOL.test(tool) || RELAY_LINE.test(subject),
  };
}

/** Whether the hook after a tool tells of the end of a call that undo follows. One in the background goes on. */
export function endsCall(config: ConfigFolder, payload: HookPayload): boolean {
  const isDetached = ['run_in_background', 'is_background'].some(
    (name) => payload.json(`tool_input.${name}`) === 'true',
  );
  return !isDetached && existsSync(begunFile(config, toolCallOf(payload).key).path);
}
