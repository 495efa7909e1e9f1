import { height, width } from '../../apps/model/geometry.ts';
import type { ObservedNode, UiNode } from '../../apps/model/node.ts';
import { nest, type OutlineNode } from '../../apps/model/outline-tree.ts';
import type { NativeScreen } from './screen.ts';
import { lineage, positionOf, tapTargetOf, type Widget } from './widget.ts';

/** A phone's nodes under their lists, rows and dialogs. */
export function outlineOf(screen: NativeScreen, listed: Map<Widget, UiNode & Partial<ObservedNode>>): OutlineNode[] {
  const taken = new Set<string>();
  // An element has no identity but its place, and a row that has scrolled to another's place is not that one changed.
  const keyOf = (widget: Widget) => {
    const item = lineage(widget).find(({ role }) => role === 'listitem');
    let key = `${positionOf(widget)} ${item ? screen.wordsIn(item).split(' ', 2) : ''}`;
    while (taken.has(key)) key += '+';
    taken.add(key);
    return key;
  };
  const nodes = new Map<Widget, OutlineNode>();
  const offered = new Set<Widget | undefined>();
  for (const [widget, { bounds, offscreen: _, ...node }] of listed) {
    const isSurface =
      bounds && node.role === 'clickable' && !node.label && Math.min(width(bounds), height(bounds)) > 300;
    const size = isSurface ? { width: width(bounds), height: height(bounds) } : undefined;
    // A whole row takes the tap, so its first text's reference serves for all.
    const target = node.clickable && node.role === 'text' ? tapTargetOf(widget) : undefined;
    if (target && offered.has(target)) node.clickable = undefined;
    offered.add(target);
    nodes.set(widget, { ...node, key: keyOf(widget), size, more: widget.scrollable ? [] : undefined });
  }
  const containerOf = (widget: Widget): OutlineNode | undefined => {
    const isRow = widget.role === 'listitem' || (widget.tappable && !widget.scrollable);
    const role = isRow ? 'listitem' : widget.role;
    return role ? { key: keyOf(widget), role } : undefined;
  };
  return nest(nodes, ({ parent }) => parent, containerOf);
}
