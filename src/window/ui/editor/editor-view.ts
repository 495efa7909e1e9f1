import type { PageText, UiApi } from '../../protocol/messages.ts';
import { type BlockView, fieldElement, showMatches, viewsOf } from '../block-views.ts';
import { restoreFocus } from '../focus.ts';
import { act, post } from '../post.ts';
import type { CodeEditor } from './code-editor.ts';

let loading: Promise<typeof CodeEditor> | undefined;

/** CodeMirror and its languages are most of the page's code, and many windows never need them. */
function loadEditor(): Promise<typeof CodeEditor> {
  loading ??= new Promise((resolve, reject) => {
    const done = () =>
      window.tillerEditor ? resolve(window.tillerEditor) : reject(new Error('editor.js did not load.'));
    document.head.append(
      Object.assign(document.createElement('script'), { src: 'editor.js', onload: done, onerror: done }),
    );
  });
  return loading;
}

class EditorView implements BlockView {
  readonly element = fieldElement('editor', 'editor.text', 'editor.save');
  editor: CodeEditor | undefined;
  #revision = 0;
  #searched: string | null = null;

  constructor(private readonly block: number) {}

  get value(): string {
    return this.editor?.value ?? '';
  }

  get text(): PageText | null {
    return this.editor ? { revision: this.#revision, text: this.editor.value } : null;
  }

  insertText(text: string): void {
    this.editor?.insertText(text);
  }

  update({ find }: { find: string | null }): void {
    if (find && find !== this.#searched) this.editor?.find(find, false, true);
    this.#searched = find;
  }

  async load({ revision, path, text }: Parameters<UiApi['document']>[0]): Promise<PageText | null> {
    const { block } = this;
    const Editor = await loadEditor();
    const replaced = this.text;
    this.editor ??= new Editor(this.element, {
      change: (changes) => post({ type: 'edit', block, revision: this.#revision, changes }),
      found: (index, count) => showMatches(block, index, count),
      action: (action) => act(action, block),
    });
    this.#revision = revision;
    this.editor.load(path, text);
    restoreFocus();
    return replaced;
  }

  dispose(): void {
    this.editor?.dispose();
  }
}

export const editors = viewsOf(EditorView);
