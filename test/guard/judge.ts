import { guardSettings } from '../../src/guard/settings.ts';
import { analyse } from '../../src/guard/shell/analyse.ts';
import { ShellScope } from '../../src/guard/shell/scope.ts';
import { verdictOn } from '../../src/guard/verdict.ts';
import type { Sandbox } from '../support/sandbox.ts';

const rules = guardSettings.schema.parse({});
const ownPids = async () => [777];

/** The guard's verdict on a command under the default settings. The command is only read. */
export async function judge(command: string, project: string, { env, config }: Sandbox) {
  const effects = analyse(command, new ShellScope(project, env), { runs: true });
  const { refusal, risks } = await verdictOn(effects, { project, configFolder: config, env, rules, ownPids });
  return { answer: (refusal ?? risks[0])?.kind ?? 'ok', refusal, risks };
}
