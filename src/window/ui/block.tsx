import type { Rect } from '../protocol/layout.ts';
import type { ActiveTabScene, BlockScene, Signal } from '../protocol/scene.ts';
import { Button } from './controls.tsx';
import { FindBar } from './find-bar.tsx';
import { Icon } from './icons.tsx';
import { act } from './post.ts';
import { scene } from './scene.ts';
import { Editor, EditorFacts } from './views/editor.tsx';
import { Files, FilesFacts } from './views/files.tsx';
import { Goals } from './views/goals.tsx';
import { Monitor } from './views/monitor.tsx';
import { Page } from './views/page.tsx';
import { Review, ReviewFacts } from './views/review.tsx';
import { Settings } from './views/settings.tsx';
import { Terminal, TerminalFacts } from './views/terminal.tsx';
import { shortPath, t } from './words.ts';

export function positionOf({ x, y, width, height }: Rect) {
  return { left: `${x * 100}%`, top: `${y * 100}%`, width: `${width * 100}%`, height: `${height * 100}%` };
}

export function SignalMark({ signal }: { signal: Signal | null }) {
  return signal && <span class={`chip ${signal === 'done' ? 'good' : 'warn'}`}>{t(`signal.${signal}`)}</span>;
}

function partsOf(block: BlockScene) {
  switch (block.view) {
    case 'terminal':
      return [<Terminal key="body" block={block} />, <TerminalFacts key="facts" block={block} />];
    case 'editor':
      return [<Editor key="body" block={block} />, <EditorFacts key="facts" block={block} />];
    case 'files':
      return [<Files key="body" block={block} />, <FilesFacts key="facts" block={block} />];
    case 'page':
      return [<Page key="body" block={block} />];
    case 'review':
      return [<Review key="body" block={block} />, <ReviewFacts key="facts" block={block} />];
    case 'goals':
      return [<Goals key="body" block={block} />];
    case 'monitor':
      return [<Monitor key="body" block={block} />];
    case 'settings':
      return [<Settings key="body" block={block} />];
  }
}

export function Block({ block, rect, stage }: { block: BlockScene; rect: Rect; stage: ActiveTabScene }) {
  const { id, view, find } = block;
  const folder =
    block.view === 'editor'
      ? block.path?.replace(/\/[^/]*$/, '')
      : ['terminal', 'review'].includes(view) && block.folder;
  const [body, facts] = partsOf(block);
  const title = (block.view === 'terminal' && block.run?.command) || block.title || t(`view.${view}`);
  const isTerminal = view === 'terminal';
  const activate = () => scene().stage?.activeBlock !== id && act('block.focus', id);
  return (
    <div class="cell" style={positionOf(rect)}>
      <section
        class={`block ${id === stage.activeBlock ? 'active' : ''}`}
        data-block={id}
        aria-label={title}
        tabIndex={-1}
        onFocusIn={activate}
        onPointerDown={activate}
      >
        <header>
          <Icon name={block.view === 'terminal' && block.agent ? 'agent' : view} />
          <h2 class="clip">{title}</h2>
          {folder && (
            <span class="fact folder clip" title={folder}>
              <bdi>{shortPath(folder)}</bdi>
            </span>
          )}
          <SignalMark signal={block.signal} />
          {isTerminal && facts}
          <span class="spacer" />
          {!isTerminal && facts}
          {isTerminal && !stage.roster && (
            <span class="roomy">
              <Button action="block.split" block={id} icon="splitRight" />
              <Button action="block.split-down" block={id} icon="splitDown" />
            </span>
          )}
          {stage.hiddenByZoom > 0 && (
            <Button
              action="block.zoom"
              block={id}
              kind="toggle"
              state="on"
              icon="unzoom"
              class="chip accent port"
            >{`${t('block.hidden')}: ${stage.hiddenByZoom}`}</Button>
          )}
          <Button action="block.menu" block={id} icon="more" />
          <Button action="block.close" block={id} icon="close" />
        </header>
        {body}
        {find !== null && <FindBar block={block} text={find} />}
      </section>
    </div>
  );
}
