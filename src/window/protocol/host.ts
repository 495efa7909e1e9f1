import type { Rect } from './layout.ts';
import type { Operation, OperationResult, UiApi } from './messages.ts';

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
  operate(operation: Operation): Promise<OperationResult>;
  shot(request: { path: string; area: Rect | undefined }): Promise<{ width: number; height: number }>;
  droppedPaths(count: number): Promise<string[]>;
  raise(): Promise<void>;
  close(): Promise<void>;
}

/** The page's one way out. */
export const BINDING = 'tillerPost';
