import { z } from 'zod';
import { DOCK_ICONS, DOCK_SIDES, type DockButton } from '../protocol/scene.ts';
import type { CheckAction } from './keys.ts';

export const DEFAULT_BUTTONS: DockButton[] = [
  { id: 'terminal', icon: 'terminal', action: 'block.split' },
  { id: 'files', icon: 'files', action: 'view.toggle:files' },
  { id: 'page', icon: 'page', action: 'view.open:page' },
  { id: 'review', icon: 'review', action: 'view.toggle:review' },
  { id: 'goals', icon: 'goals', action: 'view.toggle:goals' },
  { id: 'monitor', icon: 'monitor', action: 'view.toggle:monitor' },
  { id: 'claude', icon: 'agent', action: 'agent.claude', title: 'Claude Code' },
  { id: 'codex', icon: 'code', action: 'agent.codex', title: 'Codex' },
  { id: 'settings', icon: 'settings', action: 'view.toggle:settings' },
];

/** `buttons.json`. */
export function dockSchema(checkAction: CheckAction) {
  const button = z.strictObject({
    id: z.string().regex(/^[\w.-]{1,40}$/, 'must be a word'),
    action: z.string().superRefine((action, context) => {
      const message = checkAction(action)?.replace(/\.$/, '');
      if (message) context.addIssue({ code: 'custom', message });
    }),
    icon: z.enum(DOCK_ICONS).default('play'),
    title: z.string().max(100).optional(),
  });
  const hasOwnIds = (buttons: DockButton[]) => new Set(buttons.map(({ id }) => id)).size === buttons.length;
  return z.object({
    side: z.enum(DOCK_SIDES).default('left'),
    buttons: z.array(button).max(40).refine(hasOwnIds, 'two buttons have the same id').optional(),
  });
}
