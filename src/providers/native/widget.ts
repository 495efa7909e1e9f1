import type { Bounds } from '../../apps/model/node.ts';

/** One element of a phone's accessibility tree, in the same terms on Android and iOS. */
export interface Widget {
  /** Its class on Android, its element type on iOS. */
  kind: string;
  /** Empty for what only lays others out. */
  role: string;
  /** The package that draws it, where the platform says. */
  app: string;
  id: string;
  text: string;
  label: string;
  value: string;
  placeholder: string;
  bounds: Bounds;
  /** `offscreen` can be scrolled to, and `hidden` can't. */
  showing: 'shown' | 'offscreen' | 'hidden';
  enabled: boolean;
  /** Undefined where it can't be checked. */
  checked: boolean | undefined;
  /** Undefined where the platform doesn't say. */
  focused: boolean | undefined;
  selected: boolean;
  password: boolean;
  tappable: boolean;
  scrollable: boolean;
  /** Its place in its parent's drawing order, where the platform says. */
  layer: number | undefined;
  children: Widget[];
  parent: Widget | undefined;
}

export interface Point {
  x: number;
  y: number;
}

/** Something that lies over the app's own content. */
export interface Overlay {
  name: string;
  bounds: Bounds;
  /** What is inside this one isn't covered by it. */
  widget?: Widget;
}

/** Which app is in front, as the system tells it. */
export interface ForegroundApp {
  app: string | undefined;
  activity?: string | undefined;
  /** Differs from one window to the next. */
  window: string;
  source: string;
}

/** One reading of a phone's screen. */
export interface ScreenDump {
  /** Topmost first, without the keyboard and the system's bars. */
  windows: Widget[];
  covers: Overlay[];
  keyboardUp: boolean;
  bounds: Bounds;
  front: ForegroundApp;
  /** As the device gave it. */
  source: string;
}

export const KEYBOARD = 'the keyboard';

/** The role of a message that the system shows for a moment, and gives no place for. */
export const TOAST = 'status';

export function* walk(widget: Widget): Generator<Widget> {
  const stack = [widget];
  for (let next = stack.pop(); next; next = stack.pop()) {
    yield next;
    for (let at = next.children.length - 1; at >= 0; at--) stack.push(next.children[at] as Widget);
  }
}

/** The widget and its ancestors, nearest first. */
export function lineage(widget: Widget): Widget[] {
  const chain: Widget[] = [];
  for (let at: Widget | undefined = widget; at; at = at.parent) chain.push(at);
  return chain;
}

export const nameOfWidget = ({ text, label }: Widget) => text || label;

export const width = ({ left, right }: Bounds) => right - left;
export const height = ({ top, bottom }: Bounds) => bottom - top;
export const area = (bounds: Bounds) => Math.max(0, width(bounds)) * Math.max(0, height(bounds));

export const holds = ({ left, top, right, bottom }: Bounds, { x, y }: Point) =>
  x >= left && x < right && y >= top && y < bottom;

export const overlap = (a: Bounds, b: Bounds): Bounds => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

export const around = (all: readonly Bounds[]): Bounds =>
  all.reduce(
    (a, b) => ({
      left: Math.min(a.left, b.left),
      top: Math.min(a.top, b.top),
      right: Math.max(a.right, b.right),
      bottom: Math.max(a.bottom, b.bottom),
    }),
    all[0] ?? { left: 0, top: 0, right: 0, bottom: 0 },
  );

/** The point at these shares of the width and the height. */
export const pointIn = (bounds: Bounds, across = 0.5, down = 0.5): Point => ({
  x: Math.floor(bounds.left + width(bounds) * across),
  y: Math.floor(bounds.top + height(bounds) * down),
});
