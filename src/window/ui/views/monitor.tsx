import type { ComponentChildren } from 'preact';
import type { BlockOf, MonitorContent, Skin } from '../../protocol/scene.ts';
import { Button } from '../controls.tsx';
import { formatBytes, t } from '../text.ts';

const POINTS = 60;
const ROWS = 10;

/** A quiet line must not fill the chart. */
const MIN_NETWORK_SCALE = 16 * 1024;

const percent = (share: number) => `${Math.round(share * 100)}%`;

export function Monitor(block: BlockOf<'monitor'>) {
  const { panels, colors } = block.skin;
  return (
    <div class="scroll tiles" style={{ '--a': colors?.a ?? 'var(--accent)', '--b': colors?.b ?? 'var(--ansi-5)' }}>
      {panels.map((panel, index) => {
        const { figure, note, body } = tileOf(panel, block);
        return (
          <section key={`${index} ${panel.kind}`} class={`card tile tile-${panel.kind}`}>
            <h3>{panel.title ?? t(`tile.${panel.kind}`)}</h3>
            {figure !== null && (
              <p class="figure">
                {figure ?? '—'} <small class="hint">{note}</small>
              </p>
            )}
            {body}
          </section>
        );
      })}
    </div>
  );
}

/** A figure that the machine doesn't report is undefined, and a tile without one has null. */
function tileOf(
  { kind, rows = ROWS }: Skin['panels'][number],
  { cpu, cores, memory, disk, network, processes }: MonitorContent,
): { figure: string | null | undefined; note?: string; body: ComponentChildren } {
  const [load, used, traffic] = [cpu.at(-1), memory.at(-1), network.at(-1)];
  switch (kind) {
    case 'cpu':
      return {
        figure: load === undefined ? undefined : percent(load),
        note: cores.length > 0 ? `× ${cores.length}` : '',
        body: <Chart lines={[cpu]} />,
      };
    case 'cores':
      return { figure: null, body: cores.map((share, core) => <Bar key={String(core)} share={share} />) };
    case 'mem':
      return {
        figure: used && formatBytes(used.used),
        note: used && `/ ${formatBytes(used.total)}`,
        body: <Chart lines={[memory.map(({ used, total }) => used / total)]} />,
      };
    case 'disk':
      return {
        figure: disk ? formatBytes(disk.used) : undefined,
        note: disk ? `/ ${formatBytes(disk.total)}` : '',
        body: disk && <Bar share={disk.used / disk.total} />,
      };
    case 'net': {
      const scale = Math.max(MIN_NETWORK_SCALE, ...network.flatMap(({ received, sent }) => [received, sent]));
      const lines = (['received', 'sent'] as const).map((way) => network.map((reading) => reading[way] / scale));
      return {
        figure: traffic && `↓ ${formatBytes(traffic.received)}/s`,
        note: traffic && `↑ ${formatBytes(traffic.sent)}/s`,
        body: <Chart lines={lines} />,
      };
    }
    case 'procs':
      return {
        figure: null,
        body: processes.slice(0, rows).map((process) => <ProcessRow key={process.block} {...process} />),
      };
  }
}

function ProcessRow({ block, title, count, cpu, memory }: MonitorContent['processes'][number]) {
  const name = `${block} ${title}`;
  return (
    <Button id={`process:${block}`} action={`block.focus:${block}`} name={name} kind="row" class="row process">
      <span class="muted">{block}</span>
      <span class="clip">
        {title} {count > 1 && <span class="muted">× {count}</span>}
      </span>
      <span>{percent(cpu)}</span>
      <span>{formatBytes(memory)}</span>
    </Button>
  );
}

function Bar({ share }: { share: number }) {
  return <div class="bar" style={{ '--share': percent(share) }} />;
}

/** A short history is stretched to the whole width. */
function Chart({ lines }: { lines: number[][] }) {
  return (
    <svg class="chart" viewBox={`0 0 ${POINTS} 1`} preserveAspectRatio="none" aria-hidden="true">
      {lines.map((shares, index) => {
        const all = shares.length === 1 ? [...shares, ...shares] : shares;
        const points = all.map((share, at) => `${(at * POINTS) / (all.length - 1)},${1 - share}`).join(' ');
        return (
          <g key={String(index)} style={{ color: index === 0 ? 'var(--a)' : 'var(--b)' }}>
            <polygon points={`0,1 ${points} ${POINTS},1`} />
            <polyline points={points} />
          </g>
        );
      })}
    </svg>
  );
}
