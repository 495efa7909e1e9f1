import { posix } from 'node:path';
import { isDisposableElsewhere } from '../disposable.ts';
import { type EffectDetail, OWN_PID } from '../effects.ts';

/** What an effect comes to on another machine, where the fence has nothing to say and no file can be looked at. */
export function asRemote(effect: EffectDetail, host: string): EffectDetail | undefined {
  const loss = (cost = `destroys files on ${host}, where no snapshot reaches`) =>
    ({ type: 'risk', kind: 'irreversible', cost, isUnsaved: true }) as const;
  switch (effect.type) {
    case 'risk':
      return effect.kind === 'destructive' ? { ...effect, isUnsaved: true } : effect;
    case 'run':
    case 'approval':
      return effect;
    case 'signal':
      return effect.pid === OWN_PID ? undefined : { type: 'risk', kind: 'kill' };
    case 'discard':
      if (effect.reach !== 'remote' && isDisposableElsewhere(effect.path)) return undefined;
      return loss(effect.cost);
    case 'delete':
    case 'write': {
      // Most writes make a new file, so only those that are meant to destroy count.
      const loses =
        effect.type === 'delete' ? !effect.recoverable : effect.destroys && (effect.destroys !== 'file' || effect.cost);
      return loses && !isDisposableElsewhere(posix.normalize(effect.path)) ? loss() : undefined;
    }
    default:
      return undefined;
  }
}
