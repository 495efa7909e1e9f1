import type { AgentNumbers, AgentStatus, BlockOf } from '../../protocol/scene.ts';
import { Banner, Branch, Button, Mount, TextButton } from '../controls.tsx';
import { terminals } from '../terminal/terminal-view.ts';
import { labelOf, shortPath, t } from '../text.ts';

const MAX_PORTS = 6;
const STATUS_TONES = { working: 'accent', waiting: 'waiting', idle: '' };
const LIMIT_NAMES: Record<string, string> = { fiveHour: '5h', sevenDay: '7d' };
const NEARLY_FULL_PERCENT = 85;

export function TerminalHeader({ run, branch, isCopy, ports }: BlockOf<'terminal'>) {
  return (
    <>
      {run && (
        <span class={`chip ${!run.done ? 'accent' : run.code === 0 ? 'good' : 'bad'}`}>
          {run.done ? `${t('run.exit')} ${run.code ?? '?'}` : t('run.running')}
        </span>
      )}
      {branch && <Branch icon={isCopy ? 'copy' : 'branch'} name={branch} />}
      {ports.slice(0, MAX_PORTS).map((port) => {
        const link = { id: `port:${port}`, action: `page.open:${port}`, name: `${t('terminal.port')} ${port}` };
        return (
          <Button key={port} {...link} kind="link" class="chip accent" icon="page">
            {port}
          </Button>
        );
      })}
    </>
  );
}

export function Terminal({ id, ended, resume, agent, status, numbers, refusal, offersSetup }: BlockOf<'terminal'>) {
  return (
    <>
      {(agent || numbers) && <AgentLine status={status} {...numbers} />}
      {refusal && (
        <div class="refusal">
          <Banner tone="bad" text={refusal} dismiss="refusal.dismiss" />
        </div>
      )}
      {offersSetup && (
        <Banner tone="info" text={t('setup.offer')} dismiss={`setup.dismiss:${agent}`}>
          <TextButton id="setup.run" action={`setup.run:${agent}`} name={t('setup.run')} />
        </Banner>
      )}
      {ended && (
        <Banner text={`${t('terminal.ended')}: ${ended}`}>
          <TextButton action="terminal.restart" />
        </Banner>
      )}
      {resume && (
        <Banner
          tone="info"
          text={[t('terminal.interrupted'), ': ', <code key="command">{resume}</code>]}
          dismiss="terminal.dismiss"
        >
          <TextButton action="terminal.resume" />
        </Banner>
      )}
      <Mount view={terminals.of(id)} />
    </>
  );
}

function Share({ name, percent, resetsAt }: { name: string; percent: number; resetsAt?: number | null }) {
  const about = resetsAt ? new Date(resetsAt).toLocaleString() : undefined;
  return (
    <span class={percent >= NEARLY_FULL_PERCENT ? 'proof warn' : ''} title={about}>
      {name} {Math.round(percent)}%
    </span>
  );
}

/** An agent's state and numbers, in one line under its block's header. */
function AgentLine({ status, ...numbers }: { status: AgentStatus } & Partial<AgentNumbers>) {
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
