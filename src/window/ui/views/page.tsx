import { useRef } from 'preact/hooks';
import { Banner, Button, Empty, Field, Mount } from '../controls.tsx';
import { act } from '../post.ts';
import { scene } from '../scene.ts';
import { t } from '../words.ts';
import { pageScreens } from './page-screen.ts';
import type { ViewProps } from './props.ts';

export function Page({ block }: ViewProps<'page'>) {
  const { id, url, loading, canGoBack, canGoForward, problem } = block;
  return (
    <>
      <div class={`toolbar ${loading ? 'loading' : ''}`}>
        <Button action="page.back" block={id} icon="back" why={!canGoBack && t('page.nowhere')} />
        <Button action="page.forward" block={id} icon="forward" why={!canGoForward && t('page.nowhere')} />
        <Button action="page.reload" block={id} icon="reload" why={!url && t('page.empty')} />
        <Field
          id="page.address"
          name={t('page.address')}
          action="page.go"
          value={url}
          placeholder="localhost:3000"
          onEnter={(text) => act(`page.go:${text}`, id)}
        />
        {scene().isPoppedOut ? (
          <Button action="page.pop-in" block={id} icon="unzoom" />
        ) : (
          <Button action="page.pop-out" block={id} icon="popOut" />
        )}
      </div>
      {problem && <Banner text={problem} />}
      {block.dialog && <PageDialog block={block} />}
      {url ? (
        <Mount view={pageScreens.of(id)} />
      ) : (
        <Empty icon="page" title={t('page.empty')} about={t('page.empty.about')} />
      )}
    </>
  );
}

/** The page's own alert, confirm or prompt, which its pictures don't show. */
function PageDialog({ block: { id, dialog } }: ViewProps<'page'>) {
  const answer = useRef(dialog?.defaultValue ?? '');
  const accept = () => act(`page.accept:${answer.current}`, id);
  const onText = (text: string) => {
    answer.current = text;
  };
  return (
    <div
      class="page-dialog"
      role="alertdialog"
      aria-label={dialog?.message}
      onKeyDown={({ key }) => key === 'Escape' && act('page.dismiss', id)}
    >
      <div class="panel dialog">
        <p class="scroll">{dialog?.message}</p>
        {dialog?.type === 'prompt' && (
          <Field
            id="page.answer"
            name={t('page.answer')}
            action="page.accept"
            value={answer.current}
            onText={onText}
            onEnter={accept}
            primary
          />
        )}
        <footer>
          {dialog?.type !== 'alert' && (
            <Button action="page.dismiss" name={t('confirm.no')} block={id}>
              {t('confirm.no')}
            </Button>
          )}
          <Button action="page.accept" argument={() => answer.current} block={id} class="button strong" primary>
            {t('page.accept')}
          </Button>
        </footer>
      </div>
    </div>
  );
}
