import type { Point } from '../../apps/model/geometry.ts';
import type { NodeSummary } from '../../apps/model/node.ts';

/** An action holds the element that it acts on, and a drag also the one that it drops on. */
export type ElementSlot = 'selector' | 'to';

/** The element that is now held, or the frame in which to ask again. */
export type Holding<InFrame = unknown> = { element: NodeSummary; cssName: string } | ({ frameId: string } & InFrame);

/** How a field takes its text. */
export type TypingMethod =
  | { by: 'typing' | 'pasting'; isEmpty: boolean }
  | { by: 'assigning'; isRange: boolean }
  | { by: 'sliding' }
  | { by: 'terminal'; hasText: boolean }
  /** Each piece goes into a box of its own. */
  | { by: 'segments'; pieces: string[] };

/** What a field holds after typing. */
export interface FieldReading {
  actual: string;
  /** What it ought to hold, which is more than was typed where that was inserted. */
  expected: string;
  /** Why it can't be told whether the text arrived. */
  doubt?: string;
}

export interface ToggleState {
  checked: boolean | 'mixed';
  isRadio: boolean;
  /** The page has removed it, and this is how it last stood. */
  isGone: boolean;
}

/** The part of the page code that serves typing and pointing. */
export interface InputApi {
  /** Holds what lies at a point of this document's viewport. With `inHeld`, that must be a part of the held element. */
  holdAt(point: Point, inHeld: boolean): Holding<{ point: Point }>;
  holdFocus(): Holding;
  /** Brings into view the point that lies so far from the held element's corner. `lenient` takes it though covered. */
  pointOn(slot: ElementSlot, offset: Point, lenient?: boolean): Point;
  /** A point where a wheel turns the held element, or the pane that it is in. */
  wheelPoint(by: Point): Point;
  watchWheel(point: Point): void;
  /** Resolves when the scrolling has stopped. `isTaken` says that the page's own script used the wheel. */
  wheeled(): Promise<{ moved: Point; isTaken: boolean }>;
  /** Gives the held element the keyboard. */
  focus(): { secret: boolean };
  /** Checks that the held element takes this text, focuses it, and selects what the text replaces. */
  prepareTyping(value: string, mode: 'replace' | 'insert'): TypingMethod & { secret: boolean };
  focusSegment(index: number): void;
  /** Sets a field that has a picker in place of typing. */
  assign(value: string): void;
  /** False when the editor did nothing with it. */
  paste(value: string): boolean;
  readTyped(): FieldReading;
  sliderValue(): number;
  toggleState(): ToggleState;
}
