import type { GoalScene } from '../../protocol/scene.ts';
import { Button, Empty } from '../controls.tsx';
import { Icon, isIcon } from '../icons.tsx';
import { labelOf, t } from '../words.ts';
import type { ViewProps } from './props.ts';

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

export function Goals({ block: { id, goals } }: ViewProps<'goals'>) {
  if (goals.length === 0) return <Empty icon="goals" title={t('goals.empty')} about={t('goals.empty.about')} />;
  return (
    <div class="scroll cards">
      {goals.map((goal, index) => (
        <GoalCard key={goal.id} goal={goal} block={id} primary={index === 0} />
      ))}
    </div>
  );
}

function GoalCard({ goal, block, primary }: { goal: GoalScene; block: number; primary: boolean }) {
  const { id, objective, status, reason, proof, details } = goal;
  const isActive = status === 'active';
  return (
    <article class="card goal">
      <header>
        <Button
          action={`goal.toggle:${id}`}
          name={objective}
          block={block}
          kind="row"
          state={details ? 'open' : 'closed'}
          class="goal-title"
          icon={details ? 'down' : 'right'}
          primary={primary}
        >
          <span>{objective}</span>
        </Button>
        {isActive && (
          <Button action={`goal.stop:${id}`} name={t('goal.stop')} block={block} class="button danger" icon="stop">
            {t('goal.stop')}
          </Button>
        )}
      </header>
      <p class="goal-facts">
        <span class={`chip ${TONES[status] ?? ''}`}>
          {goal.checking ? t('goals.checking') : labelOf(`goals.${status}`)}
        </span>
        <span class={`chip ${TONES[proof] ?? ''}`}>{labelOf(`proof.${proof}`)}</span>
        <span>
          {[
            id,
            `${t('goals.steps')} ${goal.stepsUsed}/${goal.maxSteps}`,
            isActive ? `${goal.minutesLeft} ${t('goals.left')}` : reason,
          ]
            .filter(Boolean)
            .join('  ·  ')}
        </span>
      </p>
      {details && <GoalDetails {...details} nextAction={isActive ? goal.nextAction : null} />}
    </article>
  );
}

function GoalDetails({
  criteria,
  steps,
  nextAction,
}: NonNullable<GoalScene['details']> & Pick<GoalScene, 'nextAction'>) {
  return (
    <>
      <h3>{t('goals.criteria')}</h3>
      <ul class="criteria">
        {criteria.map(({ text, proof, detail }) => (
          <li key={text} class={TONES[proof]}>
            {isIcon(proof) && <Icon name={proof} />}
            <span class="criterion">{text}</span>
            <span class="proof">{labelOf(`proof.${proof}`)}</span>
            <p>
              {detail
                .split(/`([^`\n]+)`/)
                .map((part, index) => (index % 2 ? <code key={String(index)}>{part}</code> : part))}
            </p>
          </li>
        ))}
      </ul>
      {steps.length > 0 && <h3>{t('goals.steps')}</h3>}
      <ol class="steps">
        {steps.map(({ step, input, exitCode }) => (
          <li key={step}>
            <span class="muted">{step}</span>
            <code class="clip" title={input}>
              {input}
            </code>
            {exitCode !== null && (
              <span class={`code ${exitCode === 0 ? 'good' : 'bad'}`}>{`${t('run.exit')} ${exitCode}`}</span>
            )}
          </li>
        ))}
      </ol>
      {nextAction && (
        <p class="next">
          <span class="muted">{t('goals.next')}:</span> {nextAction}
        </p>
      )}
    </>
  );
}
