import type { Risk } from '../command/consent.ts';
import type { Caller } from '../core/caller.ts';
import { ChatNote } from '../core/chat-note.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { isWithin, realPath } from '../core/paths.ts';
import { gitRootOf, mainCheckoutOf, projectAt } from '../core/project-folders.ts';
import { type FenceContext, PathClassifier } from '../guard/path-classifier.ts';
import type { RuleBook } from '../guard/rules.ts';
import type { GuardContext } from '../guard/verdict.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';

type Roots = readonly [own: string, ...more: string[]];

/** The agent that last typed into a session. What holds for it holds for the `tiller` commands that it runs there. */
interface Typist {
  roots: Roots;
  /** Its client can put a question to the person. */
  canAsk: boolean;
  /** The risks of its input, which were let through. */
  agreed: readonly Risk[];
}

/** Draws the fence around an agent's client, wherever the agent has opened a session or gone with `cd`. */
export class AgentFences {
  readonly #typists = new WeakMap<Session, Typist>();
  /** For a session in another project: the projects whose agents the person has let work in it. */
  readonly #admitted = new WeakMap<Session, Set<string>>();

  constructor(
    private readonly config: ConfigFolder,
    private readonly sessions: Sessions,
    private readonly book: RuleBook,
  ) {}

  /** The folders that the caller's client works in, its project first. */
  rootsOf(caller: Caller): Roots {
    const [own, ...more] = caller.roots ?? [];
    if (own) return [own, ...more];
    const session = this.sessions.holding(caller);
    const typist = session && this.#typists.get(session)?.roots;
    if (session?.shell && !session.shell.launch.attended) {
      const { startedIn, inheritedEnv } = session.shellContext;
      return typist ?? [projectAt(startedIn, inheritedEnv)];
    }
    const noted = caller.conversation && new ChatNote(this.config, caller.conversation).read();
    if (noted) return [noted];
    return (session?.shell?.enteredByAgent && typist) || [projectAt(caller.cwd, caller.env ?? {})];
  }

  /** For a `tiller` command that is part of an agent's running command. */
  typistOf(caller: Caller): Typist | undefined {
    const session = this.sessions.holding(caller);
    const isRunning = session?.shell?.enteredByAgent && session.shell.front.phase !== 'ready';
    return isRunning ? this.#typists.get(session) : undefined;
  }

  /** Whether the agent's client can ask the person, even if this call doesn't come straight from it. */
  canAsk(caller: Caller): boolean {
    return caller.canAsk ?? this.typistOf(caller)?.canAsk ?? false;
  }

  /** For work in a shell that was started in some folder, and otherwise in the caller's own project. */
  around(caller: Caller, env: FenceContext['env'], startedIn?: string, session?: Session): GuardContext {
    const roots = this.rootsOf(caller);
    const [own] = roots;
    const holdsHome = (folder: string) => isWithin(realPath(env.HOME ?? '/'), folder);
    const fenceOf = (project: string, rules?: GuardContext['rules']) => ({
      project,
      roots: roots.filter((root) => root !== project),
      configFolder: this.config.path,
      env,
      rules: this.book.rulesFor(project, rules),
    });
    const fence = fenceOf(own);
    if (startedIn === undefined || startedIn === own) return fence;
    const folder = realPath(startedIn);
    const visited = gitRootOf(folder) ?? folder;
    const isOwnFolder = isWithin(folder, own) && !holdsHome(own) && gitRootOf(folder) === gitRootOf(own);
    if (visited === own || isOwnFolder) return fence;
    const [place] = new PathClassifier(fence).classify(visited, false);
    const isAdmitted = session && this.#admitted.get(session)?.has(own);
    if (place?.zone !== 'outside' || !fence.rules.fence || isAdmitted) {
      // The rules of the agent's own project go with it.
      return fenceOf(visited, fence.rules);
    }
    const isOffLimits = holdsHome(visited) || roots.some((root) => mainCheckoutOf(root) === visited);
    return { ...fence, approvable: isOffLimits ? [] : [visited] };
  }

  /** Input of this caller's was let through. A yes to work in the session's project lasts as long as the session. */
  typed(caller: Caller, session: Session, { approvable: [visited] = [] }: FenceContext, agreed: readonly Risk[]): void {
    const roots = this.rootsOf(caller);
    this.#typists.set(session, { roots, canAsk: this.canAsk(caller), agreed });
    const isAdmitted = visited && agreed.some(({ kind, paths }) => kind === 'outside' && paths?.includes(visited));
    if (isAdmitted) this.#admitted.set(session, (this.#admitted.get(session) ?? new Set<string>()).add(roots[0]));
  }
}
