import { Banner, Button, Chord, Empty, Mount } from '../controls.tsx';
import { editors } from '../editor/editor-view.ts';
import { t } from '../words.ts';
import type { ViewProps } from './props.ts';

export function EditorFacts({ block: { id, path, dirty } }: ViewProps<'editor'>) {
  if (!path) return null;
  return (
    <>
      {dirty && <span class="chip warn">{t('confirm.unsaved')}</span>}
      <Button action="editor.save" block={id} icon="save" why={!dirty && t('editor.clean')} />
    </>
  );
}

export function Editor({ block: { id, path, changedOnDisk, problem } }: ViewProps<'editor'>) {
  if (!path || problem) {
    return (
      <Empty icon="editor" title={t('editor.empty')} about={problem ?? undefined}>
        <Button action="file.open" block={id} primary>
          {t('file.open')}… <Chord action="file.open" />
        </Button>
      </Empty>
    );
  }
  return (
    <>
      {changedOnDisk && (
        <Banner text={t('editor.conflict')}>
          <Button action="editor.overwrite" block={id}>
            {t('editor.overwrite')}
          </Button>
          <Button action="editor.reload" block={id}>
            {t('editor.reload')}
          </Button>
        </Banner>
      )}
      <Mount view={editors.of(id)} />
    </>
  );
}
