import { CodeEditor } from './code-editor.ts';

window.tillerEditor = CodeEditor;
