import type { Protocol } from 'devtools-protocol';
import type { Deadline } from '../../core/deadline.ts';
import type { PixelSize } from './geometry.ts';
import type { ActRequest, Dialog, ScreenAddress } from './provider.ts';

/** A provider whose screens can be shown in the window, and used there by a person. */
export interface MirrorProvider {
  /** Starts or resizes the stream of pictures. Without a size, stops it. */
  mirror(request: ScreenAddress & { size: PixelSize | undefined }, deadline: Deadline): Promise<void>;
  /** Waits for the next picture or change, for a second at most. With `now`, says how the page stands. */
  nextFrame(request: ScreenAddress & { now?: true }, deadline: Deadline): Promise<MirrorFrame>;
  relay(request: ScreenAddress & RelayRequest, deadline: Deadline): Promise<RelayResult>;
}

export interface RelayRequest extends Pick<ActRequest, 'keepDownloadsIn'> {
  input: PersonInput;
}

export interface MirrorFrame {
  /** A JPEG in base64, and the size that it shows. */
  frame: (PixelSize & { data: string }) | undefined;
  /** The person has just made the page ask for a file. `upload` answers. */
  wantsFile?: boolean;
  /** The paths of a person's downloads that have ended since the last frame. */
  downloaded?: string[];
  url: string;
  title: string;
  loading: boolean;
  canGoBack: boolean;
  canGoForward: boolean;
  dialog: Dialog | undefined;
  crashed: boolean;
  /** What is emulated or mocked, in a few words. */
  conditions: string | undefined;
  /** The screens that this one has opened since the last frame. */
  popups: string[];
}

export type PersonInput =
  | { kind: 'mouse'; event: Protocol.Input.DispatchMouseEventRequest }
  | { kind: 'key'; event: Protocol.Input.DispatchKeyEventRequest }
  | { kind: 'text'; text: string }
  | { kind: 'choose'; index: number }
  | { kind: 'upload'; path: string }
  /** Without a direction, from the top. */
  | { kind: 'find'; text: string; backwards?: boolean }
  | { kind: 'copy' | 'read' };

export interface RelayResult {
  /** For `copy` the selected text, and for `read` all of it. */
  text?: string;
  /** The press opened a list that the pictures won't show. `choose` picks from it. */
  choices?: Choice[];
}

export interface Choice {
  index: number;
  label: string;
}
