import type { BlockOf, ReviewCommit, ReviewFile } from '../../protocol/scene.ts';
import { Branch, Button, Disclosure, Empty, TextButton } from '../controls.tsx';
import { labelOf, t } from '../text.ts';

const TONES = { added: 'good', deleted: 'bad', modified: '' };
export const LINE_KINDS: Record<string, string> = { '+': 'good', '-': 'bad', '\\': 'muted' };

export function ReviewHeader({ branch, ahead }: BlockOf<'review'>) {
  return branch && <Branch icon="branch" name={ahead > 0 ? `${branch} +${ahead}` : branch} />;
}

export function Review(block: BlockOf<'review'>) {
  const { files, reverted, commits, more, dirty, ahead, isCopy, isLoading, problem } = block;
  if (problem) return <Empty icon="warning" title={t('view.review')} about={problem} />;
  const uncommitted = dirty && t('review.uncommitted');
  const whyNoMerge = uncommitted || (ahead === 0 && t('editor.clean'));
  const strongIf = (isNextStep: boolean) => (isNextStep ? 'button strong' : 'button');
  return (
    <>
      {files.length + reverted.length + commits.length === 0 && !isLoading ? (
        <Empty icon="review" title={t('editor.clean')} about={t('review.empty.about')} />
      ) : (
        <div class="scroll cards">
          {files.map((file, index) => (
            <File key={file.path} file={file} primary={index === 0} />
          ))}
          {reverted.map((path) => (
            <p key={path} class="card changed hbox entry">
              <bdi class="clip">{path}</bdi>
              <span class="chip">{t('review.reverted')}</span>
            </p>
          ))}
          {more > 0 && (
            <p class="changed hbox entry">
              <span class="muted">{`${more} ${t('files.more')}`}</span>
              <TextButton action="review.more" />
            </p>
          )}
          {commits.length > 0 && <Commits commits={commits} />}
        </div>
      )}
      <footer class="hbox review-bar">
        <Button action="review.tell" icon="claimed" />
        <Button action="snapshots.list" icon="history" />
        <span class="spacer" />
        <TextButton action="review.pr" why={uncommitted} />
        {isCopy && <TextButton action="review.merge" why={whyNoMerge} class={strongIf(!dirty)} />}
        <Button action="review.commit" why={!dirty && t('editor.clean')} class={strongIf(dirty)}>
          {t('review.commit')}…
        </Button>
      </footer>
    </>
  );
}

function Commits({ commits }: { commits: ReviewCommit[] }) {
  return (
    <article class="card changed commits">
      <h3 class="hbox entry muted">{t('review.commits')}</h3>
      {commits.map(({ hash, subject, isInProject, paths, more }) => (
        <section key={hash}>
          <p class="hbox entry">
            <code class="muted">{hash}</code>
            <bdi class="clip">{subject}</bdi>
            {isInProject && <span class="chip">{t('review.in-project')}</span>}
          </p>
          {paths.length > 0 && (
            <p class="also hint">
              {t('review.also')}: <bdi>{[...paths, ...(more > 0 ? [`+${more}`] : [])].join(', ')}</bdi>
            </p>
          )}
        </section>
      ))}
    </article>
  );
}

type Hunk = NonNullable<ReviewFile['hunks']>[number];

/** Each button carries the fingerprint of what it was drawn with, so it can't act on a change that nobody saw. */
function Decisions({ change, file, hunk }: { change: string; file: ReviewFile; hunk?: Hunk }) {
  const { accepted, committed } = hunk ?? file;
  const button = (verb: 'review.accept' | 'review.unaccept' | 'review.put-back' | 'review.comment') => ({
    id: `${verb}:${change}`,
    action: `${verb}:${change}@${file.fingerprint}`,
    name: `${t(verb)}: ${change}`,
  });
  return (
    <>
      <Button {...button('review.comment')} icon="claimed" />
      <Button {...button('review.put-back')} icon="undo" />
      {committed ? (
        <span class="chip">{t('review.committed')}</span>
      ) : accepted ? (
        <Button {...button('review.unaccept')} class="chip good">
          {t('review.accepted')}
        </Button>
      ) : (
        <Button {...button('review.accept')} icon="accept" />
      )}
    </>
  );
}

function File({ file, primary }: { file: ReviewFile; primary: boolean }) {
  const { path, status, modes, isOutdated, added, removed, hunks } = file;
  return (
    <article class="card changed">
      <header class="hbox">
        <Disclosure action={`review.toggle:${path}`} name={path} isOpen={hunks} primary={primary}>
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
        </Disclosure>
        <Decisions change={path} file={file} />
      </header>
      {hunks?.length === 0 && <p class="hbox hunk-head muted">{t('review.no-lines')}</p>}
      {hunks?.map((hunk, at) => (
        <section key={String(at)} class={hunk.accepted ? 'accepted' : ''}>
          {hunks.length > 1 && (
            <div class="hbox hunk-head">
              <span class="muted spacer">#{at + 1}</span>
              <Decisions change={`${path}#${at + 1}`} file={file} hunk={hunk} />
            </div>
          )}
          <Lines {...hunk} />
        </section>
      ))}
    </article>
  );
}

function Lines({ lines, oldLine, newLine }: Hunk) {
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
