import { statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { currentEnvironment, currentFolder } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { messageOf } from '../core/errors.ts';
import { listFolder, makePrivateFolder, PRIVATE_FILE, quietly, readText, removeFile } from '../core/files.ts';
import { Logger } from '../core/logger.ts';
import { projectAt } from '../core/project-folders.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { Settings } from '../core/settings.ts';
import { spoolEvent } from '../events/spool.ts';
import { effectsOf, parsePayload } from './hook-payload.ts';
import { guardSettings, rulesInForce } from './settings.ts';
import { ShellScope } from './shell/scope.ts';
import { verdictOn } from './verdict.ts';

const SESSION_KEPT_MS = 30 * 24 * 3600_000;
const MAX_PROBLEMS = 5;

interface Verdict {
  /** Why the call must not run, for the agent. */
  refusal?: string;
  /** A mistake in the guard's settings, for the person. */
  warning?: string;
}

/** `tiller guard`: judges the tool call in a hook's input. No fault of the guard's ever blocks the agent. */
export async function guardHook(input: string, config: ConfigFolder): Promise<Verdict> {
  const logger = new Logger(config.log);
  try {
    const payload = parsePayload(input);
    const env = currentEnvironment();
    const cwd = resolve(currentFolder(), payload.cwd ?? '.');
    const notes = payload.session_id && notesOf(config, payload.session_id);
    const isCodex = payload.turn_id !== undefined;
    // Codex's `cwd` is wherever the model asks a command to run, and its hooks run in the conversation's folder.
    const start = isCodex ? currentFolder() : cwd;
    const project = fixedProject(projectAt(start, env), env.CLAUDE_PROJECT_DIR ? undefined : notes);
    const settings = new Settings(config.settings, [guardSettings], logger, { partial: true });
    const fence = { project, configFolder: config.path, env, rules: rulesInForce(settings, config) };
    // Codex runs no hook for `write_stdin`, so what it types later is missed.
    const effects = effectsOf(payload, new ShellScope(cwd, env));
    const { refusal } = await verdictOn(effects, { ...fence, missesTyping: isCodex });
    const problems = maskKeys(settings.problems.slice(0, MAX_PROBLEMS).join(' '));
    if (!refusal) {
      const isNews = problems !== '' && (!notes || isNewToSession(problems, `${notes}.told`));
      return isNews ? { warning: problems } : {};
    }

    const { kind, what, message } = refusal;
    quietly(() => spoolEvent(config, 'guard.refused', { tool: payload.tool_name, rule: kind, what, cwd }));
    return { refusal: [message, problems, `(${kind})`].filter(Boolean).join(' ') };
  } catch (error) {
    quietly(() => makePrivateFolder(config.path));
    const why = maskKeys(messageOf(error).replace(/\s+/g, ' ').slice(0, 300));
    logger.info(`guard: malformed hook input of ${input.length} characters was let through: ${why}`);
    return {};
  }
}

/** Claude Code names its project in every call. For other clients, the one that a session's first call had is kept. */
function fixedProject(current: string, file: string | undefined): string {
  if (!file) return current;
  const kept = quietly(() => readText(file));
  if (!kept) remember(file, current);
  return kept || current;
}

/** The person is told of a mistake in the settings once in a session, and not before every tool. */
function isNewToSession(problems: string, file: string): boolean {
  if (quietly(() => readText(file)) === problems) return false;
  remember(file, problems);
  return true;
}

/** The file where the hook keeps what it knows of a client's session. */
function notesOf(config: ConfigFolder, session: string): string {
  return join(config.data, 'projects', session.replace(/[^\w-]/g, '_').slice(0, 100));
}

function remember(file: string, text: string): void {
  const folder = dirname(file);
  quietly(() => {
    makePrivateFolder(folder);
    writeFileSync(file, text, { mode: PRIVATE_FILE });
    for (const name of listFolder(folder)) {
      if (Date.now() - statSync(join(folder, name)).mtimeMs > SESSION_KEPT_MS) removeFile(join(folder, name));
    }
  });
}
