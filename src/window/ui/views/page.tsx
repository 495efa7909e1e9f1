import { useRef } from 'preact/hooks';
import type { BlockOf } from '../../protocol/scene.ts';
import { Banner, Button, Empty, Field, Mount, TextButton } from '../controls.tsx';
import { act } from '../post.ts';
import { scene } from '../scene.ts';
import { t } from '../text.ts';
import { pageScreens } from './page-screen.ts';

export function Page({ id, url, loading, canGoBack, canGoForward, dialog, conditions, problem }: BlockOf<'page'>) {
  const { isPoppedOut } = scene();
  return (
    <>
      <div class={`hbox toolbar ${loading ? 'loading' : ''}`}>
        <Button action="page.back" icon="back" why={!canGoBack && t('page.nowhere')} />
        <Button action="page.forward" icon="forward" why={!canGoForward && t('page.nowhere')} />
        <Button action="page.reload" icon="reload" why={!url && t('page.empty')} />
        <Field
          id="page.address"
          action="page.go"
          value={url}
          placeholder="localhost:3000"
          onEnter={(text) => act(`page.go:${text}`, id)}
        />
        <Button action={isPoppedOut ? 'page.pop-in' : 'page.pop-out'} icon={isPoppedOut ? 'unzoom' : 'popOut'} />
      </div>
      {problem && <Banner text={problem} />}
      {conditions && (
        <Banner text={`${t('page.conditions')}: ${conditions}`}>
          <TextButton action="page.reset" />
        </Banner>
      )}
      {dialog && <PageDialog id={id} {...dialog} />}
      {url ? (
        <Mount view={pageScreens.of(id)} />
      ) : (
        <Empty icon="page" title={t('page.empty')} about={t('page.empty.about')} />
      )}
    </>
  );
}

/** The page's own alert, confirm or prompt, which its pictures don't show. */
function PageDialog({ id, type, message, defaultValue }: { id: number } & NonNullable<BlockOf<'page'>['dialog']>) {
  const answer = useRef(defaultValue ?? '');
  const accept = () => act(`page.accept:${answer.current}`, id);
  const onKeyDown = ({ key }: KeyboardEvent) => key === 'Escape' && act('page.dismiss', id);
  const onText = (text: string) => {
    answer.current = text;
  };
  return (
    <div class="page-dialog" role="alertdialog" aria-label={message} onKeyDown={onKeyDown}>
      <div class="panel dialog">
        <p class="scroll">{message}</p>
        {type === 'prompt' && (
          <Field
            id="page.answer"
            action="page.accept"
            value={answer.current}
            onText={onText}
            onEnter={accept}
            primary
          />
        )}
        <footer>
          {type !== 'alert' && <TextButton action="page.dismiss" name={t('confirm.no')} />}
          <TextButton action="page.accept" argument={() => answer.current} class="button strong" primary />
        </footer>
      </div>
    </div>
  );
}
