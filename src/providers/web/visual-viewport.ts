// On a phone, the screen shows only a part of a page that is wider than it. Elements are measured from the corner of
// the page's layout viewport, and input from the corner of that part, the visual viewport.
import type { Point } from '../../apps/model/geometry.ts';
import type { TabCall } from './tab-call.ts';

/** Where the visual viewport lies in the layout viewport. */
export async function screenOffset(call: TabCall): Promise<Point> {
  if (!call.tab.conditions.emulated.device) return { x: 0, y: 0 };
  const { offsetX, offsetY } = (await call.command('Page.getLayoutMetrics')).cssVisualViewport;
  return { x: offsetX, y: offsetY };
}

/** A point of the top document, as input takes it. */
export async function toScreen(call: TabCall, { x, y }: Point): Promise<Point> {
  const offset = await screenOffset(call);
  return { x: x - offset.x, y: y - offset.y };
}
