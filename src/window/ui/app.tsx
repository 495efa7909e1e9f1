import { splitAction } from '../protocol/chord.ts';
import type { DockButton, Scene } from '../protocol/scene.ts';
import { Banner, Button, Chord, Toggle } from './controls.tsx';
import { Panel } from './panels.tsx';
import { scene } from './scene.ts';
import { Stage } from './stage.tsx';
import { Tabs } from './tabs.tsx';
import { labelOf, menuLabel, shortPath, t } from './text.ts';

const MAX_PROBLEMS = 3;

export function App({ name, tabs, stage, dock, panel, problems, notice, agents, isPoppedOut }: Scene) {
  return (
    <>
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
    </>
  );
}

function DockItem({ id, action, icon, title }: DockButton) {
  const [verb, argument] = splitAction(action);
  const name = title || labelOf(`view.${id}`) || menuLabel({ action });
  const button = { id: `dock.${id}`, action, name, icon, class: `icon-button dock-${id}-button` };
  if (verb !== 'view.toggle') return <Button {...button} />;
  return <Toggle {...button} isOn={scene().stage?.blocks.some(({ view }) => view === argument)} />;
}
