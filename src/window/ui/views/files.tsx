import type { BlockOf, FileRow } from '../../protocol/scene.ts';
import { Banner, Button, Disclosure, Empty, moveInList } from '../controls.tsx';
import { t } from '../text.ts';

export function FilesHeader({ folder }: BlockOf<'files'>) {
  const why = folder === '/' && t('files.top');
  return <Button id="files.up" action="files.go:.." name={t('files.up')} icon="parent" why={why} />;
}

export function Files({ rows, problem }: BlockOf<'files'>) {
  if (rows.length === 0 && !problem) return <Empty icon="files" title={t('files.empty')} />;
  return (
    <>
      {problem && <Banner text={problem} />}
      <div class="scroll list" role="toolbar" aria-orientation="vertical" onKeyDown={moveInList}>
        {rows.map((row, index) => (
          <Row key={row.path} {...row} primary={index === 0} />
        ))}
      </div>
    </>
  );
}

function Row({ path, name, depth, kind, primary }: FileRow & { primary: boolean }) {
  if (kind === 'more') return <p class="row muted" style={{ '--depth': depth + 1 }}>{`${name} ${t('files.more')}`}</p>;
  const look = { class: `row ${name.startsWith('.') ? 'muted' : ''}`, style: { '--depth': depth } };
  const row = { id: `file:${path}`, name, primary, children: <span class="clip">{name}</span>, ...look };
  if (kind === 'file') return <Button {...row} action={`file.open:./${path}`} kind="row" icon="file" />;
  return <Disclosure {...row} action={`files.toggle:${path}`} isOpen={kind === 'open'} />;
}
