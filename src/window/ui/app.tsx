import { render } from 'preact';
import { splitAction } from '../protocol/chord.ts';
import type { DockButton, Scene } from '../protocol/scene.ts';
import { Approvals } from './approvals.tsx';
import { disposeViewsExcept } from './block-views.ts';
import { Banner, Button, Chord, Toggle } from './controls.tsx';
import { editors } from './editor/editor-view.ts';
import { restoreFocus } from './focus.ts';
import { Panel } from './panels.tsx';
import { scene, setScene } from './scene.ts';
import { Stage } from './stage.tsx';
import { noteWhatIsUnderPointer, noteWhereCardsAre } from './stray-input.ts';
import { Tabs, titleOf } from './tabs.tsx';
import { fontOf } from './terminal/options.ts';
import { terminals } from './terminal/terminal-view.ts';
import { labelOf, menuLabel, shortPath, t } from './text.ts';
import { pageScreens } from './views/page-screen.ts';

const MAX_PROBLEMS = 3;

const root = document.body.appendChild(Object.assign(document.createElement('div'), { id: 'root' }));

/** Draws a scene whole before it returns, so that sizes are known and controls are there when the runtime goes on. */
export function draw(next: Scene): void {
  setScene(next);
  styleDocument(next);
  render(
    <>
      <App {...next} />
      <Approvals {...next.approvals} />
    </>,
    root,
  );
  disposeViewsExcept(next.blockIds);
  for (const block of next.stage?.blocks ?? []) {
    if (block.view === 'terminal') terminals.of(block.id).update(block);
    if (block.view === 'editor') editors.of(block.id).update(block);
    if (block.view === 'page') pageScreens.of(block.id).measure();
  }
  restoreFocus();
  noteWhatIsUnderPointer();
  noteWhereCardsAre();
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

function App({ name, tabs, stage, dock, panel, problems, notice, agents, isPoppedOut }: Scene) {
  return (
    <div class="frame">
      <div class={`window dock-${dock.side}`} inert={panel !== null}>
        <header class="hbox top">
          <Button action="menu.open" icon="tiller" class="icon-button logo" />
          <Tabs tabs={tabs} active={stage?.tab} />
          <span class="spacer" />
          {name !== 'main' && !isPoppedOut && <span class="chip">{name}</span>}
          {agents.count > 0 && (
            <Button action="agents.list" icon="agent" class={`chip ${agents.waiting > 0 ? 'warn' : ''}`}>
              {agents.waiting > 0 ? `${agents.waiting} ${t('status.waiting')}` : agents.count}
            </Button>
          )}
          <Button action="palette.open" icon="search" class="launcher">
            <span class="clip">{t('palette.open')}</span>
            <Chord action="palette.open" />
          </Button>
        </header>
        {dock.side !== 'hidden' && (
          <nav class="dock" aria-label={t('dock.set')}>
            {dock.buttons.map((button) => (
              <DockItem key={button.id} {...button} />
            ))}
          </nav>
        )}
        <Stage stage={stage} />
        <div class="notices">
          {problems.slice(0, MAX_PROBLEMS).map((problem) => (
            <Banner key={problem} text={shortPath(problem)} />
          ))}
        </div>
        {notice && (
          <div class="toast">
            <Banner text={notice.text} tone={notice.isRefusal ? 'warn' : 'info'} dismiss="notice.close" />
          </div>
        )}
      </div>
      {panel && <Panel panel={panel} />}
    </div>
  );
}

function DockItem({ id, action, icon, title }: DockButton) {
  const [verb, argument] = splitAction(action);
  const name = title || labelOf(`view.${id}`) || menuLabel({ action });
  const button = { id: `dock.${id}`, action, name, icon, class: `icon-button dock-${id}-button` };
  if (verb !== 'view.toggle') return <Button {...button} />;
  return <Toggle {...button} isOn={scene().stage?.blocks.some(({ view }) => view === argument)} />;
}
