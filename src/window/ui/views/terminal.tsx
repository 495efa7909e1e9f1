import type { BlockOf } from '../../protocol/scene.ts';
import { Banner, Branch, Button, Mount, TextButton } from '../controls.tsx';
import { terminals } from '../terminal/terminal-view.ts';
import { t } from '../text.ts';
import { AgentLine } from './agent-line.tsx';

const MAX_PORTS = 6;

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
