import type { BlockScene } from '../protocol/scene.ts';
import { Button, Field } from './controls.tsx';
import { act } from './post.ts';
import { t } from './text.ts';

/** The count comes from the library that searches, and not with a scene. `index` is below 0 when it isn't known. */
export function showMatches(block: number, index: number, count: number | undefined): void {
  const output = document.querySelector(`[data-block="${block}"] .find output`);
  output?.replaceChildren(
    count === undefined ? '' : count === 0 ? t('find.none') : index < 0 ? String(count) : `${index + 1}/${count}`,
  );
}

export function FindBar({ id, view, text }: BlockScene & { text: string }) {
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
