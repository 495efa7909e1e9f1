import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { splitAction } from '../protocol/chord.ts';
import type { CommitSummary, MenuItem, Panel as PanelScene } from '../protocol/scene.ts';
import { Banner, Button, Chord, Field, moveInList } from './controls.tsx';
import { Icon } from './icons.tsx';
import { act } from './post.ts';
import { scene } from './scene.ts';
import { takeMenuPoint } from './shortcuts.ts';
import { labelOf, offerLabel, shortPath, t } from './words.ts';

type Of<Id extends PanelScene['id']> = { panel: Extract<PanelScene, { id: Id }> };

const EDGE = 8;

/** What lies over the window, one at a time. Nothing under it can be reached. */
export function Panel({ panel }: { panel: PanelScene }) {
  return (
    <div class={`overlay over-${panel.id}`}>
      <Button action="panel.close" class="backdrop" />
      {panel.id === 'palette' && <Palette panel={panel} />}
      {panel.id === 'menu' && <Menu key={`${panel.anchor} ${panel.block}`} panel={panel} />}
      {panel.id === 'prompt' && <Prompt key={panel.action} panel={panel} />}
      {(panel.id === 'list' || panel.id === 'ask') && <List panel={panel} />}
      {panel.id === 'confirm' && <Confirm panel={panel} />}
    </div>
  );
}

function Item({
  offer,
  block,
  ...props
}: {
  offer: MenuItem;
  block?: number | undefined;
  selected?: boolean;
  primary?: boolean;
}) {
  const name = offerLabel(offer);
  return (
    <Button
      action={offer.action}
      name={name}
      block={block}
      kind="item"
      state={props.selected ? 'selected' : undefined}
      class={`item ${offer.apart ? 'apart' : ''}`}
      primary={props.primary}
    >
      <span class="clip">{name}</span>
      <Chord action={offer.action} />
    </Button>
  );
}

/** Lower is better: the label's start, a word's start, any part, and last its letters in order. */
function rank(offer: MenuItem, query: string): number | undefined {
  const texts = [offerLabel(offer).toLowerCase(), offer.action];
  const holdsInOrder = (text: string) =>
    [...query.replaceAll(' ', '')].reduce((at, letter) => (at < 0 ? at : text.indexOf(letter, at) + 1 || -1), 0) >= 0;
  const tests = [
    (text: string) => text.startsWith(query),
    (text: string) => text.includes(` ${query}`),
    (text: string) => text.includes(query),
  ];
  const best = tests.findIndex((test) => texts.some(test));
  return best >= 0 ? best : holdsInOrder(texts[0] ?? '') ? tests.length : undefined;
}

function Palette({ panel }: Of<'palette'>) {
  const [{ query, index }, setChoice] = useState({ query: panel.query, index: 0 });
  const list = useRef<HTMLDivElement>(null);
  const offers = panel.offers
    .flatMap((offer) => {
      const place = rank(offer, query.trim().toLowerCase());
      return place === undefined ? [] : [{ offer, place }];
    })
    .sort((a, b) => a.place - b.place);
  const chosen = offers[index]?.offer;
  useLayoutEffect(() => void list.current?.children[index]?.scrollIntoView({ block: 'nearest' }), [index, query]);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || offers.length === 0) return;
    event.preventDefault();
    setChoice({ query, index: (index + step + offers.length) % offers.length });
  };
  return (
    <div class="panel palette" role="dialog" aria-label={t('palette.open')} onKeyDown={onKeyDown}>
      <div class="toolbar search">
        <Icon name="search" />
        <Field
          id="search"
          name={t('search')}
          action={chosen?.action ?? 'palette.open'}
          value={query}
          placeholder={t('palette.open')}
          class="bare"
          primary
          onText={(text) => setChoice({ query: text, index: 0 })}
          onEnter={() => chosen && act(chosen.action)}
        />
      </div>
      <div class="scroll items" ref={list}>
        {offers.map(({ offer }) => (
          <Item key={offer.action} offer={offer} selected={offer === chosen} />
        ))}
        {offers.length === 0 && <p class="item muted">{t('palette.none')}</p>}
      </div>
    </div>
  );
}

