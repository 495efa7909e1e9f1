import { delimiter } from 'node:path';

/** The caller's PATH in three parts, which a shell puts back after its dotfiles and a login's `path_helper`. */
export interface PathOrder {
  /** Up to the folder of an activated environment. Nothing goes before these. */
  first: string[];
  /** What the caller has before the system's folders. Only what dotfiles newly put in front goes before these. */
  head: string[];
  all: string[];
}

const ACTIVATED = ['VIRTUAL_ENV', 'CONDA_PREFIX', 'NVM_BIN', 'FNM_MULTISHELL_PATH'];

export function pathOrder(env: Record<string, string>, chosen: boolean): PathOrder {
  const all = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const system = all.findIndex((folder) => folder === '/usr/bin' || folder === '/bin');
  const head = system === -1 ? all : all.slice(0, system);
  const activated = ACTIVATED.flatMap((name) => (env[name] ? [env[name], `${env[name]}/bin`] : []));
  const first = chosen ? head : head.slice(0, head.findLastIndex((folder) => activated.includes(folder)) + 1);
  return { first, head, all };
}
