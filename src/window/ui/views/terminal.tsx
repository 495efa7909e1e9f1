import { Banner, Button, Mount } from '../controls.tsx';
import { Icon } from '../icons.tsx';
import { terminals } from '../terminal/terminal-view.ts';
import { t } from '../words.ts';
import { AgentLine } from './agent-line.tsx';
import type { ViewProps } from './props.ts';

const MAX_PORTS = 6;

export function TerminalFacts({ block: { id, run, branch, isCopy, ports } }: ViewProps<'terminal'>) {
  return (
    <>
      {run && (
        <span class={`chip ${!run.done ? 'accent' : run.code === 0 ? 'good' : 'bad'}`}>
          {run.done ? `${t('run.exit')} ${run.code ?? '?'}` : t('run.running')}
        </span>
      )}
      {branch && (
        <span class="fact branch">
          <Icon name={isCopy ? 'copy' : 'branch'} />
          <span>{branch}</span>
        </span>
      )}
      {ports.slice(0, MAX_PORTS).map((port) => (
        <Button
          key={port}
          id={`port:${port}`}
          action={`page.open:${port}`}
          name={`${t('terminal.port')} ${port}`}
          block={id}
          kind="link"
          class="chip accent port"
          icon="page"
        >
          {port}
        </Button>
      ))}
    </>
  );
}

export function Terminal({ block }: ViewProps<'terminal'>) {
  const { id, ended, resume, agent, numbers, refusal, offersSetup } = block;
  return (
    <>
      {(agent || numbers) && <AgentLine {...block} />}
      {refusal && (
        <div class="refusal">
          <Banner tone="bad" text={refusal}>
            <Button action="refusal.dismiss" name={t('terminal.dismiss')} block={id} icon="close" />
          </Banner>
        </div>
      )}
      {offersSetup && (
        <Banner tone="info" text={t('setup.offer')}>
          <Button id="setup.run" action={`setup.run:${agent}`} name={t('setup.run')} block={id}>
            {t('setup.run')}
          </Button>
          <Button
            id="setup.dismiss"
            action={`setup.dismiss:${agent}`}
            name={t('terminal.dismiss')}
            block={id}
            icon="close"
          />
        </Banner>
      )}
      {ended && (
        <Banner text={`${t('terminal.ended')}: ${ended}`}>
          <Button action="terminal.restart" block={id}>
            {t('terminal.restart')}
          </Button>
        </Banner>
      )}
      {resume && (
        <Banner
          tone="info"
          text={
            <>
              {t('terminal.interrupted')}: <code>{resume}</code>
            </>
          }
        >
          <Button action="terminal.resume" block={id}>
            {t('terminal.resume')}
          </Button>
          <Button action="terminal.dismiss" block={id} icon="close" />
        </Banner>
      )}
      <Mount view={terminals.of(id)} />
    </>
  );
}
