import type { AgentNumbers, AgentStatus } from '../../protocol/scene.ts';
import { labelOf, shortPath, t } from '../text.ts';

const STATUS_TONES = { working: 'accent', waiting: 'waiting', idle: '' };
const LIMIT_NAMES: Record<string, string> = { fiveHour: '5h', sevenDay: '7d' };
const NEARLY_FULL_PERCENT = 85;

function Share({ name, percent, resetsAt }: { name: string; percent: number; resetsAt?: number | null }) {
  const about = resetsAt ? new Date(resetsAt).toLocaleString() : undefined;
  return (
    <span class={percent >= NEARLY_FULL_PERCENT ? 'proof warn' : ''} title={about}>
      {name} {Math.round(percent)}%
    </span>
  );
}

/** An agent's state and numbers, in one line under its block's header. */
export function AgentLine({ status, ...numbers }: { status: AgentStatus } & Partial<AgentNumbers>) {
  const { model, contextPercent = null, costUsd = null, limits, helpers = 0, lastTool, note, noteDetail } = numbers;
  const doing = note && [labelOf(`note.${note}`), noteDetail && shortPath(noteDetail)].filter(Boolean).join(': ');
  return (
    <p class="hbox hint agent-line">
      <span class={`dot ${STATUS_TONES[status]}`} />
      <strong>{t(`status.${status}`)}</strong>
      {status !== 'idle' && lastTool && <span>{lastTool}</span>}
      <span class={`clip spacer ${note === 'failure' ? 'proof bad' : ''}`} title={doing ?? undefined}>
        {doing}
      </span>
      {helpers > 0 && <span>{`${t('agent.helpers')} ${helpers}`}</span>}
      {model && <span>{model}</span>}
      {contextPercent !== null && <Share name={t('agent.context')} percent={contextPercent} />}
      {Object.entries(limits ?? {}).map(([name, { usedPercent, resetsAt }]) => (
        <Share key={name} name={LIMIT_NAMES[name] ?? name} percent={usedPercent} resetsAt={resetsAt} />
      ))}
      {costUsd !== null && <span>${costUsd.toFixed(2)}</span>}
    </p>
  );
}
