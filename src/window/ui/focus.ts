import type { BlockScene } from '../protocol/scene.ts';
import { focusOn } from './inspect.ts';
import { hasScene, scene } from './scene.ts';

/** What had the focus by the last scene. While that stays the same, the focus stays where the person put it. */
let last = { block: 0, part: '' };

/** The part of a block that should have the focus now. */
function partOf(block: BlockScene | undefined): string {
  if (block?.view === 'page' && block.dialog) return '.page-dialog [data-primary]';
  if (typeof block?.find === 'string') return '.find input';
  return block?.view === 'page' && block.url === '' ? 'input' : '[data-primary]';
}

/** Gives the focus to the open panel or the active block, when that has changed or the focus is nowhere. */
export function restoreFocus(force = false): void {
  if (!hasScene()) return;
  const { panel, stage } = scene();
  const active = stage?.blocks.find(({ id }) => id === stage.activeBlock);
  const selector = panel ? '[data-primary]' : partOf(active);
  const next = { block: active?.id ?? 0, part: panel ? `${panel.id} ${'action' in panel && panel.action}` : selector };
  const scope = document.querySelector<HTMLElement>(panel ? '.overlay .panel' : stage ? '.block.active' : '.stage');
  const focused = document.activeElement;
  // Text that is being selected, as of a goal, would lose its selection.
  const isLost = (focused === document.body || focused === scope) && getSelection()?.type !== 'Range';
  // A click into another block has already put the focus where it was meant to go.
  const wasClicked = !panel && next.block !== last.block && focused !== scope && scope?.contains(focused);
  if (force || isLost || ((next.block !== last.block || next.part !== last.part) && !wasClicked)) {
    focusOn(scope?.querySelector<HTMLElement>(selector), true);
    // A block with nothing to type in, or nothing yet, must still take the focus from the last one.
    if (!scope?.contains(document.activeElement)) scope?.focus();
  }
  last = next;
}