function Menu({ panel: { anchor, block, offers } }: Of<'menu'>) {
  const menu = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const scope = ['block.menu', 'page.screen'].includes(anchor) ? `[data-block="${block}"] ` : '';
    const {
      left = EDGE,
      right = 0,
      bottom = EDGE,
    } = document.querySelector(`${scope}[data-id="${anchor}"]`)?.getBoundingClientRect() ?? {};
    const { offsetWidth: width = 0, offsetHeight: height = 0, style } = menu.current ?? {};
    const { x, y } = takeMenuPoint() ?? { x: scope ? right - width : left, y: bottom + 4 };
    const within = (wanted: number, room: number) => `${Math.max(EDGE, Math.min(wanted, room - EDGE))}px`;
    if (style) Object.assign(style, { left: within(x, innerWidth - width), top: within(y, innerHeight - height) });
  }, []);
  return (
    <div class="panel menu items" role="dialog" aria-label={t('menu.open')} ref={menu} onKeyDown={moveInList}>
      {offers.map((offer, index) => (
        <Item key={offer.action} offer={offer} block={block} primary={index === 0} />
      ))}
    </div>
  );
}

const STATUS_TONES = { waiting: 'warn', done: 'good', working: 'accent', idle: '' };

function List({ panel }: Of<'list' | 'ask'>) {
  const title = panel.id === 'ask' ? t('page.ask') : labelOf(panel.title);
  return (
    <div class="panel dialog" role="dialog" aria-label={title} onKeyDown={moveInList}>
      <h2>{title}</h2>
      {panel.id === 'ask' && <code class="address">{panel.url}</code>}
      <div class="scroll completions">
        {panel.offers.map(({ action, title: own, at, status }, index) => {
          const [name] = splitAction(action);
          const label = own ?? labelOf(`ask.${name}`) ?? name;
          return (
            <Button
              key={action}
              id={own ? action : name}
              action={action}
              name={label}
              block={panel.block}
              kind="item"
              class="item"
              primary={index === 0}
            >
              <span class="clip">{label}</span>
              {at && (
                <kbd>{new Date(at).toLocaleString(scene().language, { dateStyle: 'short', timeStyle: 'short' })}</kbd>
              )}
              {status && (
                <span class={`chip ${STATUS_TONES[status]}`}>
                  {t(status === 'done' ? 'signal.done' : `status.${status}`)}
                </span>
              )}
            </Button>
          );
        })}
      </div>
    </div>
  );
}

function Prompt({ panel: { action, block, value, folder, offers, problem, commit } }: Of<'prompt'>) {
  const dialog = useRef<HTMLDivElement>(null);
  const field = () => dialog.current?.querySelector('input');
  const name = labelOf(action) ?? action;
  /** A folder is gone into here, as the scene doesn't write to a field that is being typed in. */
  const complete = (offer: MenuItem | undefined) => {
    const [input, text] = [field(), splitAction(offer?.action ?? '')[1]];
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
        {name} {folder && <span class="muted">{shortPath(folder)}</span>}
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
          {offers.map((offer) => (
            <Button
              key={offer.title}
              id={`complete:${offer.title}`}
              action={offer.action}
              name={offer.title}
              block={block}
              kind="item"
              class="item"
              before={() => complete(offer)}
            >
              <span class="clip">{offer.title}</span>
            </Button>
          ))}
        </div>
      )}
      <footer>
        <Cancel />
        <Button
          id="prompt.submit"
          action={action}
          argument={() => field()?.value ?? ''}
          name={t('prompt.submit')}
          block={block}
          class="button strong"
        >
          {t('prompt.submit')}
        </Button>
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
          <li key={path}>
            <code class="clip">{path}</code>
            {isPartial && <span class="chip warn">{t('commit.partial')}</span>}
          </li>
        ))}
      </ul>
    </>
  );
}

function Confirm({ panel: { action, losses } }: Of<'confirm'>) {
  const name = labelOf(action) ?? action;
  return (
    <div class="panel dialog" role="alertdialog" aria-label={name}>
      <h2>{name}?</h2>
      <ul class="losses scroll">
        {losses.map(({ kind, what, block, tab }) => (
          <li key={block}>
            <code class="clip">{what}</code>
            <span class="clip muted spacer">{tab}</span>
            <span class="chip warn">{t(`confirm.${kind}`)}</span>
          </li>
        ))}
      </ul>
      <footer>
        <Cancel primary />
        {losses.some(({ kind }) => kind === 'unsaved') && (
          <Button action="confirm.save" name={t('editor.save')}>
            {t('editor.save')}
          </Button>
        )}
        <Button action="confirm.yes" name={name} class="button strong danger">
          {name}
        </Button>
      </footer>
    </div>
  );
}

function Cancel({ primary }: { primary?: boolean }) {
  return (
    <Button id="confirm.no" action="panel.close" name={t('confirm.no')} primary={primary}>
      {t('confirm.no')}
    </Button>
  );
}
