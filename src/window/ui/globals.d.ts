declare module '*.css';

interface Window {
  /** The host's binding. */
  tillerPost(message: string): void;
  /** The host calls this once the binding is there, or sets `tillerMayGo` when it comes first. */
  tillerGo?: () => void;
  tillerMayGo?: true;
  tiller: import('../protocol/messages.ts').UiApi & { dropped: File[] };
  /** Set by the editor's own bundle. */
  tillerEditor?: typeof import('./editor/code-editor.ts').CodeEditor;
}
