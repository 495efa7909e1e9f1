import { useLayoutEffect, useRef } from 'preact/hooks';
import type { TabScene } from '../protocol/scene.ts';
import { Button } from './controls.tsx';
import { Icon } from './icons.tsx';
import { act } from './post.ts';
import { labelOf, t } from './text.ts';

const DRAGGED = 'application/x-tiller-tab';

export const titleOf = ({ title, agents }: TabScene) => (agents !== null && title === 'Agents' ? t('agents') : title);

/** The person's tabs scroll when there are many. The Agents tab stays in sight. */
export function Tabs({ tabs, active }: { tabs: TabScene[]; active: number | undefined }) {
  const strip = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() =>
      strip.current?.querySelector('.active')?.scrollIntoView({ inline: 'nearest' }),
    );
    if (strip.current) observer.observe(strip.current);
    return () => observer.disconnect();
  }, [active]);
  const drawn = (tab: TabScene) => (
    <Tab key={tab.id} tab={tab} position={tabs.indexOf(tab) + 1} isActive={tab.id === active} />
  );
  return (
    <div class="hbox tabs" role="tablist">
      <div class="hbox strip" ref={strip} onWheel={({ currentTarget, deltaY }) => currentTarget.scrollBy(deltaY, 0)}>
        {tabs.filter(({ agents }) => agents === null).map(drawn)}
      </div>
      <Button action="tab.new" icon="plus" />
      {tabs.filter(({ agents }) => agents !== null).map(drawn)}
    </div>
  );
}

function Tab({ tab, position, isActive }: { tab: TabScene; position: number; isActive: boolean }) {
  const { id, signal, agents, doing, dirty, block } = tab;
  const detail = doing && (doing.title || labelOf(`view.${doing.view}`));
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the tab's menu moves it by the keyboard
    <div
      class={`hbox tab ${isActive ? 'active' : ''}`}
      role="presentation"
      draggable={agents === null}
      onDragStart={({ dataTransfer }) => dataTransfer?.setData(DRAGGED, String(block))}
      onDrop={({ dataTransfer }) =>
        dataTransfer?.types.includes(DRAGGED) && act(`tab.move:${position}`, Number(dataTransfer.getData(DRAGGED)))
      }
    >
      <Button
        action={`tab.select:${id}`}
        name={titleOf(tab)}
        kind="tab"
        state={isActive ? 'selected' : undefined}
        class="tab-name"
        contextAction={`tab.menu:${id}`}
        doubleClickAction="tab.rename"
      >
        {signal && <span class={`dot ${signal}`} role="img" aria-label={t(`status.${signal}`)} />}
        {agents !== null && <Icon name="agent" />}
        <span class="clip">{titleOf(tab)}</span>
        {detail && detail !== tab.title && <span class="clip detail">{detail}</span>}
        {dirty && (
          <span role="img" aria-label={t('confirm.unsaved')}>
            •
          </span>
        )}
        {agents !== null && <span class="count">{agents}</span>}
      </Button>
      <Button action={`tab.close:${id}`} name={t('tab.close')} icon="close" />
    </div>
  );
}
