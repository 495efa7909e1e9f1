import { useMemo, useRef } from 'preact/hooks';
import type { ApprovalCard, Scene } from '../protocol/scene.ts';
import { Button, Chord, Field, TextButton } from './controls.tsx';
import { Icon } from './icons.tsx';
import { act } from './post.ts';
import { shortPath, t } from './text.ts';

/** Characters that draw nothing, pass for a space, or reorder their neighbours. */
const UNSEEN = /((?:(?![ \t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/u;

/** The requests that wait for the person. They have room of their own, which no block or panel can cover. */
export function Approvals({ cards, more, colors }: Scene['approvals']) {
  if (cards.length === 0) return null;
  const style = Object.fromEntries(Object.entries(colors).map(([name, color]) => [`--${name}`, color]));
  return (
    <section class="approvals" style={style} aria-label={t('approval.all')} aria-live="polite">
      {cards.map((card, index) => (
        <Card key={card.id} {...card} isFirst={index === 0} />
      ))}
      {more > 0 && <p class="hint">{`${t('approval.more')}: ${more}`}</p>}
    </section>
  );
}

/** The buttons come last, so a long command has to be scrolled through to reach them. */
function Card(card: ApprovalCard & { isFirst: boolean }) {
  const { id, command, cwd, cost, isIrreversible, agent, block, goal, isFirst } = card;
  const footer = useRef<HTMLElement>(null);
  const words = () => footer.current?.querySelector('input')?.value ?? '';
  const lines = useMemo(
    () => command.split('\n').map((line, index) => <li key={index}>{visible(line)}</li>),
    [command],
  );
  const refuse = `approval.refuse:${id}`;
  return (
    <article class={`approval ${isIrreversible ? 'bad' : 'warn'}`} data-approval={id}>
      <header class="hbox">
        <Icon name="warning" />
        <h2>{`${agent ?? t('approval.agent')} ${t('approval.asks')}`}</h2>
        {isIrreversible && <span class="chip">{t('approval.irreversible')}</span>}
        {block !== null && (
          <TextButton
            id={`approval.block:${id}`}
            action={`agents.go:${block}`}
            name={`${t('approval.block')} ${block}`}
            kind="link"
            class="chip accent"
          />
        )}
        {goal && <span class="chip accent">{`${t('approval.goal')} ${goal.id}`}</span>}
        <span class="clip muted spacer">{goal?.objective && <q>{visible(goal.objective)}</q>}</span>
        {lines.length > 1 && <span class="chip">{`${t('approval.lines')}: ${lines.length}`}</span>}
        <span class="hint">{id}</span>
        {isFirst && <Chord action="approval.focus" />}
      </header>
      <ol class="verbatim command">{lines}</ol>
      <dl>
        <dt>{t('approval.folder')}</dt>
        <dd>
          <code class="verbatim">{visible(shortPath(cwd))}</code>
        </dd>
        <dt>{t('approval.cost')}</dt>
        <dd>
          {cost.map((part, index) =>
            index % 2 === 0 ? (
              visible(part)
            ) : (
              <code key={index} class="verbatim quoted">
                {visible(part)}
              </code>
            ),
          )}
        </dd>
      </dl>
      <footer ref={footer}>
        <Field
          id={`approval.words:${id}`}
          name={t('approval.words')}
          placeholder={t('approval.words')}
          action={refuse}
          value=""
          onText={() => {}}
          onEnter={(text) => text.trim() && act(`${refuse}:${text}`)}
        />
        <Button action={refuse} argument={words} name={t('approval.refuse')} icon="close" class="button danger">
          {t('approval.refuse')}
        </Button>
        <span class="hbox yes">
          <Button action={`approval.approve:${id}`} name={t('approval.approve')} icon="accept" class="button strong">
            {t('approval.approve')}
          </Button>
          {goal && <TextButton action={`approval.approve-goal:${id}`} name={t('approval.approve-goal')} />}
          <TextButton action={`approval.approve-project:${id}`} name={t('approval.approve-project')} />
        </span>
      </footer>
    </article>
  );
}

/** An agent's text, with each character that can't be seen as a marked code. */
function visible(text: string) {
  const codeOf = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
  return text
    .split(UNSEEN)
    .map((part, index) => (index % 2 === 0 ? part : <mark key={index}>{[...part].map(codeOf).join(' ')}</mark>));
}
