import { arrange, type Divider, WHOLE } from '../protocol/layout.ts';
import type { ActiveTabScene as StageScene } from '../protocol/scene.ts';
import { Block, positionOf, SignalMark } from './block.tsx';
import { Button, Chord, Empty, moveInList } from './controls.tsx';
import { act } from './post.ts';
import { offerLabel, shortPath, t } from './words.ts';

const KEY_STEP = 0.05;

export function Stage({ stage }: { stage: StageScene | null }) {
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
          <DividerLine key={`divider ${divider.before}`} divider={divider} />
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
            <Button key={action} id={`start.${action}`} action={action} kind="item" class="item" primary={index === 0}>
              <span class="clip">{offerLabel({ action })}</span>
              <Chord action={action} />
            </Button>
          ))}
        </div>
      </Empty>
    </main>
  );
}

function Roster({ roster, active }: { roster: NonNullable<StageScene['roster']>; active: number }) {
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
          <SignalMark signal={signal} />
          <small class="folder clip">
            <bdi>{shortPath(folder)}</bdi>
          </small>
        </Button>
      ))}
    </nav>
  );
}

/** Drag it, or move it with the arrows. A double click, or a press without a pointer, evens the tab out. */
function DividerLine({ divider: { before, split, around, at } }: { divider: Divider }) {
  const [start, length] = split === 'row' ? (['x', 'width'] as const) : (['y', 'height'] as const);
  const moveTo = (place: number) => {
    const share = 1 - (place - around[start]) / around[length];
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
