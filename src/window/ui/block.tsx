import type { FunctionComponent } from 'preact';
import type { Rect } from '../protocol/layout.ts';
import type { ActiveTabScene, BlockOf, BlockScene, ViewName } from '../protocol/scene.ts';
import { Button, Field, StatusChip, Toggle } from './controls.tsx';
import { Icon } from './icons.tsx';
import { act } from './post.ts';
import { scene } from './scene.ts';
import { shortPath, t } from './text.ts';
import { Editor, EditorHeader } from './views/editor.tsx';
import { Files, FilesHeader } from './views/files.tsx';
import { Goals } from './views/goals.tsx';
import { Monitor } from './views/monitor.tsx';
import { Page } from './views/page.tsx';
import { Review, ReviewHeader } from './views/review.tsx';
import { Settings } from './views/settings.tsx';
import { Terminal, TerminalHeader } from './views/terminal.tsx';

export function positionOf({ x, y, width, height }: Rect) {
  return { left: `${x * 100}%`, top: `${y * 100}%`, width: `${width * 100}%`, height: `${height * 100}%` };
}

interface ViewParts<View extends ViewName> {
  Body: FunctionComponent<BlockOf<View>>;
  Header?: FunctionComponent<BlockOf<View>>;
}

const VIEW_PARTS: { [View in ViewName]: ViewParts<View> } = {
  terminal: { Body: Terminal, Header: TerminalHeader },
  editor: { Body: Editor, Header: EditorHeader },
  files: { Body: Files, Header: FilesHeader },
  review: { Body: Review, Header: ReviewHeader },
  page: { Body: Page },
  goals: { Body: Goals },
  monitor: { Body: Monitor },
  settings: { Body: Settings },
};

export function Block({ block, rect, stage }: { block: BlockScene; rect: Rect; stage: ActiveTabScene }) {
  const { id, view, find } = block;
  const folder =
    block.view === 'editor'
      ? block.path?.replace(/\/[^/]*$/, '')
      : ['terminal', 'review'].includes(view) && block.folder;
  const { Body, Header } = VIEW_PARTS[view] as ViewParts<ViewName>;
  const header = Header && <Header {...block} />;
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
        <header class="hbox hint">
          <Icon name={block.view === 'terminal' && block.agent ? 'agent' : view} />
          <h2 class="clip">{title}</h2>
          {folder && (
            <span class="fact folder clip" title={folder}>
              <bdi>{shortPath(folder)}</bdi>
            </span>
          )}
          <StatusChip status={block.signal} />
          {isTerminal && header}
          <span class="spacer" />
          {!isTerminal && header}
          {isTerminal && !stage.roster && (
            <span class="roomy">
              <Button action="block.split" icon="splitRight" />
              <Button action="block.split-down" icon="splitDown" />
            </span>
          )}
          {stage.hiddenByZoom > 0 && (
            <Toggle action="block.zoom" isOn icon="unzoom" class="chip accent">
              {`${t('block.hidden')}: ${stage.hiddenByZoom}`}
            </Toggle>
          )}
          <Button action="block.menu" icon="more" />
          <Button action="block.close" icon="close" />
        </header>
        <Body {...block} />
        {find !== null && <FindBar {...block} text={find} />}
      </section>
    </div>
  );
}

function FindBar({ id, view, text }: BlockScene & { text: string }) {
  const why = !text && t('find.open');
  // A terminal is searched from its newest line upward.
  const goesUp = view === 'terminal';
  return (
    <search class="hbox find">
      <Field
        id="find.text"
        name={t('find.open')}
        action="find.open"
        value={text}
        placeholder={t('find.open')}
        class="bare"
        onText={(typed) => act(`find.open:${typed}`, id)}
        onEnter={(typed, { shiftKey }) => typed && act(shiftKey === goesUp ? 'find.next' : 'find.prev', id)}
        onEscape={() => act('find.close', id)}
      />
      <output class="hint" />
      <Button action="find.prev" icon="up" why={why} />
      <Button action="find.next" icon="down" why={why} />
      <Button action="find.close" icon="close" />
    </search>
  );
}
