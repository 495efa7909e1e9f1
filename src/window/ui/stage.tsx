import { AXES, arrange, type Divider, WHOLE } from '../protocol/layout.ts';
import type { ActiveTabScene } from '../protocol/scene.ts';
import { Block, positionOf } from './block.tsx';
import { Button, Chord, Empty, Item, moveInList, StatusChip } from './controls.tsx';
import { act } from './post.ts';
import { shortPath, t } from './text.ts';

const KEY_STEP = 0.05;

export function Stage({ stage }: { stage: ActiveTabScene | null }) {
  if (!stage) return <NothingOpen />;
  const { cells, dividers } = arrange(stage.layout);
  return (
    <main class="stage">
      {stage.roster && <Roster roster={stage.roster} active={stage.activeBlock} />}
      <div class="cells">
        {stage.blocks.map((block) => (
          <Block key={block.id} block={block} rect={cells.get(block.id) ?? WHOLE} stage={stage} />
        ))}
        {dividers.map((divider) => (
          <DividerLine key={`divider ${divider.before}`} {...divider} />
        ))}
      </div>
    </main>
  );
}

function NothingOpen() {
  return (
    <main class="stage">
      <Empty icon="tiller" title={t('window.empty')}>
        <div class="starts">
          {['tab.new', 'file.open', 'page.open', 'palette.open'].map((action, index) => (
            <Item key={action} id={`start.${action}`} action={action} primary={index === 0}>
              <Chord action={action} />
            </Item>
          ))}
        </div>
      </Empty>
    </main>
  );
}

function Roster({ roster, active }: { roster: NonNullable<ActiveTabScene['roster']>; active: number }) {
  return (
    <nav class="roster scroll" aria-label={t('agents')} onKeyDown={moveInList}>
      {roster.map(({ id, title, folder, busy, signal }) => (
        <Button
          key={id}
          id={`session:${id}`}
          action={`block.focus:${id}`}
          name={title}
          kind="row"
          state={id === active ? 'selected' : undefined}
          class="session"
        >
          <span class={`dot ${busy ? 'accent' : ''}`} />
          <span class="clip">{title}</span>
          <StatusChip status={signal} />
          <small class="folder clip muted">
            <bdi>{shortPath(folder)}</bdi>
          </small>
        </Button>
      ))}
    </nav>
  );
}

/** Drag it, or move it with the arrows. A double click, or a press without a pointer, evens the tab out. */
function DividerLine({ before, split, around, at }: Divider) {
  const [start, length] = AXES[split];
  const moveTo = (position: number) => {
    const share = 1 - (position - around[start]) / around[length];
    act(`block.resize:${Math.min(0.99, Math.max(0.01, share)).toFixed(4)}`, before);
  };
  return (
    <button
      type="button"
      class={`divider ${split}-divider`}
      style={positionOf({ ...around, [start]: at, [length]: 0 })}
      data-id={`divider:${before}`}
      data-action="block.even"
      data-kind="button"
      aria-label={t('block.resize')}
      onMouseDown={(event) => event.preventDefault()}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientX, clientY }) => {
        const tab = currentTarget.parentElement?.getBoundingClientRect();
        if (tab && currentTarget.hasPointerCapture(pointerId))
          moveTo(((split === 'row' ? clientX : clientY) - tab[start]) / tab[length]);
      }}
      onClick={({ detail }) => detail !== 1 && act('block.even', before)}
      onKeyDown={({ key }) => {
        const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
        if (step) moveTo(at + step * KEY_STEP);
      }}
    />
  );
}
