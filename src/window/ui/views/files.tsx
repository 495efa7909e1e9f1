import { Banner, Button, Empty, moveInList } from '../controls.tsx';
import { Icon } from '../icons.tsx';
import { t } from '../words.ts';
import type { ViewProps } from './props.ts';

export function FilesFacts({ block: { id, folder } }: ViewProps<'files'>) {
  return (
    <Button
      id="files.up"
      action="files.go:.."
      name={t('files.up')}
      block={id}
      icon="parent"
      why={folder === '/' && t('files.top')}
    />
  );
}

export function Files({ block: { id, rows, problem } }: ViewProps<'files'>) {
  if (rows.length === 0 && !problem) return <Empty icon="files" title={t('files.empty')} />;
  return (
    <>
      {problem && <Banner text={problem} />}
      <div class="scroll list" role="toolbar" aria-orientation="vertical" onKeyDown={moveInList}>
        {rows.map(({ path, name, depth, kind }, index) =>
          kind === 'more' ? (
            <p key={path} class="row muted" style={{ '--depth': depth + 1 }}>
              {name} {t('files.more')}
            </p>
          ) : (
            <Button
              key={path}
              id={`file:${path}`}
              action={kind === 'file' ? `file.open:./${path}` : `files.toggle:${path}`}
              name={name}
              block={id}
              kind="row"
              state={kind === 'file' ? undefined : kind}
              class={`row ${name.startsWith('.') ? 'muted' : ''}`}
              style={{ '--depth': depth }}
              primary={index === 0}
            >
              <Icon name={kind === 'file' ? 'file' : kind === 'open' ? 'down' : 'right'} />
              <span class="clip">{name}</span>
            </Button>
          ),
        )}
      </div>
    </>
  );
}
