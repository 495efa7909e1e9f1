import { AppFront } from '../apps/front.ts';
import type { Finding } from '../apps/model/device.ts';
import { presentTable } from '../command/present.ts';
import { currentCaller } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import type { CliDriver } from './context.ts';
import { print } from './print.ts';

export const doctor: CliDriver = async ({ platform, wda_url: wdaUrl }, { dist, mailbox, config, json }) => {
  const request = { command: 'doctor', arguments: { platform, wdaUrl }, extract: null };
  const { execution, value } = await new AppFront(dist, mailbox).run(request, currentCaller(config.path));
  if (!execution.ok) throw TillerError.from({ error: execution.error, message: execution.message });
  const { ready, findings } = value as { ready: Record<string, boolean>; findings: Finding[] };
  const section = (area: string) => {
    const rows = findings
      .filter((finding) => finding.platform === area)
      .flatMap(({ status, name, detail, fix }) => [
        [`  ${area === 'settings' && status !== 'ok' ? 'wrong' : status}`, name, detail],
        ...(fix ? [['', '', `→ ${fix}`]] : []),
      ]);
    return `${area}: ${ready[area] ? 'ready' : 'not ready'}\n${presentTable(rows)}`;
  };
  print(json ? `${JSON.stringify(value)}\n` : Object.keys(ready).map(section).join('\n'));
  // Few people want every platform, so only one that was asked for can fail the command.
  return platform !== undefined && !ready[String(platform)] ? 1 : 0;
};
