import { splitAction } from '../protocol/chord.ts';
import type { DockButton, Scene } from '../protocol/scene.ts';
import { Banner, Button, Chord } from './controls.tsx';
import { Panel } from './panels.tsx';
import { Stage } from './stage.tsx';
import { Tabs } from './tabs.tsx';
import { labelOf, offerLabel, shortPath, t } from './words.ts';

const MAX_PROBLEMS = 3;

export function App({ scene }: { scene: Scene }) {
  const { name, tabs, stage, dock, panel, problems, notice } = scene;
  return (
    <>
      <div class={`window dock-${dock.side}`} inert={panel !== null}>
        <header class="top">
          <Button action="menu.open" icon="tiller" class="icon-button logo" />
          <Tabs tabs={tabs} active={stage?.tab} />
          <span class="spacer" />
          {name !== 'main' && !scene.isPoppedOut && <span class="chip workspace">{name}</span>}
          {scene.agents.count > 0 && (
            <Button action="agents.list" icon="agent" class={`chip port ${scene.agents.waiting > 0 ? 'warn' : ''}`}>
              {scene.agents.waiting > 0 ? `${scene.agents.waiting} ${t('signal.waiting')}` : scene.agents.count}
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
              <DockItem key={button.id} button={button} scene={scene} />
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
            <Banner text={notice.text} tone={notice.isRefusal ? 'warn' : 'info'}>
              <Button action="notice.close" name={t('terminal.dismiss')} icon="close" />
            </Banner>
          </div>
        )}
      </div>
      {panel && <Panel panel={panel} />}
    </>
  );
}

function DockItem({ button: { id, action, icon, title }, scene }: { button: DockButton; scene: Scene }) {
  const [name, argument] = splitAction(action);
  const isToggle = name === 'view.toggle';
  const isOn = scene.stage?.blocks.some(({ view }) => view === argument);
  const label = title || labelOf(`view.${id}`) || offerLabel({ action });
  return (
    <Button
      id={`dock.${id}`}
      action={action}
      name={label}
      icon={icon}
      kind={isToggle ? 'toggle' : 'button'}
      state={isToggle ? (isOn ? 'on' : 'off') : undefined}
      class={`icon-button dock-${id}-button`}
    />
  );
}
