import type { ScreenChanges } from '../../apps/model/changes.ts';
import type { Bounds, Point } from '../../apps/model/geometry.ts';
import type { NodeSummary, ObservedNode } from '../../apps/model/node.ts';
import type { OutlineTree } from '../../apps/model/outline-tree.ts';
import type { Query, ScreenState } from '../../apps/model/provider.ts';
import type { Selector } from '../../apps/model/selector.ts';
import type { JsonObject } from '../../core/json.ts';
import type { ChoiceApi } from './choice-api.ts';
import type { ElementSlot, InputApi } from './input-api.ts';
import type { PictureApi } from './picture-api.ts';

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

export const selectorFor = ({ inScope }: ChildFrame, selector: Selector): Selector =>
  inScope ? { ...selector, within: undefined } : selector;

export interface DocumentSnapshot {
  screen: Omit<ScreenState, 'navigationId'>;
  nodes: ObservedNode[];
  outline?: OutlineTree;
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

export type { ElementSlot };

export type GuardedInput = 'pointer' | 'keys' | 'nothing';

export interface FindOptions {
  slot: ElementSlot;
  hiddenToo?: boolean;
  forReplay?: boolean;
}

export type AimOptions = Partial<Record<'enabled' | 'lenient' | 'pressed', boolean>>;

export interface Activity {
  /** `busy` with something of the action's that is worth waiting for, or else `changing` if the page did in this frame. */
  state: 'busy' | 'changing' | 'still';
  /** A sentence on something of the action's that has not ended. */
  pending?: string;
}

/** What the host can ask of one document. A refusal is thrown. */
export interface PageApi extends ChoiceApi, InputApi, PictureApi {
  /** For `within`, the element that it names is held already. */
  read(query: Query, placement?: FramePlacement): DocumentSnapshot;
  /** Holds the match when there is just one. */
  find(selector: Selector, options: FindOptions): FindResult;
  explainMiss(selector: Selector): { candidates: NodeSummary[]; hidden: number };
  /**
   * Scrolls the held element into view, and gives a point where input reaches it and nothing else.
   * `lenient` takes any point on it. While it is `pressed`, it may have changed and nothing is scrolled.
   */
  aim(slot: ElementSlot, options: AimOptions): Point;
  isHovered(): boolean;
  /** The same point in this document, for one in a child frame. */
  through(frameId: string, point: Point, target: NodeSummary, lenient?: boolean): Point;
  reveal(): void;
  /** Until `disarm`, stops trusted input that is about to reach anything but the held element. */
  arm(watch: GuardedInput, forMs: number, clicks?: number): void;
  /** Resolves true when input has reached the held element, and otherwise false at `disarm`. */
  landed(): Promise<boolean>;
  /** Resolves when it has had all its clicks, and otherwise at `disarm`. `pressed` is enough for some kinds of element. */
  clicked(): Promise<'clicked' | 'pressed' | 'missed'>;
  /** Says whether any input was stopped. */
  disarm(): boolean;
  /** Tells the host, by the binding, what the password fields hold. */
  reportPasswords(): void;
  coverPasswords(): void;
  uncoverPasswords(): void;
  keepPasswordsCovered(isWanted: boolean): void;
  isInPassword(): boolean;
  choose(options: string[], mode: 'check' | 'apply'): string[];
  chosen(): string[];
  /** Whether so many files can be handed straight to the held element. */
  takesFiles(count: number): boolean;
  scrollBy(by: Point): Point;
  /** Marks the start of an action, for `activity`. */
  begin(): void;
  /** Resolves after the next frame, and a little later while what the action set going is due within `maxMs`. */
  activity(maxMs: number): Promise<Activity>;
  /** Resolves true if something was moving, once it has stopped. */
  stillness(maxMs: number): Promise<boolean>;
  /** It has no words and no fields, as an app has before it starts. */
  isBlank(): boolean;
  storage(): { area: string; key: string; value: string }[];
  store(areas: string[], key?: string, value?: string): void;
}

export type PageResult<Method extends keyof PageApi> = Awaited<ReturnType<PageApi[Method]>>;

export type PageReply =
  | { value: unknown }
  | { refusal: JsonObject }
  /** There are elements whose frame or closed shadow root only the browser can name. */
  | { survey: true };
