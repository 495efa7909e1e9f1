import { Argv } from '../shell/argv.ts';
import type { ProgramHandler } from '../shell/program-call.ts';

const VALUED =
  '--config --session-id --goal-id --client-id --timeout-ms --max-bytes --keys --block --command --text ' +
  '--cwd --until --until-port --wait-ms --search --context --tail';
const ANSWERS = /^(approve|refuse|approvals forget)( |$)|^(do|press|key|click|type) approval\./;
const GROUPS = /^(session|runtime)$/;

/** Tiller's own command line, which can run a command in another shell, change the guard or answer for the person. */
export const tiller: ProgramHandler = ({ args, scope, report, run, script }) => {
  const argv = new Argv(args, VALUED, true);
  const { operands } = argv;
  const first = argv.shift();
  const command = GROUPS.test(first) ? `${first} ${argv.shift()}` : first;
  const all = new Argv(args, VALUED);
  const inner = scope.fork();
  for (const folder of all.values('--cwd')) inner.enter(folder);
  const line = (text = '') => script(text, inner);

  if (command === 'run' || command === 'session exec') {
    const isWords = operands.length > 1 && !/\s/.test(operands[0] ?? '');
    return isWords ? run(operands, inner) : line(operands[0] ?? all.values('--command')[0]);
  }
  if (command === 'send') return line(operands[0]?.replaceAll('\\n', '\n'));
  if (command === 'session send') return line(all.values('--text')[0] ?? all.operands.slice(2).at(-1));
  if (args.at(-1) === '--help' && args.length <= 3) return undefined;
  // It may run late, in the person's shell, when nothing tells any more who typed it.
  if (ANSWERS.test(all.operands.join(' ')) || (first === 'goal' && all.has('--allow'))) report({ type: 'approval' });
  if (command === 'runtime stop') report({ type: 'risk', kind: 'close_session' });
  if (command === 'restore' || (command === 'set' && /^guard\b/.test(operands[1] ?? '')))
    report({ type: 'guard-change' });
  return undefined;
};
