import type { JsonObject } from '../../core/json.ts';
import { replaceValue } from '../../core/jsonc-edit.ts';
import { type ConfigEntry, commandOf, splitLauncher } from './entry.ts';
import { addMember, containerAt, fieldOf, removeMember } from './json-text.ts';

interface Hook {
  event: string;
  words: string;
  matcher?: string;
  seconds?: number;
}

const USUAL_SECONDS = 10;

/** Codex trusts a hook by its hash, so a change to a row makes every user trust it again. */
const SHARED: readonly Hook[] = [
  { event: 'SessionStart', words: 'brief' },
  { event: 'UserPromptSubmit', words: 'snapshot', seconds: 30 },
  { event: 'PreToolUse', words: 'guard' },
  { event: 'PermissionRequest', words: 'note waiting' },
  { event: 'PostToolUse', words: 'note tool' },
  { event: 'PostToolUse', words: 'note edit', matcher: 'Write|Edit|MultiEdit|NotebookEdit|apply_patch' },
  { event: 'Stop', words: 'note done' },
  { event: 'Interrupt', words: 'note interrupted' },
  { event: 'SubagentStart', words: 'note helper-on' },
  { event: 'SubagentStop', words: 'note helper-off' },
  { event: 'PreCompact', words: 'note compacting' },
  { event: 'PostCompact', words: 'note compacted' },
  { event: 'SessionEnd', words: 'note ended' },
];

const CLAUDE_ONLY: readonly Hook[] = [
  { event: 'PreSkillShellCommand', words: 'guard' },
  { event: 'PostToolUseFailure', words: 'note tool' },
  { event: 'StopFailure', words: 'note failure' },
  { event: 'CwdChanged', words: 'note folder' },
  { event: 'Notification', words: 'note waiting', matcher: 'elicitation_dialog' },
];

const GEMINI: readonly Hook[] = [
  { event: 'SessionStart', words: 'brief' },
  { event: 'BeforeAgent', words: 'snapshot', seconds: 30 },
  { event: 'BeforeModel', words: 'note numbers' },
  { event: 'BeforeTool', words: 'guard' },
  { event: 'Notification', words: 'note waiting' },
  { event: 'AfterTool', words: 'note tool' },
  { event: 'AfterTool', words: 'note edit', matcher: '^(write_file|replace)$' },
  { event: 'AfterAgent', words: 'note done' },
  // The `auto` event comes before every request, whether or not anything is then compacted.
  { event: 'PreCompress', words: 'note compacting', matcher: 'manual' },
  { event: 'SessionEnd', words: 'note ended' },
];

/** Codex warns at each start about a hook that asks for more. */
const CODEX_MAX_SECONDS: Record<string, number> = { SessionEnd: 3, Interrupt: 3 };

export function claudeHooks(launcher: string): ConfigEntry[] {
  return [...SHARED, ...CLAUDE_ONLY].map((hook) => hookEntry(launcher, hook));
}

export function codexHooks(launcher: string): ConfigEntry[] {
  return SHARED.map((hook) => hookEntry(launcher, { ...hook, seconds: CODEX_MAX_SECONDS[hook.event] ?? hook.seconds }));
}

/**
 * Gemini CLI counts in milliseconds, and shows a hook's name while it runs. It takes a missing program's exit code for
 * a refusal, so without `|| true` it would stop every prompt once Tiller is deleted.
 */
export function geminiHooks(launcher: string): ConfigEntry[] {
  return GEMINI.map(({ words, seconds = USUAL_SECONDS, ...hook }) =>
    hookEntry(launcher, { ...hook, words: `${words} || true` }, { timeout: seconds * 1000, name: `tiller ${words}` }),
  );
}

function hookEntry(
  launcher: string,
  { event, words, matcher, seconds = USUAL_SECONDS }: Hook,
  fields: JsonObject = { timeout: seconds },
): ConfigEntry {
  const path = ['hooks', event];
  const command = commandOf({ launcher, words });
  /** Each of our handlers. What stands for it is its group, unless the user has put others beside it. */
  const find = (text: string) =>
    (containerAt(text, path, 'array')?.children ?? []).flatMap((group) => {
      const handlers = fieldOf(group, 'hooks')?.children ?? [];
      return handlers.flatMap((handler) => {
        const line = fieldOf(handler, 'command');
        const runs = line?.type === 'string' ? splitLauncher(line.value, launcher) : undefined;
        if (!line || runs?.rest !== words) return [];
        const tools: unknown = fieldOf(group, 'matcher')?.value;
        return { line, tools, launcher: runs.launcher, member: handlers.length === 1 ? group : handler };
      });
    });
  const update = (text: string): string => {
    const all = find(text);
    const former = all.find((ours) => ours.launcher !== launcher);
    if (!former) return text;
    const isDouble = all.some((ours) => ours.launcher === launcher && ours.tools === former.tools);
    return update(
      isDouble ? removeMember(text, path, former.member, { blanks: {} }) : replaceValue(text, former.line, command),
    );
  };
  return {
    at: path.join('.'),
    launcher,
    words,
    findIn: (text) => ({ launchers: find(text).map((ours) => ours.launcher), isTaken: false }),
    update,
    add: (text, edits) =>
      addMember(text, path, { value: { matcher, hooks: [{ type: 'command', command, ...fields }] } }, edits),
    remove(text, edits) {
      const ours = find(text).at(-1);
      return ours ? removeMember(text, path, ours.member, edits) : text;
    },
  };
}
