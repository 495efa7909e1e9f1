import { render } from 'preact';
import type { Scene } from '../../workspace/shared/scene.ts';
import { App, titleOf } from './app.tsx';
import { editors } from './editor/editor-view.ts';
import { Kept } from './kept.ts';
import { focusOn } from './reach.ts';
import { scene, setScene } from './scene.ts';
import { fontOf } from './terminal/options.ts';
import { terminals } from './terminal/terminal-view.ts';
import { pageScreens } from './views/page-screen.ts';

const root = document.body.appendChild(Object.assign(document.createElement('div'), { id: 'root' }));

/** What had the keyboard by the last scene. While that stays the same, the keyboard stays where the person put it. */
let keyboardOwner = '';
let shownTab: number | undefined;

/** Draws a scene whole before it returns, so that sizes are known and controls are there when the runtime goes on. */
export function draw(next: Scene): void {
  setScene(next);
  dress(next);
  render(<App scene={next} />, root);
  Kept.keepOnly(next.blockIds);
  for (const block of next.stage?.blocks ?? []) {
    if (block.view === 'terminal') terminals.of(block.id).update(block);
    if (block.view === 'editor') editors.of(block.id).update(block);
    if (block.view === 'page') pageScreens.of(block.id).update();
  }
  if (shownTab !== next.stage?.tab) root.querySelector('.tab.active')?.scrollIntoView({ inline: 'nearest' });
  shownTab = next.stage?.tab;
  placeKeyboard();
}

export function placeKeyboard(): void {
  const { panel, stage } = scene();
  const active = stage?.blocks.find(({ id }) => id === stage.activeBlock);
  const isFinding = !panel && typeof active?.find === 'string';
  const owner = JSON.stringify(
    panel
      ? [panel.id, 'action' in panel && panel.action]
      : [active?.id, isFinding, active?.view === 'page' && active.url === ''],
  );
  const scope = root.querySelector<HTMLElement>(panel ? '.panel' : stage ? '.block.active' : '.stage');
  const focused = document.activeElement;
  const isLost = focused === document.body || focused === scope;
  // A click into another block has already put the keyboard where it was meant to go.
  const wasClicked = scope?.contains(focused) && !keyboardOwner.startsWith(`[${active?.id},`) && !panel;
  if (isLost || (owner !== keyboardOwner && !wasClicked)) {
    focusOn(scope?.querySelector<HTMLElement>(isFinding ? '.find input' : '[data-primary]'), true);
    // A block with nothing to type in, or nothing yet, must still take the keyboard from the last one.
    if (!scope?.contains(document.activeElement)) scope?.focus();
  }
  keyboardOwner = owner;
}

function dress({ name, language, theme, text, tabs, stage }: Scene): void {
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
