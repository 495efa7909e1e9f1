import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { splitAction } from '../protocol/chord.ts';
import type { CommitSummary, MenuItem, Panel as PanelScene } from '../protocol/scene.ts';
import {
  Banner,
  Button,
  Chord,
  Field,
  Item,
  listStepOf,
  moveInList,
  SearchBar,
  StatusChip,
  TextButton,
} from './controls.tsx';
import { act } from './post.ts';
import { scene } from './scene.ts';
import { takeMenuPoint } from './shortcuts.ts';
import { labelOf, menuLabel, shortPath, t } from './text.ts';

type PanelOf<Id extends PanelScene['id']> = Extract<PanelScene, { id: Id }>;

const EDGE = 8;

/** What lies over the window, one at a time. Nothing under it can be reached. */
export function Panel({ panel }: { panel: PanelScene }) {
  return (
    <div class={`overlay over-${panel.id}`}>
      <Button action="panel.close" class="backdrop" />
      {panel.id === 'palette' && <Palette {...panel} />}
      {panel.id === 'menu' && <Menu key={`${panel.anchor} ${panel.block}`} {...panel} />}
      {panel.id === 'prompt' && <Prompt key={panel.action} {...panel} />}
      {(panel.id === 'list' || panel.id === 'ask') && <List {...panel} />}
      {panel.id === 'confirm' && <Confirm {...panel} />}
    </div>
  );
}

function Entry({ item, ...props }: { item: MenuItem; block?: number; state?: 'selected'; primary?: boolean }) {
  return (
    <Item action={item.action} name={menuLabel(item)} class={`item ${item.apart ? 'apart' : ''}`} {...props}>
      <Chord action={item.action} />
    </Item>
  );
}

/** The items that match, best first: at the label's start, at a word's start, anywhere, and last letter by letter. */
function search(items: MenuItem[], query: string): MenuItem[] {
  const holdsInOrder = (text: string) =>
    [...query.replaceAll(' ', '')].reduce((at, letter) => (at < 0 ? at : text.indexOf(letter, at) + 1 || -1), 0) >= 0;
  const tests: ((texts: [label: string, action: string]) => boolean)[] = [
    (texts) => texts.some((text) => text.startsWith(query)),
    (texts) => texts.some((text) => text.includes(` ${query}`)),
    (texts) => texts.some((text) => text.includes(query)),
    ([label]) => holdsInOrder(label),
  ];
  return [
    ...new Set(tests.flatMap((test) => items.filter((item) => test([menuLabel(item).toLowerCase(), item.action])))),
  ];
}

function Palette(panel: PanelOf<'palette'>) {
  const [{ query, index }, setChoice] = useState({ query: panel.query, index: 0 });
  const list = useRef<HTMLDivElement>(null);
  const items = search(panel.offers, query.trim().toLowerCase());
  const chosen = items[index];
  useLayoutEffect(() => void list.current?.children[index]?.scrollIntoView({ block: 'nearest' }), [index, query]);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = listStepOf(event);
    if (!step || items.length === 0) return;
    event.preventDefault();
    setChoice({ query, index: (index + step + items.length) % items.length });
  };
  return (
    <div class="panel palette" role="dialog" aria-label={t('palette.open')} onKeyDown={onKeyDown}>
      <SearchBar
        action={chosen?.action ?? 'palette.open'}
        value={query}
        placeholder={t('palette.open')}
        onText={(text) => setChoice({ query: text, index: 0 })}
        onEnter={() => chosen && act(chosen.action)}
      />
      <div class="scroll items" ref={list}>
        {items.map((item) => (
          <Entry key={item.action} item={item} state={item === chosen ? 'selected' : undefined} />
        ))}
        {items.length === 0 && <p class="hbox item muted">{t('palette.none')}</p>}
      </div>
    </div>
  );
}

function Menu({ anchor, block, offers }: PanelOf<'menu'>) {
  const menu = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const scope = ['block.menu', 'page.screen'].includes(anchor) ? `[data-block="${block}"] ` : '';
    const button = document.querySelector(`${scope}[data-id="${anchor}"]`);
    const { left = EDGE, right = 0, bottom = EDGE } = button?.getBoundingClientRect() ?? {};
    const { offsetWidth: width = 0, offsetHeight: height = 0, style } = menu.current ?? {};
    const { x, y } = takeMenuPoint() ?? { x: scope ? right - width : left, y: bottom + 4 };
    const within = (wanted: number, room: number) => `${Math.max(EDGE, Math.min(wanted, room - EDGE))}px`;
    const room = menu.current?.parentElement?.clientHeight ?? innerHeight;
    if (style) Object.assign(style, { left: within(x, innerWidth - width), top: within(y, room - height) });
  }, []);
  return (
    <div class="panel menu items" role="dialog" aria-label={t('menu.open')} ref={menu} onKeyDown={moveInList}>
      {offers.map((item, index) => (
        <Entry key={item.action} item={item} block={block} primary={index === 0} />
      ))}
    </div>
  );
}

