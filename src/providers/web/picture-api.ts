import type { Bounds, Point } from '../../apps/model/geometry.ts';
import type { Selector } from '../../apps/model/selector.ts';

/** Where a document lies in the window, as far as a picture needs to know. */
export interface Placement {
  origin: Point;
  scale: Point;
  clip: Bounds;
}

/** An element, or a frame's document, that scrolls. */
export interface Pane {
  /** Its place in the document's latest list. */
  index: number;
  name: string;
  /** The part of the window that shows its content. */
  view: Bounds;
  /** How far it can scroll. */
  hidden: Point;
}

/** What the host asks of a document for a picture. The element that is meant is the one held in the slot `to`. */
export interface PictureApi {
  pixelRatio(): number;
  /** Hides the caret, and holds animations at their end, or at their start if they have none. */
  holdStill(): Promise<void>;
  /** Scrolls to the top, and loads the lazy images. */
  showWhole(): Promise<void>;
  showHeld(): void;
  /** Notes every scroll position, for `endPicture`. */
  keepScrolling(): void;
  heldBox(placement: Placement): Bounds;
  frames(placement: Placement): { frameId: string; placement: Placement; inScope: boolean }[];
  /** All of the document's, those in the element, or the one that is too small for the element. */
  panes(placement: Placement, where: 'document' | 'inside' | 'around'): Pane[];
  /** Readies a pane for `scrollPane`, and says how far it was scrolled. */
  takePane(index: number): Point;
  /** Resolves when the pane has drawn itself there, with how far it got and how far it can scroll by now. */
  scrollPane(to: Point): Promise<{ at: Point; hidden: Point }>;
  /** Stops drawing what matches, which may change its size before it is painted over. */
  hide(selectors: Selector[]): void;
  boxesOf(selectors: Selector[], placement: Placement): Bounds[];
  /** Undoes all of these. */
  endPicture(): void;
}
