import { AppFront } from '../apps/front.ts';
import type { Finding } from '../apps/model/device.ts';
import { presentTable } from '../command/present.ts';
import { currentCaller, currentEnvironment, currentFolder } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { loadBundle } from './bundles.ts';
import type { CliContext, CliDriver } from './context.ts';
import { print } from './print.ts';

interface Examination {
  ready: Record<string, boolean>;
  findings: Finding[];
}

async function examineMachine(args: JsonObject, { dist, mailbox, config }: CliContext): Promise<Examination> {
  const request = { command: 'doctor', arguments: args, extract: null };
  const { execution, value } = await new AppFront(dist, mailbox).run(request, currentCaller(config.path));
  if (!execution.ok) throw TillerError.from({ error: execution.error, message: execution.message });
  return value as Examination;
}

/** The app command leaves this out, or an agent could have a command from a client's file run outside its sandbox. */
async function examineAgentClients({ dist, config }: CliContext): Promise<Examination> {
  const where = { config, dist, env: currentEnvironment(), cwd: currentFolder() };
  const found = await loadBundle(dist, 'setup').examineClients(where);
  return {
    ready: { clients: found.every(({ status }) => status !== 'missing') },
    findings: found.map((finding) => ({ platform: 'clients', ...finding })),
  };
}

export const doctor: CliDriver = async ({ platform, wda_url: wdaUrl }, context) => {
  const [machine, clients] = await Promise.all([
    platform === 'clients' ? undefined : examineMachine({ platform, wdaUrl }, context),
    platform === 'clients' || platform === undefined ? examineAgentClients(context) : undefined,
  ]);
  const ready = { ...machine?.ready, ...clients?.ready };
  const findings = [machine, clients].flatMap((part) => part?.findings ?? []);
  const section = (area: string) => {
    const rows = findings
      .filter((finding) => finding.platform === area)
      .flatMap(({ status, name, detail, fix }) => [
        [`  ${['settings', 'clients'].includes(area) && status === 'missing' ? 'wrong' : status}`, name, detail],
        ...(fix ? [['', '', `→ ${fix}`]] : []),
      ]);
    return `${area}: ${ready[area] ? 'ready' : 'not ready'}\n${presentTable(rows)}`;
  };
  const report = { ok: true, ready, findings };
  print(context.json ? `${JSON.stringify(report)}\n` : Object.keys(ready).map(section).join('\n'));
  // Few people want every platform, so only one that was asked for can fail the command.
  return platform !== undefined && !ready[String(platform)] ? 1 : 0;
};
