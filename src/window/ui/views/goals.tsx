import type { BlockOf, GoalScene } from '../../protocol/scene.ts';
import { Disclosure, Empty, TextButton } from '../controls.tsx';
import { Icon, isIcon } from '../icons.tsx';
import { labelOf, t } from '../text.ts';

const TONES: Record<string, string> = {
  verified: 'good',
  completed: 'good',
  observed: 'accent',
  active: 'accent',
  claimed: 'warn',
  blocked: 'warn',
  refuted: 'bad',
  failed: 'bad',
};

export function Goals({ goals }: BlockOf<'goals'>) {
  if (goals.length === 0) return <Empty icon="goals" title={t('goals.empty')} about={t('goals.empty.about')} />;
  return (
    <div class="scroll cards">
      {goals.map((goal, index) => (
        <GoalCard key={goal.id} {...goal} primary={index === 0} />
      ))}
    </div>
  );
}

function GoalCard({ id, objective, status, proof, details, primary, ...goal }: GoalScene & { primary: boolean }) {
  const isActive = status === 'active';
  const steps = `${t('goals.steps')} ${goal.stepsUsed}/${goal.maxSteps}`;
  const facts = [id, steps, isActive ? `${goal.minutesLeft} ${t('goals.left')}` : goal.reason];
  return (
    <article class="card goal">
      <header>
        <Disclosure action={`goal.toggle:${id}`} name={objective} isOpen={details} class="goal-title" primary={primary}>
          <span>{objective}</span>
        </Disclosure>
        {isActive && <TextButton action={`goal.stop:${id}`} name={t('goal.stop')} class="button danger" icon="stop" />}
      </header>
      <p class="hbox hint goal-facts">
        <span class={`chip ${TONES[status] ?? ''}`}>
          {goal.checking ? t('goals.checking') : labelOf(`goals.${status}`)}
        </span>
        <span class={`chip ${TONES[proof] ?? ''}`}>{labelOf(`proof.${proof}`)}</span>
        <span>{facts.filter(Boolean).join('  ·  ')}</span>
      </p>
      {details && <GoalDetails {...details} />}
      {details && isActive && goal.nextAction && (
        <p class="next">
          <span class="muted">{t('goals.next')}:</span> {goal.nextAction}
        </p>
      )}
    </article>
  );
}

const withCodeSpans = (text: string) =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={String(index)}>{part}</code> : part));

function GoalDetails({ criteria, steps }: NonNullable<GoalScene['details']>) {
  return (
    <>
      <h3>{t('goals.criteria')}</h3>
      <ul class="criteria">
        {criteria.map(({ text, proof, detail }) => (
          <li key={text} class={TONES[proof]}>
            {isIcon(proof) && <Icon name={proof} />}
            <span>{text}</span>
            <span class="proof">{labelOf(`proof.${proof}`)}</span>
            <p class="hint">{withCodeSpans(detail)}</p>
          </li>
        ))}
      </ul>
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
