import { defaultKeymap, history, historyKeymap, indentWithTab, isolateHistory } from '@codemirror/commands';
import { bracketMatching, indentUnit, syntaxHighlighting } from '@codemirror/language';
import { highlightSelectionMatches, SearchCursor, selectNextOccurrence } from '@codemirror/search';
import { Annotation, EditorState } from '@codemirror/state';
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from '@codemirror/view';
import type { TextChange } from '../../protocol/messages.ts';
import { highlighting, languageFor } from './languages.ts';

interface EditorListener {
  change(changes: TextChange[]): void;
  action(action: string): void;
  found(index: number, count: number): void;
}

const COLORS = EditorView.theme({
  '&': { height: '100%', color: 'var(--text)', fontSize: 'var(--code-size)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--code-font)', lineHeight: '1.55' },
  '.cm-gutters': { color: 'var(--muted)', background: 'var(--surface)', border: 'none', paddingInline: '8px' },
  '.cm-activeLine, .cm-activeLineGutter': { background: 'color-mix(in srgb, var(--text) 5%, transparent)' },
  '.cm-activeLineGutter': { background: 'none', color: 'var(--text)' },
  '.cm-cursor': { borderLeft: '2px solid var(--accent)' },
  '.cm-selectionBackground': { background: 'var(--selection) !important' },
  '.cm-selectionMatch, &.cm-focused .cm-matchingBracket': {
    background: 'color-mix(in srgb, var(--accent) 22%, transparent)',
  },
});

const withLineFeeds = (text: string) => text.replace(/\r\n?/g, '\n');

const FEATURES = [
  [lineNumbers(), highlightActiveLine(), highlightActiveLineGutter(), highlightSpecialChars()],
  [highlightSelectionMatches(), history(), drawSelection({ cursorBlinkRate: 0 }), bracketMatching()],
  [syntaxHighlighting(highlighting), COLORS],
];

/** Marks a change that came from the runtime, and so isn't reported to it. */
const loaded = Annotation.define<true>();

/** CodeMirror, for one file at a time. */
export class CodeEditor {
  readonly #view: EditorView;
  #path: string | undefined;

  constructor(
    parent: HTMLElement,
    private readonly listener: EditorListener,
  ) {
    this.#view = new EditorView({ parent });
  }

  get value(): string {
    return this.#view.state.doc.toString();
  }

  /** The same file again keeps its cursor and its history, so that undo brings back the text before. */
  load(path: string, text: string): void {
    if (path !== this.#path) this.#open(path, text);
    else if (text !== this.value)
      this.#view.dispatch({
        changes: { from: 0, to: this.#view.state.doc.length, insert: text },
        selection: { anchor: Math.min(this.#view.state.selection.main.head, text.length) },
        annotations: [loaded.of(true), isolateHistory.of('full')],
      });
  }

  #open(path: string, text: string): void {
    const { listener } = this;
    const bind = (key: string, action: string) => ({
      key,
      preventDefault: true,
      run: () => listener.action(action) === undefined,
    });
    const extensions = [
      // Any other line end is part of the text, and is saved as it came.
      EditorState.lineSeparator.of('\n'),
      EditorView.clipboardInputFilter.of(withLineFeeds),
      EditorState.allowMultipleSelections.of(true),
      indentUnit.of(/^(\t| {2}| {4})(?=[^\s*])/m.exec(text)?.[1] ?? '  '),
      FEATURES,
      languageFor(path),
      keymap.of([
        bind('Mod-s', 'editor.save'),
        bind('Mod-f', 'find.open'),
        { key: 'Mod-d', run: selectNextOccurrence },
        ...defaultKeymap,
        ...historyKeymap,
        indentWithTab,
      ]),
      EditorView.updateListener.of((update) => {
        if (update.transactions.some((transaction) => transaction.annotation(loaded))) return;
        const changes: TextChange[] = [];
        update.changes.iterChanges((from, to, _from, _to, inserted) => changes.push([from, to, inserted.toString()]));
        if (changes.length > 0) listener.change(changes);
      }),
    ];
    this.#path = path;
    this.#view.setState(EditorState.create({ doc: text, extensions }));
    this.#select(0, 0);
  }

  insertText(text: string): void {
    const change = this.#view.state.replaceSelection(withLineFeeds(text));
    this.#view.dispatch(change, { userEvent: 'input.type', scrollIntoView: true });
  }

  goToLine(number: number, column: number): void {
    const { doc } = this.#view.state;
    const { from, to } = doc.line(Math.max(1, Math.min(number, doc.lines)));
    const at = Math.min(from + Math.max(0, column - 1), to);
    this.#select(at, at);
  }

  /** With `inPlace`, a match that begins at the selection counts, as it does while the text is still being typed. */
  find(text: string, backwards: boolean, inPlace = false): void {
    const { doc, selection } = this.#view.state;
    const matches = text ? [...new SearchCursor(doc, text, 0, doc.length, (part) => part.toLowerCase())] : [];
    const at = selection.main.from;
    const match = backwards
      ? (matches.findLast(({ from }) => from < at) ?? matches.at(-1))
      : (matches.find(({ from }) => from > at - Number(inPlace)) ?? matches[0]);
    this.listener.found(match ? matches.indexOf(match) : -1, matches.length);
    if (match) this.#select(match.from, match.to);
  }

  dispose(): void {
    this.#view.destroy();
  }

  #select(anchor: number, head: number): void {
    this.#view.dispatch({ selection: { anchor, head }, effects: EditorView.scrollIntoView(anchor, { y: 'center' }) });
  }
}

window.tillerEditor = CodeEditor;
