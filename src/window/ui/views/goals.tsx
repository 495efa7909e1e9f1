import type { BlockOf, GoalScene } from '../../protocol/scene.ts';
import { Disclosure, Empty, TextButton } from '../controls.tsx';
import { labelOf, t } from '../text.ts';
import { Details, TONES } from './goal-details.tsx';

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
        {goal.stale && <span class="chip warn">{t('goals.stale')}</span>}
        <span>{facts.filter(Boolean).join('  ·  ')}</span>
      </p>
      {details && <Details {...details} />}
      {details && isActive && goal.nextAction && (
        <p class="next">
          <span class="muted">{t('goals.next')}:</span> {goal.nextAction}
        </p>
      )}
    </article>
  );
}
