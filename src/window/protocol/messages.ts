import type { Rect } from './layout.ts';
import type { PageMessage } from './page-message.ts';
import type { Scene, Signal } from './scene.ts';

export type TextChange = [from: number, to: number, text: string];

/** An editor's text in the page, which may be some keystrokes ahead of the runtime's. */
export interface PageText {
  revision: number;
  text: string;
}

/** An interactive element of the page. */
export interface Control {
  id: string;
  name: string;
  kind: string;
  state: string;
  action: string;
  why?: string;
  block?: number;
  value?: string;
  focused?: true;
}

export type ControlKey = Pick<Control, 'id' | 'block'>;

/** What a command does to a control. */
export type ControlInput =
  | { kind: 'press' }
  | { kind: 'type'; text: string }
  | { kind: 'key'; chord: string }
  | { kind: 'click'; x: number; y: number; ctrl: boolean };

export interface OperateRequest {
  control: ControlKey;
  input: ControlInput;
}

/** The messages that the input caused, none of them sent. Null when the input did not reach the control. */
export type OperateResult = PageMessage[] | null;

export type TerminalCommand = 'copy' | 'copy-all' | 'prompt-prev' | 'prompt-next' | 'clear';

/** What the runtime can ask of the page. */
export interface UiApi {
  draw(scene: Scene): void;
  /** Resolves once the bytes, which are in base64, are parsed. */
  write(piece: {
    block: number;
    session: string;
    cols: number;
    rows: number;
    data: string;
    isOld: boolean;
  }): Promise<void>;
  frame(picture: { block: number; data: string; width: number; height: number }): Promise<void>;
  /** Gives the text that it replaced. */
  document(content: { block: number; revision: number; path: string; text: string }): Promise<PageText | null>;
  editorText(block: number): PageText | null;
  goToLine(position: { block: number; line: number; column: number }): Promise<void>;
  terminal(request: { block: number; command: TerminalCommand }): Promise<void>;
  find(request: { block: number; text: string; backwards: boolean }): void;
  readClipboard(): Promise<{ text: string; image?: string }>;
  writeClipboard(text: string): Promise<void>;
  alert(alert: { signal: Signal; tab: number; title: string; text: string; sound: boolean; notify: boolean }): void;
  focusTabs(): void;
  focusApproval(): void;

  controls(): Control[];
  /** Presses or types. */
  applyInput(operation: OperateRequest): Promise<OperateResult>;
  /** The host injects a key or a click between these two. */
  beginInjection(operation: OperateRequest): void;
  endInjection(): Promise<OperateResult>;
  /** Whether an injected event has arrived with the time stamp that tells it from the person's. */
  seesStamps(): boolean;
  /** Scrolls it into view. Null when it has gone, or has no such cell. */
  areaOf(request: Partial<ControlKey> & { cell?: [col: number, row: number] }): Rect | null;
  textOf(block: number): string;
  painted(): Promise<void>;
}

/** What the runtime can ask of a window's host process. */
export interface HostApi {
  start(options: {
    program: string;
    profile: string;
    headless: boolean;
    args: string[];
    /** Undefined leaves the size that the person last gave the window. */
    size: { width: number; height: number } | undefined;
  }): Promise<void>;
  page(call: { method: keyof UiApi; params: unknown }): Promise<unknown>;
  operate(operation: OperateRequest): Promise<OperateResult>;
  shot(request: { path: string; area: Rect | undefined }): Promise<{ width: number; height: number }>;
  droppedPaths(count: number): Promise<string[]>;
  raise(): Promise<void>;
  close(): Promise<void>;
}
