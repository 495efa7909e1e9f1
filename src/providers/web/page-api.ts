import type { ScreenChanges } from '../../apps/model/changes.ts';
import type { Bounds, Point } from '../../apps/model/geometry.ts';
import type { NodeSummary, ObservedNode } from '../../apps/model/node.ts';
import type { Query, ScreenState } from '../../apps/model/provider.ts';
import type { Selector } from '../../apps/model/selector.ts';
import type { JsonObject } from '../../core/json.ts';

/** The name under which the page code stands in its isolated world, out of the page's own sight. */
export const PAGE_GLOBAL = 'tiller';

/** The function in that world by which the page code tells the host of a password. */
export const PASSWORD_BINDING = 'tillerPassword';

export interface PasswordReport {
  value: string;
  /** What the field held a key earlier. */
  draft: string | undefined;
}

/** Where a frame's viewport lies in the top one, and the part of it that can be seen. */
export interface FramePlacement {
  origin: Point;
  scale: Point;
  clip: Bounds;
}

export interface ChildFrame {
  frameId: string;
  placement: FramePlacement;
  /** It lies inside what `within` named, so all of it is to be searched. */
  inScope: boolean;
}

export interface DocumentSnapshot {
  screen: Omit<ScreenState, 'navigationId'>;
  nodes: ObservedNode[];
  total: number;
  changes?: ScreenChanges;
  frames: ChildFrame[];
}

export interface FindResult {
  count: number;
  matches: NodeSummary[];
  scopeCount: number;
  scopes: NodeSummary[];
  frames: ChildFrame[];
  stable?: Selector;
}

/** An action holds the element that it acts on, and a drag also the one that it drops on. */
export type ElementSlot = 'selector' | 'to';

export type GuardedInput = 'pointer' | 'keys' | 'nothing';

type Nothing = Record<never, never>;

/** What the host can ask of one document. A refusal is thrown. */
export interface PageApi {
  read(request: { query: Query; placement?: FramePlacement }): DocumentSnapshot;
  /** Holds the match when there is just one. */
  find(request: { selector: Selector; slot: ElementSlot; hiddenToo?: boolean; forReplay?: boolean }): FindResult;
  explainMiss(request: { selector: Selector }): { candidates: NodeSummary[]; hidden: number };
  /** Scrolls the held element into view, and gives a point where input reaches it and nothing else. */
  aim(request: { slot: ElementSlot; enabled?: boolean; lenient?: boolean; stay?: boolean; pressed?: boolean }): Point;
  isHovered(request: Nothing): boolean;
  /** The same point in this document, for one in a child frame. */
  through(request: { frameId: string; point: Point; target: NodeSummary; lenient?: boolean }): Point;
  reveal(request: Nothing): void;
  box(request: { slot: ElementSlot }): Bounds;
  /** Until `disarm`, stops trusted input that is about to reach anything but the held element. */
  arm(request: { watch: GuardedInput; forMs: number; clicks?: number }): void;
  /** Resolves true when input has reached the held element, and otherwise false at `disarm`. */
  landed(request: Nothing): Promise<boolean>;
  /** Resolves when it has had all its clicks, and otherwise at `disarm`. `pressed` is enough for some kinds of element. */
  clicked(request: Nothing): Promise<'clicked' | 'pressed' | 'missed'>;
  disarm(request: Nothing): { stopped: boolean };
  /** Focuses the held element. With `value`, checks that it takes that text and selects what it has. */
  focus(request: { value?: string }): { secret: boolean; picked: boolean; isEmpty: boolean };
  /** Sets a field that has a picker in place of typing. */
  assign(request: { value: string }): void;
  value(request: Nothing): string;
  /** Tells the host, by the binding, what the password fields hold. */
  reportPasswords(request: Nothing): void;
  coverPasswords(request: Nothing): void;
  uncoverPasswords(request: Nothing): void;
  isInPassword(request: Nothing): boolean;
  choose(request: { options: string[]; trial?: boolean }): string[];
  chosen(request: Nothing): string[];
  fileInput(request: { count: number }): boolean;
  scrollBy(request: { held: boolean; by: Point }): Point;
  /** Marks the start of an action, for `quiet`. */
  begin(request: Nothing): void;
  /** Resolves after the next frame, and after what the action set moving. False while the page keeps changing. */
  quiet(request: { maxMs: number }): Promise<boolean>;
  /** Resolves true if something was moving, once it has stopped. */
  stillness(request: { maxMs: number }): Promise<boolean>;
  storage(request: Nothing): { area: string; key: string; value: string }[];
  store(request: { areas: ('local' | 'session')[]; key?: string; value?: string }): void;
}

export type PageArguments<Method extends keyof PageApi> = Parameters<PageApi[Method]>[0];
export type PageResult<Method extends keyof PageApi> = Awaited<ReturnType<PageApi[Method]>>;

export type PageReply =
  | { value: unknown }
  | { refusal: { error: string; message: string } & JsonObject }
  /** There are elements whose frame or closed shadow root only the browser can name. */
  | { survey: true };
