import { join } from 'node:path';

/** The programs that the command line runs in its own process. Each is a bundle, so no other command pays to load it. */
interface Bundles {
  mcp: typeof import('../mcp/server.ts');
  guard: typeof import('../guard/hook.ts');
  snapshot: typeof import('../agents/hooks/snapshot.ts');
  setup: typeof import('../agents/setup/command.ts');
  demo: typeof import('../demo/main.ts');
  completion: typeof import('./completion/main.ts');
}

export function loadBundle<Name extends keyof Bundles>(dist: string, name: Name): Bundles[Name] {
  return require(join(dist, `${name}.cjs`));
}
