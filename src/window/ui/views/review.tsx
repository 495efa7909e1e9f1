import type { ReviewFile } from '../../../workspace/shared/scene.ts';
import { Button, Empty } from '../controls.tsx';
import { Icon } from '../icons.tsx';
import { t } from '../words.ts';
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
  const { id, files, more, dirty, ahead, isCopy, isLoading, problem } = block;
  if (problem) return <Empty icon="warning" title={t('view.review')} about={problem} />;
  const uncommitted = dirty && t('review.uncommitted');
  return (
    <>
      {files.length === 0 && !isLoading ? (
        <Empty icon="review" title={t('review.empty')} about={t('review.empty.about')} />
      ) : (
        <div class="scroll cards">
          {files.map((file, index) => (
            <File key={file.path} file={file} block={id} primary={index === 0} />
          ))}
          {more > 0 && <p class="muted">{`${more} ${t('files.more')}`}</p>}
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

/** Each button carries the fingerprint of what it was drawn with, so it can't act on a change that nobody saw. */
function Decisions({
  change,
  file,
  accepted,
  block,
}: {
  change: string;
  file: ReviewFile;
  accepted: boolean;
  block: number;
}) {
  const button = (verb: 'review.accept' | 'review.put-back' | 'review.comment') => ({
    id: `${verb}:${change}`,
    action: `${verb}:${change}@${file.fingerprint}`,
    name: `${t(verb)}: ${change}`,
    block,
  });
  return (
    <>
      <Button {...button('review.comment')} icon="claimed" />
      <Button {...button('review.put-back')} icon="undo" />
      {accepted ? (
        <span class="chip good">{t('review.accepted')}</span>
      ) : (
        <Button {...button('review.accept')} icon="accept" />
      )}
    </>
  );
}

function File({ file, block, primary }: { file: ReviewFile; block: number; primary: boolean }) {
  const { path, status, added, removed, hunks } = file;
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
          {added > 0 && <span class="proof good">+{added}</span>}
          {removed > 0 && <span class="proof bad">−{removed}</span>}
        </Button>
        <Decisions change={path} file={file} accepted={file.accepted} block={block} />
      </header>
      {hunks?.length === 0 && <p class="hunk-head muted">{t('review.no-lines')}</p>}
      {hunks?.map((hunk, at) => (
        <section key={String(at)} class={hunk.accepted ? 'accepted' : ''}>
          {hunks.length > 1 && (
            <div class="hunk-head">
              <span class="muted spacer">#{at + 1}</span>
              <Decisions change={`${path}#${at + 1}`} file={file} accepted={hunk.accepted} block={block} />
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
