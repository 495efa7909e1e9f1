import type { ReviewCommit, ReviewFile } from '../../protocol/scene.ts';
import { Button, Empty } from '../controls.tsx';
import { Icon } from '../icons.tsx';
import { labelOf, t } from '../words.ts';
import type { ViewProps } from './props.ts';

const TONES = { added: 'good', deleted: 'bad', modified: '' };
const LINE_KINDS: Record<string, string> = { '+': 'good', '-': 'bad', '\\': 'muted' };

export function ReviewFacts({ block: { branch, ahead } }: ViewProps<'review'>) {
  return (
    branch && (
      <span class="fact branch">
        <Icon name="branch" />
        <span>{ahead > 0 ? `${branch} +${ahead}` : branch}</span>
      </span>
    )
  );
}

export function Review({ block }: ViewProps<'review'>) {
  const { id, files, reverted, commits, more, dirty, ahead, isCopy, isLoading, problem } = block;
  if (problem) return <Empty icon="warning" title={t('view.review')} about={problem} />;
  const uncommitted = dirty && t('review.uncommitted');
  return (
    <>
      {files.length + reverted.length + commits.length === 0 && !isLoading ? (
        <Empty icon="review" title={t('review.empty')} about={t('review.empty.about')} />
      ) : (
        <div class="scroll cards">
          {files.map((file, index) => (
            <File key={file.path} file={file} block={id} primary={index === 0} />
          ))}
          {reverted.map((path) => (
            <p key={path} class="card changed entry">
              <bdi class="clip">{path}</bdi>
              <span class="chip">{t('review.reverted')}</span>
            </p>
          ))}
          {more > 0 && (
            <p class="changed entry">
              <span class="muted">{`${more} ${t('files.more')}`}</span>
              <Button action="review.more" block={id}>
                {t('review.more')}
              </Button>
            </p>
          )}
          {commits.length > 0 && <Commits commits={commits} />}
        </div>
      )}
      <footer class="review-bar">
        <Button action="review.tell" block={id} icon="claimed" />
        <Button action="snapshots.list" block={id} icon="history" />
        <span class="spacer" />
        <Button action="review.pr" block={id} why={uncommitted}>
          {t('review.pr')}
        </Button>
        {isCopy && (
          <Button
            action="review.merge"
            block={id}
            why={uncommitted || (ahead === 0 && t('editor.clean'))}
            class={dirty ? 'button' : 'button strong'}
          >
            {t('review.merge')}
          </Button>
        )}
        <Button
          action="review.commit"
          block={id}
          why={!dirty && t('editor.clean')}
          class={dirty ? 'button strong' : 'button'}
        >
          {t('review.commit')}…
        </Button>
      </footer>
    </>
  );
}

function Commits({ commits }: { commits: ReviewCommit[] }) {
  return (
    <article class="card changed commits">
      <h3 class="entry muted">{t('review.commits')}</h3>
      {commits.map(({ hash, subject, isInProject, paths, more }) => (
        <section key={hash}>
          <p class="entry">
            <code class="muted">{hash}</code>
            <bdi class="clip">{subject}</bdi>
            {isInProject && <span class="chip">{t('review.in-project')}</span>}
          </p>
          {paths.length > 0 && (
            <p class="also muted">
              {t('review.also')}: <bdi>{[...paths, ...(more > 0 ? [`+${more}`] : [])].join(', ')}</bdi>
            </p>
          )}
        </section>
      ))}
    </article>
  );
}

/** Each button carries the fingerprint of what it was drawn with, so it can't act on a change that nobody saw. */
function Decisions({
  change,
  file,
  part: { accepted, committed },
  block,
}: {
  change: string;
  file: ReviewFile;
  /** The file itself, or one of its hunks. */
  part: Pick<ReviewFile, 'accepted' | 'committed'>;
  block: number;
}) {
  const button = (verb: 'review.accept' | 'review.unaccept' | 'review.put-back' | 'review.comment') => ({
    id: `${verb}:${change}`,
    action: `${verb}:${change}@${file.fingerprint}`,
    name: `${t(verb)}: ${change}`,
    block,
  });
  return (
    <>
      <Button {...button('review.comment')} icon="claimed" />
      <Button {...button('review.put-back')} icon="undo" />
      {committed ? (
        <span class="chip">{t('review.committed')}</span>
      ) : accepted ? (
        <Button {...button('review.unaccept')} class="chip good port">
          {t('review.accepted')}
        </Button>
      ) : (
        <Button {...button('review.accept')} icon="accept" />
      )}
    </>
  );
}

function File({ file, block, primary }: { file: ReviewFile; block: number; primary: boolean }) {
  const { path, status, modes, isOutdated, added, removed, hunks } = file;
  return (
    <article class="card changed">
      <header>
        <Button
          action={`review.toggle:${path}`}
          name={path}
          block={block}
          kind="row"
          state={hunks ? 'open' : 'closed'}
          class="row"
          icon={hunks ? 'down' : 'right'}
          primary={primary}
        >
          <span class="clip folder">
            <bdi>{path}</bdi>
          </span>
          {status !== 'modified' && <span class={`chip ${TONES[status]}`}>{t(`review.${status}`)}</span>}
          {modes.length > 0 && (
            <span class="chip accent">{modes.map((mode) => labelOf(`mode.${mode}`) ?? mode).join(' → ')}</span>
          )}
          {isOutdated && <span class="chip warn">{t('review.outdated')}</span>}
          {added > 0 && <span class="proof good">+{added}</span>}
          {removed > 0 && <span class="proof bad">−{removed}</span>}
        </Button>
        <Decisions change={path} file={file} part={file} block={block} />
      </header>
      {hunks?.length === 0 && <p class="hunk-head muted">{t('review.no-lines')}</p>}
      {hunks?.map((hunk, at) => (
        <section key={String(at)} class={hunk.accepted ? 'accepted' : ''}>
          {hunks.length > 1 && (
            <div class="hunk-head">
              <span class="muted spacer">#{at + 1}</span>
              <Decisions change={`${path}#${at + 1}`} file={file} part={hunk} block={block} />
            </div>
          )}
          <Lines {...hunk} />
        </section>
      ))}
    </article>
  );
}

function Lines({ lines, oldLine, newLine }: NonNullable<ReviewFile['hunks']>[number]) {
  let [before, after] = [oldLine, newLine];
  return (
    <div class="lines">
      {lines.map((line, index) => {
        const mark = line.charAt(0);
        const numbers = { old: ' -'.includes(mark) ? before++ : '', new: ' +'.includes(mark) ? after++ : '' };
        return (
          <p key={String(index)} class={LINE_KINDS[mark]} data-line={numbers.new || numbers.old} data-mark={mark}>
            {line.slice(1)}
          </p>
        );
      })}
    </div>
  );
}
