import type { EffectDetail } from '../effects.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramHandler } from '../shell/invocation.ts';

const VALUED = '--config --session-id --goal-id --client-id --timeout-ms --max-bytes --keys --block --command --text';

/** Tiller's own command line, which can run a command in another shell or change the guard. */
export const tiller: ProgramHandler = ({ args, scope, does, run, script, filtered }) => {
  const stages = [new Argv(args, VALUED, true)];
  const operands = () => stages.at(-1)?.operands ?? [];
  const take = () => {
    const [word = '', ...rest] = operands();
    stages.push(new Argv(rest, VALUED, true));
    return word;
  };
  const first = take();
  const command = first === 'session' || first === 'runtime' ? `${first} ${take()}` : first;
  const all = new Argv(args, VALUED);
  // With either flag the inner call is asked about, or excused, on its own.
  const keep = (action: EffectDetail) =>
    action.type === 'risk' && all.has('--confirm --goal-id') ? undefined : action;
  const line = (text = '') => filtered(keep, () => script(text, scope.fork()));

  switch (command) {
    case 'run':
    case 'session exec':
      if (operands().length > 1 && !/\s/.test(operands()[0] ?? ''))
        return filtered(keep, () => run(operands(), scope.fork()));
      return line(operands()[0] ?? all.values('--command')[0]);
    case 'send':
      return line(operands()[0]?.replaceAll('\\n', '\n'));
    case 'session send':
      return line(all.values('--text')[0] ?? all.operands.slice(2).at(-1));
    case 'runtime stop':
      does({ type: 'risk', kind: 'close_session' });
      return undefined;
    default:
      if (command === 'restore' || (command === 'set' && /^guard\b/.test(operands()[1] ?? '')))
        does({ type: 'guard-change' });
      return undefined;
  }
};
