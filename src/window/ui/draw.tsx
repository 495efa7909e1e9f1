import { render } from 'preact';
import type { Scene } from '../protocol/scene.ts';
import { App } from './app.tsx';
import { disposeViewsExcept } from './block-views.ts';
import { editors } from './editor/editor-view.ts';
import { restoreFocus } from './focus.ts';
import { setScene } from './scene.ts';
import { noteWhatIsUnderPointer } from './stray-input.ts';
import { titleOf } from './tabs.tsx';
import { fontOf } from './terminal/options.ts';
import { terminals } from './terminal/terminal-view.ts';
import { pageScreens } from './views/page-screen.ts';

const root = document.body.appendChild(Object.assign(document.createElement('div'), { id: 'root' }));

/** Draws a scene whole before it returns, so that sizes are known and controls are there when the runtime goes on. */
export function draw(next: Scene): void {
  setScene(next);
  styleDocument(next);
  render(<App {...next} />, root);
  disposeViewsExcept(next.blockIds);
  for (const block of next.stage?.blocks ?? []) {
    if (block.view === 'terminal') terminals.of(block.id).update(block);
    if (block.view === 'editor') editors.of(block.id).update(block);
    if (block.view === 'page') pageScreens.of(block.id).update();
  }
  restoreFocus();
  noteWhatIsUnderPointer();
}

function styleDocument({ name, language, theme, text, tabs, stage }: Scene): void {
  const { style } = document.documentElement;
  const variables = {
    ...theme.colors,
    ...Object.fromEntries(theme.ansi.map((color, index) => [`ansi-${index}`, color])),
    'code-font': fontOf(text),
    'code-size': `${text.fontSize}px`,
  };
  for (const [variable, value] of Object.entries(variables)) style.setProperty(`--${variable}`, value);
  style.colorScheme = theme.base;
  document.documentElement.lang = language;
  const tab = tabs.find(({ id }) => id === stage?.tab);
  document.title = [tab && titleOf(tab), name !== 'main' && name, 'Tiller'].filter(Boolean).join(' — ');
}
