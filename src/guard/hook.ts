import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { currentEnvironment, currentFolder } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { messageOf } from '../core/errors.ts';
import { listFolder, PRIVATE_FILE, PRIVATE_FOLDER, quietly, readText, removeFile } from '../core/files.ts';
import { Logger } from '../core/logger.ts';
import { projectAt } from '../core/project-folders.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { Settings } from '../core/settings.ts';
import { spoolEvent } from '../events/spool.ts';
import { findRefusal } from './fence.ts';
import { effectsOf, parsePayload, type ToolCallPayload } from './hook-payload.ts';
import { rulesInForce } from './rules.ts';
import { guardSettings } from './settings.ts';
import { ShellScope } from './shell/scope.ts';

const SESSION_KEPT_MS = 30 * 24 * 3600_000;
const MAX_PROBLEMS = 5;

/**
 * `tiller guard`: takes a hook's input and gives what to print. With no objection that is no decision, because an "allow"
 * would skip the client's own permission prompt. No fault of the guard's ever blocks the agent.
 */
export async function guardHook(input: string, config: ConfigFolder): Promise<string> {
  const logger = new Logger(config.log);
  try {
    const payload = parsePayload(input);
    const env = currentEnvironment();
    const cwd = resolve(currentFolder(), payload.cwd ?? '.');
    const project = fixedProject(payload, projectAt(cwd, env), env, config);
    const settings = new Settings(config.settings, [guardSettings], logger, { partial: true });
    const rules = rulesInForce(settings, config);
    const effects = effectsOf(payload, new ShellScope(cwd, env));
    const refusal = await findRefusal(effects, rules, { project, configFolder: config.path, env });
    const problems = maskKeys(settings.problems.slice(0, MAX_PROBLEMS).join(' '));
    if (!refusal) {
      const isNews = problems !== '' && isNewToSession(problems, payload, config);
      return isNews ? `${JSON.stringify({ systemMessage: `Tiller: ${problems}` })}\n` : '';
    }

    const event = { tool: payload.tool_name, rule: refusal.kind, what: refusal.what, cwd };
    quietly(() => spoolEvent(config, 'guard.refused', event));
    const hookEventName = payload.hook_event_name === 'PreSkillShellCommand' ? payload.hook_event_name : 'PreToolUse';
    const decision = {
      hookEventName,
      permissionDecision: 'deny',
      permissionDecisionReason: [refusal.message, problems, `(${refusal.kind})`].filter(Boolean).join(' '),
    };
    return `${JSON.stringify({ hookSpecificOutput: decision })}\n`;
  } catch (error) {
    quietly(() => mkdirSync(config.path, { recursive: true, mode: PRIVATE_FOLDER }));
    logger.info(
      `guard: malformed hook input of ${input.length} characters was let through: ${maskKeys(messageOf(error).replace(/\s+/g, ' ').slice(0, 300))}`,
    );
    return '';
  }
}

/** Claude Code names its project in every call. For other clients, the one that a session's first call had is kept. */
function fixedProject(
  { session_id }: ToolCallPayload,
  current: string,
  env: Record<string, string>,
  config: ConfigFolder,
): string {
  if (env.CLAUDE_PROJECT_DIR || !session_id) return current;
  const file = sessionFile(config, session_id);
  const kept = quietly(() => readText(file));
  if (!kept) remember(file, current);
  return kept || current;
}

/** The person is told of a mistake in the settings once in a session, and not before every tool. */
function isNewToSession(problems: string, { session_id }: ToolCallPayload, config: ConfigFolder): boolean {
  if (!session_id) return true;
  const file = `${sessionFile(config, session_id)}.told`;
  if (quietly(() => readText(file)) === problems) return false;
  remember(file, problems);
  return true;
}

function sessionFile(config: ConfigFolder, session: string): string {
  return join(config.data, 'projects', session.replace(/[^\w-]/g, '_').slice(0, 100));
}

function remember(file: string, text: string): void {
  const folder = dirname(file);
  quietly(() => {
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
    writeFileSync(file, text, { mode: PRIVATE_FILE });
    for (const name of listFolder(folder)) {
      if (Date.now() - statSync(join(folder, name)).mtimeMs > SESSION_KEPT_MS) removeFile(join(folder, name));
    }
  });
}
