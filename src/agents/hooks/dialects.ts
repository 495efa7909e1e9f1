import type { JsonObject } from '../../core/json.ts';
import { isUnderGeminiScreen } from '../../process/agent-clients.ts';
import { endOfGeminiTurn } from './gemini-turn.ts';

/** How a client's hooks differ from Claude Code's, whose names the hook commands use. */
export interface Dialect {
  /** What a payload says in the client's own way, under the names that the commands read. */
  translate(text: (path: string) => string | undefined): JsonObject;
  /** What to print, to give the model some facts at the start of a session. */
  context(text: string): string | JsonObject;
  /** The same with a prompt, for a client that runs no hook after a compaction. */
  promptContext?(text: string): JsonObject;
  stopPrompt(reason: string): JsonObject;
  denyTool(reason: string, event: string | undefined): JsonObject;
  /** Whether `askTool` would reach the person before this call runs. */
  canAsk(text: (path: string) => string | undefined): boolean;
  askTool(question: string): JsonObject;
  /** Replaces a call's arguments, for a client whose MCP server can't tell its subagents apart. It decides nothing. */
  changeInput?(input: JsonObject): JsonObject;
}

const SHARED: Dialect = {
  translate: () => ({}),
  context: (text) => text,
  stopPrompt: (reason) => ({ decision: 'block', reason, suppressOriginalPrompt: true }),
  denyTool: (permissionDecisionReason, event) => ({
    hookSpecificOutput: {
      hookEventName: event === 'PreSkillShellCommand' ? event : 'PreToolUse',
      permissionDecision: 'deny',
      permissionDecisionReason,
    },
  }),
  // Headless, or in `dontAsk`, it would deny without saying how to allow. opencode's plugin names no event, and Cursor,
  // which runs Claude Code's hooks too, is not known to ask.
  canAsk: (text) =>
    text('hook_event_name') === 'PreToolUse' &&
    text('permission_mode') !== 'dontAsk' &&
    text('cursor_version') === undefined &&
    !process.env.CLAUDE_CODE_ENTRYPOINT?.startsWith('sdk-'),
  askTool: (permissionDecisionReason) => ({
    hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'ask', permissionDecisionReason },
  }),
};

/** Tiller's plugin for opencode speaks this too. */
const CLAUDE: Dialect = {
  ...SHARED,
  changeInput: (updatedInput) => ({ hookSpecificOutput: { hookEventName: 'PreToolUse', updatedInput } }),
};

/** Codex fails a hook for a field that it doesn't know, and runs the tool on `ask`. */
const CODEX: Dialect = { ...SHARED, stopPrompt: (reason) => ({ decision: 'block', reason }), canAsk: () => false };

const GEMINI: Dialect = {
  translate(text) {
    const said = text('prompt_response');
    return {
      // A headless run puts the brief before the person's words.
      prompt: text('prompt')?.replace(/^<hook_context>.*?<\/hook_context>\s*/s, ''),
      model: text('llm_request.model'),
      ...(said !== undefined && endOfGeminiTurn(text('transcript_path') ?? '', said)),
    };
  },
  // Plain text would be shown to the person, and not to the model.
  context: (additionalContext) => ({ hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext } }),
  promptContext: (additionalContext) => ({ hookSpecificOutput: { hookEventName: 'BeforeAgent', additionalContext } }),
  stopPrompt: (reason) => ({ decision: 'deny', reason }),
  denyTool: (reason) => ({ decision: 'deny', reason }),
  // Headless, it would wait for an answer for ever.
  canAsk: isUnderGeminiScreen,
  askTool: (systemMessage) => ({ decision: 'ask', systemMessage }),
};

/** Gemini CLI names its session in a hook's environment too, and only Codex numbers its turns. */
export function dialectOf(payload: JsonObject, env: NodeJS.ProcessEnv): Dialect {
  if (env.GEMINI_SESSION_ID && env.GEMINI_SESSION_ID === payload.session_id) return GEMINI;
  return typeof payload.turn_id === 'string' ? CODEX : CLAUDE;
}