function List(panel: PanelOf<'list' | 'ask'>) {
  const heading = panel.id === 'ask' ? t('page.ask') : labelOf(panel.title);
  const timeOf = (at: number) =>
    new Date(at).toLocaleString(scene().language, { dateStyle: 'short', timeStyle: 'short' });
  return (
    <div class="panel dialog" role="dialog" aria-label={heading} onKeyDown={moveInList}>
      <h2>{heading}</h2>
      {panel.id === 'ask' && <code class="address muted">{panel.url}</code>}
      <div class="scroll completions">
        {panel.offers.map(({ action, title, at, status }, index) => {
          const id = title ? action : splitAction(action)[0];
          const name = title ?? labelOf(`ask.${id}`) ?? id;
          return (
            <Item key={action} id={id} action={action} name={name} block={panel.block} primary={index === 0}>
              {at && <kbd>{timeOf(at)}</kbd>}
              <StatusChip status={status} />
            </Item>
          );
        })}
      </div>
    </div>
  );
}

function Prompt({ action, block, value, folder, offers, problem, commit }: PanelOf<'prompt'>) {
  const dialog = useRef<HTMLDivElement>(null);
  const field = () => dialog.current?.querySelector('input');
  const name = labelOf(action) ?? action;
  /** The page enters a folder by itself, because the scene doesn't write to a field that is being edited. */
  const complete = (item: MenuItem | undefined) => {
    const [input, text] = [field(), splitAction(item?.action ?? '')[1]];
    if (!input || text === undefined) return;
    input.value = text;
    input.focus();
    input.dispatchEvent(new Event('input'));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    moveInList(event);
    if (event.key !== 'Tab' || event.shiftKey || event.target !== field() || offers.length === 0) return;
    event.preventDefault();
    complete(offers[0]);
  };
  return (
    <div class="panel dialog" role="dialog" aria-label={name} ref={dialog} onKeyDown={onKeyDown}>
      <h2 class="clip">
        {name} {folder && <span class="hint">{shortPath(folder)}</span>}
      </h2>
      <Field
        id="prompt.text"
        name={name}
        action={action}
        value={value}
        primary
        onText={(typed) => folder && act(`prompt.text:${typed}`)}
        onEnter={(typed) => act(`${action}:${typed}`, block)}
      />
      {problem && <Banner text={problem} />}
      {commit && <CommitFiles {...commit} />}
      {offers.length > 0 && (
        <div class="scroll completions">
          {offers.map((item) => {
            const { action, title } = item;
            const id = `complete:${title}`;
            return <Item key={id} id={id} action={action} name={title} block={block} before={() => complete(item)} />;
          })}
        </div>
      )}
      <footer>
        <Cancel />
        <TextButton
          id="prompt.submit"
          action={action}
          argument={() => field()?.value ?? ''}
          name={t('page.accept')}
          block={block}
          class="button strong"
        />
      </footer>
    </div>
  );
}

function CommitFiles({ onlyAccepted, files, left }: CommitSummary) {
  return (
    <>
      <p class="commit-summary">
        <span class="spacer">{`${t(onlyAccepted ? 'commit.accepted' : 'commit.all')}: ${files.length}`}</span>
        {left > 0 && <span class="muted">{`${t('commit.left')}: ${left}`}</span>}
      </p>
      <ul class="losses scroll commit-files">
        {files.map(({ path, isPartial }) => (
          <li key={path} class="hbox">
            <code class="clip">{path}</code>
            {isPartial && <span class="chip warn">{t('commit.partial')}</span>}
          </li>
        ))}
      </ul>
    </>
  );
}

function Confirm({ action, losses }: PanelOf<'confirm'>) {
  const name = labelOf(action) ?? action;
  return (
    <div class="panel dialog" role="alertdialog" aria-label={name}>
      <h2>{name}?</h2>
      <ul class="losses scroll">
        {losses.map(({ kind, what, block, tab }) => (
          <li key={block} class="hbox">
            <code class="clip">{what}</code>
            <span class="clip muted spacer">{tab}</span>
            <span class="chip warn">{t(`confirm.${kind}`)}</span>
          </li>
        ))}
      </ul>
      <footer>
        <Cancel primary />
        {losses.some(({ kind }) => kind === 'unsaved') && <TextButton action="confirm.save" name={t('editor.save')} />}
        <TextButton action="confirm.yes" name={name} class="button strong danger" />
      </footer>
    </div>
  );
}

function Cancel({ primary }: { primary?: boolean }) {
  return <TextButton id="confirm.no" action="panel.close" name={t('confirm.no')} primary={primary} />;
}
