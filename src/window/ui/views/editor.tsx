import type { BlockOf } from '../../protocol/scene.ts';
import { Banner, Button, Chord, Empty, Mount, TextButton } from '../controls.tsx';
import { editors } from '../editor/editor-view.ts';
import { t } from '../text.ts';

export function EditorHeader({ path, dirty }: BlockOf<'editor'>) {
  if (!path) return null;
  return (
    <>
      {dirty && <span class="chip warn">{t('confirm.unsaved')}</span>}
      <Button action="editor.save" icon="save" why={!dirty && t('editor.clean')} />
    </>
  );
}

export function Editor({ id, path, changedOnDisk, problem }: BlockOf<'editor'>) {
  if (!path || problem) {
    return (
      <Empty icon="editor" title={t('editor.empty')} about={problem}>
        <Button action="file.open" primary>
          {t('file.open')}… <Chord action="file.open" />
        </Button>
      </Empty>
    );
  }
  return (
    <>
      {changedOnDisk && (
        <Banner text={t('editor.conflict')}>
          <TextButton action="editor.overwrite" />
          <TextButton action="editor.reload" />
        </Banner>
      )}
      <Mount view={editors.of(id)} />
    </>
  );
}
