import type { Caller } from '../core/caller.ts';
import { findAncestor, type Invocation } from './ancestors.ts';

/** The Codex that this process runs under. A downloaded one has its platform in its name. */
export function findCodex(): Invocation | undefined {
  return findAncestor(/^codex(-app-server|-(x86_64|aarch64)-.*)?$/);
}

/**
 * Whether it holds the conversations of other programs, as the daemon behind Codex's windows does. All that it starts
 * has the variables of the terminal that it was itself started in, so those don't tell a conversation's block.
 */
export function isDaemon(codex: Invocation | undefined): boolean {
  return codex !== undefined && (codex.args.includes('app-server') || codex.program.endsWith('/codex-app-server'));
}

/** A caller that runs under this Codex. */
export function callerUnder(codex: Invocation | undefined, caller: Caller): Caller {
  return isDaemon(codex) ? { ...caller, block: undefined, viaDaemon: true } : caller;
}
