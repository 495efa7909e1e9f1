import type { AlteredScene, CriterionScene, GoalDetails } from '../../protocol/goal-details.ts';
import { Icon, isIcon } from '../icons.tsx';
import { scene } from '../scene.ts';
import { labelOf, t } from '../text.ts';
import { LINE_KINDS } from './review.tsx';

export const TONES: Record<string, string> = {
  verified: 'good',
  completed: 'good',
  passed: 'good',
  altered: 'warn',
  observed: 'accent',
  active: 'accent',
  claimed: 'warn',
  blocked: 'warn',
  refuted: 'bad',
  failed: 'bad',
};

const withCodeSpans = (text: string) =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={String(index)}>{part}</code> : part));

export function Details({ source, remarks, altered, criteria, diffstat, steps }: GoalDetails) {
  const { project, branch, commit, isUncommitted, at } = source;
  const date = new Date(at).toLocaleString(scene().language, { dateStyle: 'medium', timeStyle: 'short' });
  const place = [project, branch, isUncommitted ? `${commit} ${t('goals.uncommitted')}` : commit, date];
  return (
    <>
      <p class="hint goal-facts">{place.filter(Boolean).join('  ·  ')}</p>
      {remarks.map(({ kind, subject }) => (
        <p key={kind} class="goal-remark">
          <Icon name="warning" />
          <span>{[labelOf(`remark.${kind}`), subject].filter(Boolean).join(': ')}</span>
        </p>
      ))}
      {altered.length > 0 && <h3>{t('goals.altered')}</h3>}
      {altered.map((each, index) => (
        <Altered key={String(index)} {...each} />
      ))}
      <h3>{t('goals.criteria')}</h3>
      <ul class="criteria">
        {criteria.map((criterion, index) => (
          <Criterion key={String(index)} {...criterion} />
        ))}
      </ul>
      {diffstat && <Diffstat {...diffstat} />}
      {steps.length > 0 && <h3>{t('goals.steps')}</h3>}
      <ol class="steps">
        {steps.map(({ step, input, exitCode }) => (
          <li key={step}>
            <span class="hint">{step}</span>
            <code class="clip" title={input}>
              {input}
            </code>
            {exitCode !== null && (
              <span class={`proof ${exitCode === 0 ? 'good' : 'bad'}`}>{`${t('run.exit')} ${exitCode}`}</span>
            )}
          </li>
        ))}
      </ol>
    </>
  );
}

function Altered({ path, whys, reasons, diff }: AlteredScene) {
  return (
    <section class="card altered">
      <div>
        {path !== undefined && <code>{path}</code>}
        <p class="hint">{withCodeSpans(whys.join('; '))}</p>
        <p>{reasons.length > 0 ? `${t('goals.reason')}: ${reasons.join(' ')}` : t('goals.no-reason')}</p>
        {diff?.omitted && <p class="hint">{labelOf(`omitted.${diff.omitted}`)}</p>}
      </div>
      {diff?.hunks && (
        <div class="lines">
          {diff.hunks.split('\n').map((line, index) => (
            <p key={String(index)} class={line.startsWith('@') ? 'muted' : LINE_KINDS[line.charAt(0)]}>
              {line}
            </p>
          ))}
        </div>
      )}
    </section>
  );
}

function Criterion({ text, proof, detail, outcomes, without, amendments }: CriterionScene) {
  const runs = outcomes?.map((outcome) => labelOf(`outcome.${outcome}`)).join(' → ');
  return (
    <li class={TONES[proof]}>
      {isIcon(proof) && <Icon name={proof} />}
      <span>{text}</span>
      <span class="proof">{labelOf(`proof.${proof}`)}</span>
      {runs && <p>{[runs, without && t(`goals.without.${without}`)].filter(Boolean).join('  ·  ')}</p>}
      <p class="hint">{withCodeSpans(detail)}</p>
      {amendments.map(({ reason, replaced }, index) => (
        <p key={String(index)} class="hint earlier">
          {replaced && `${t('goals.earlier')}: ${replaced.text} `}
          {replaced?.check && <code>{replaced.check}</code>}
          {`${replaced ? '\n' : ''}${t('goals.reason')}: ${reason}`}
        </p>
      ))}
    </li>
  );
}

function Diffstat({ files, added, removed, stats }: NonNullable<GoalDetails['diffstat']>) {
  return (
    <>
      <h3>{`${t('goals.files')}: ${files} · +${added} −${removed}`}</h3>
      <ul class="steps">
        {stats.map((stat) => (
          <li key={stat.path}>
            <code class="clip" title={stat.path}>
              {stat.path}
            </code>
            {stat.added !== undefined && <span class="proof good">+{stat.added}</span>}
            {stat.removed !== undefined && <span class="proof bad">−{stat.removed}</span>}
          </li>
        ))}
      </ul>
    </>
  );
}
