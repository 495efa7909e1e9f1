// Where a new goal works, and with which variables.
import type { Call, ShellContext } from '../command/call.ts';
import type { Deadline } from '../core/deadline.ts';
import { isWithin, realPath, resolveTyped } from '../core/paths.ts';
import { projectAt } from '../core/project-folders.ts';
import { isFolder } from '../process/programs.ts';
import type { DefaultSessions } from '../terminal/defaults.ts';
import { askForVariables } from '../terminal/run.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import { checkFolder } from '../terminal/shell/locate.ts';
import { asText, variablesIn } from '../terminal/shell/variables.ts';
import { waitForPrompt } from '../terminal/wait.ts';

export interface Place {
  given?: Session | undefined;
  /** The caller's default session, from which a new one carries on. */
  usual?: Session | undefined;
  /** For a new session, its variables are as yet without the dotfiles'. */
  shellContext: ShellContext;
}

interface Asked {
  session_id?: string | undefined;
  client_id?: string | undefined;
  cwd?: string | undefined;
}

/** `cwd` chooses a folder, and never another project, so it doesn't move the fence. */
export async function locateGoal(
  { session_id, client_id, cwd }: Asked,
  context: Call & { sessions: Sessions; defaultSessions: DefaultSessions },
): Promise<Place> {
  const { sessions, defaultSessions, caller, deadline } = context;
  const chosen = ({ cwd: from, env }: ShellContext) => checkFolder(resolveTyped(from, cwd ?? '.', env.HOME));
  if (session_id !== undefined) {
    const given = sessions.use({ session_id, client_id }, caller);
    await settle(given, deadline);
    await askForVariables(given, context);
    const { launch, state, variables } = given.requireShell();
    // A person's shell that runs the caller can't be asked, and has given the caller its variables.
    const inherited = launch.attended && state !== 'idle' && sessions.holding(caller) === given && caller.env;
    const shellContext = { ...given.shellContext, env: inherited || variables.environment };
    return { given, shellContext: cwd === undefined ? shellContext : { ...shellContext, cwd: chosen(shellContext) } };
  }

  const fresh = sessions.shellContextFor({}, caller);
  // The person at a terminal has a shell of their own, whose folder and variables came with the request.
  const usual = caller.origin === 'agent' ? defaultSessions.find(client_id, caller) : undefined;
  if (usual) await settle(usual, deadline);
  const exported = usual?.shell?.variables.changesOver(variablesIn(fresh.env));
  const isInProject = (folder: string) =>
    isFolder(folder) && isWithin(realPath(folder), projectAt(fresh.cwd, fresh.env));
  const folder = cwd === undefined && usual && isInProject(usual.cwd) ? usual.cwd : chosen(fresh);
  return { usual, shellContext: { ...fresh, cwd: folder, env: { ...fresh.env, ...(exported && asText(exported)) } } };
}

/** A shell lists its variables on the way to its prompt, which is after its last command's reply. */
async function settle(session: Session, deadline: Deadline): Promise<void> {
  await waitForPrompt(session, deadline);
  await session.shell?.refreshCwd();
}

/** Gives a session that has read its dotfiles what the default one has exported, and returns all its variables. */
export function carryOn({ shell }: Session, { given, usual, shellContext }: Place): Record<string, string> {
  if (given) return shellContext.env;
  if (usual?.shell) shell?.variables.adopt(usual.shell.variables.changesOver(shell.variables.current));
  return shell?.variables.environment ?? shellContext.env;
}
