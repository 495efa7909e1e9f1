import type { Bounds } from '../../apps/model/geometry.ts';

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
  /** Its position in its parent's drawing order, where the platform says. */
  layer: number | undefined;
  children: Widget[];
  parent: Widget | undefined;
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
  activity?: string;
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

/** The role of a message that the system shows for a moment, and gives no bounds for. */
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

export const positionOf = ({ kind, id, bounds }: Widget) => `${kind}#${id}@${bounds.left},${bounds.top}`;

/** What takes a tap on this widget: itself, or the row around it. */
export const tapTargetOf = (widget: Widget) => lineage(widget).find(({ tappable }) => tappable);
