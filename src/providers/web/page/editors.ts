// Editors keep their text in a model of their own, and the page shows only a drawing of it.

import { parentOf } from './dom.ts';

/** All the strings are CSS selectors. */
interface EditorKind {
  /** Code is pasted and copied back, a document is pasted and read as it is drawn, and a terminal is typed into. */
  holds: 'code' | 'document' | 'terminal';
  /** The element that takes the keyboard. */
  input: string;
  /** The whole editor, where that is more than its input. The selectors below are looked for in it. */
  root?: string;
  /** What a person clicks, where the input is hidden. */
  surface?: string;
  /** The lines that are drawn, where the input's own text won't do. */
  lines?: string;
  /** The parts that say nothing which the input's value doesn't. */
  drawing?: string;
  /** From plain text it would drop the empty lines or the runs of spaces, so it is given paragraphs of HTML. */
  pastesHtml?: true;
  /** The delays of the slow timers that it sets after every edit, for its own upkeep. */
  upkeepMs?: number[];
}

const KINDS: Record<string, EditorKind> = {
  Monaco: {
    holds: 'code',
    input: 'textarea.inputarea, .native-edit-context',
    root: '.monaco-editor',
    surface: '.editor-scrollable',
    lines: '.lines-content > .view-lines > .view-line',
    drawing: '.view-lines, .view-overlays, .margin, .minimap, .ime-text-area, .decorationsOverviewRuler',
    upkeepMs: [1250, 1500],
  },
  'CodeMirror 6': {
    holds: 'code',
    input: '.cm-content',
    root: '.cm-editor',
    lines: '.cm-line',
    drawing: '.cm-gutters',
  },
  'CodeMirror 5': {
    holds: 'code',
    input: '.CodeMirror > div > textarea, .CodeMirror-code[contenteditable]',
    root: '.CodeMirror',
    surface: '.CodeMirror-scroll',
    lines: '.CodeMirror-code .CodeMirror-line',
    drawing: '.CodeMirror-line, .CodeMirror-gutter-wrapper, .CodeMirror-measure, .CodeMirror-cursors',
  },
  Ace: {
    holds: 'code',
    input: '.ace_text-input',
    root: '.ace_editor',
    surface: '.ace_scroller',
    lines: '.ace_text-layer .ace_line',
    drawing: '.ace_text-layer, .ace_gutter',
  },
  // Its rows stay in the page's text, where a command's output shows as the lines that changed.
  'xterm.js': { holds: 'terminal', input: '.xterm-helper-textarea', root: '.xterm', surface: '.xterm-screen' },
  'ProseMirror and Tiptap': { holds: 'document', input: '.ProseMirror', pastesHtml: true },
  Quill: { holds: 'document', input: '.ql-editor' },
  Lexical: { holds: 'document', input: '[data-lexical-editor]', pastesHtml: true },
  Slate: {
    holds: 'document',
    input: '[data-slate-editor]',
    pastesHtml: true,
    lines: ':has(> [data-slate-node=text]):not([data-slate-inline])',
  },
  'Draft.js': {
    holds: 'document',
    input: '.public-DraftEditor-content',
    pastesHtml: true,
    lines: '.public-DraftStyleDefault-block',
  },
  'CKEditor 5': { holds: 'document', input: '.ck-editor__editable', pastesHtml: true },
};

const ALL = Object.values(KINDS);
const INPUTS = ALL.map(({ input }) => input).join();
const ROOTS = ALL.flatMap(({ root }) => root ?? []).join();
const DRAWINGS = ALL.flatMap(({ root, drawing }) => (drawing ? `${root} :is(${drawing})` : [])).join();

/** What is drawn in a line and is no part of the text: placeholders, hints and suggestions. */
const NOT_TEXT = '.cm-placeholder, [data-slate-placeholder], [class*=ghost-text], .ace_ghost_text';

export interface Editor extends Pick<EditorKind, 'holds' | 'lines' | 'pastesHtml'> {
  input: HTMLElement;
  root: Element;
  surface: Element | undefined;
}

interface EditContext {
  text: string;
  updateSelection(start: number, end: number): void;
}

/** With one of these, any element takes text, which the page then draws by itself. */
export const editContextOf = (element: Element): EditContext | undefined =>
  Reflect.get(element, 'editContext') ?? undefined;

/** The editor whose input this is. */
export function editorOf(input: Element): Editor | undefined {
  if (!(input instanceof HTMLElement) || !input.hasAttributes()) return undefined;
  const kind = input.matches(INPUTS) ? ALL.find((it) => input.matches(it.input)) : undefined;
  if (!kind) {
    if (!editContextOf(input)) return undefined;
    const surface = input.offsetWidth <= 1 || input.offsetHeight <= 1 ? parentOf(input) : undefined;
    return { holds: 'code', input, root: input, surface };
  }
  const root = (kind.root && input.closest(kind.root)) || input;
  const surface = (kind.surface && root.querySelector(kind.surface)) || undefined;
  return { holds: kind.holds, lines: kind.lines, pastesHtml: kind.pastesHtml, input, root, surface };
}

/** The input of the only editor inside this element. */
export function editorInputIn(element: Element | null): Element | undefined {
  const [only, another] = element?.querySelectorAll(INPUTS) ?? [];
  return another ? undefined : only;
}

/** The input of the editor that this element is a part of. */
export const editorInputAround = (element: Element) => editorInputIn(element.closest(ROOTS));

export const surfaceOf = (element: Element) => editorOf(element)?.surface;

export const isEditorTimer = (delayMs: number) =>
  ALL.some(({ upkeepMs, input }) => upkeepMs?.includes(delayMs) && document.querySelector(input));

/** Ace's label says which row the caret is in. */
export const hasCaretInLabel = (element: Element) => element.classList.contains('ace_text-input');

export const isEditorDrawing = (element: Element) => element.hasAttribute('class') && element.matches(DRAWINGS);

/** The lines that an editor draws, which in a long text are those around its view. */
export function editorText(element: Element): string | undefined {
  const editor = editorOf(element);
  if (!editor) return undefined;
  if (editor.holds === 'terminal') return '';
  if (!editor.lines) return editContextOf(element)?.text;
  // Lines are reused as the view scrolls, so their order in the page is not that on the screen.
  return [...editor.root.querySelectorAll(editor.lines)]
    .map((line) => ({ top: line.getBoundingClientRect().top, text: textOf(line) }))
    .sort((a, b) => a.top - b.top)
    .map(({ text }) => text.replaceAll('\u00a0', ' ').replace(/[\u200b\u200c\ufeff]/g, ''))
    .join('\n');
}

function textOf(node: Node): string {
  if (!(node instanceof Element)) return node instanceof Text ? node.data : '';
  return node.matches(NOT_TEXT) ? '' : [...node.childNodes].map(textOf).join('');
}
