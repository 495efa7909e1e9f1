import { isRecord, type JsonObject } from '../core/json.ts';
import { CODEX_STATE } from './conversations.ts';

/** How a client treats a form. Some close one unseen, with an action that a person could choose too. */
export interface FormHabits {
  /** Only its speed tells such a response from the person's. */
  unseen?: { action: 'cancel' | 'decline'; withinMs: number };
}

/** Nobody reads a command and closes its form this fast. */
const UNSEEN_MS = 1000;

/** With full access, Codex nearly always has its approvals off too. */
const UNSEEN_WITH_FULL_ACCESS_MS = 5000;

const fieldOf = (value: unknown, name: string) => (isRecord(value) ? value[name] : undefined);

/** Undefined for a client that can't put a form to the person. `meta` is the call's `_meta`. */
export function formHabitsOf(
  clientInfo: unknown,
  capabilities: unknown,
  meta: JsonObject = {},
): FormHabits | undefined {
  const modes = fieldOf(capabilities, 'elicitation');
  // A client that names no mode means forms.
  if (!isRecord(modes) || (modes.url && !modes.form)) return undefined;
  const name = fieldOf(clientInfo, 'name');
  if (name === 'claude-code') {
    const entry = process.env.CLAUDE_CODE_ENTRYPOINT;
    if (entry === 'sdk-cli') return undefined;
    if (entry === 'cli') return {};
  }
  if (name === 'codex-mcp-client') {
    if (fieldOf(meta['x-codex-turn-metadata'], 'turn_trigger') === 'exec') return undefined;
    // With approvals off it declines every form, and no call says whether they are.
    const hasFullAccess = fieldOf(fieldOf(meta[CODEX_STATE], 'permissionProfile'), 'type') === 'disabled';
    return { unseen: { action: 'decline', withinMs: hasFullAccess ? UNSEEN_WITH_FULL_ACCESS_MS : UNSEEN_MS } };
  }
  return { unseen: { action: 'cancel', withinMs: UNSEEN_MS } };
}
