import { fileURLToPath } from 'node:url';
import { type InputRequiredResult, inputRequired, type ServerContext } from '@modelcontextprotocol/server';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import { ChatNote } from '../core/chat-note.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { quietly } from '../core/files.ts';
import { isRecord } from '../core/json.ts';
import { isWithin, realPath } from '../core/paths.ts';
import { gitRootOf, projectAt } from '../core/project-folders.ts';
import { isFolder } from '../process/programs.ts';

const KEY = 'roots';
const ANSWER_MS = 3000;
const MAX_ROOTS = 100;

/** Calls that are made at once each ask. A client that never answers must not lose more calls than this. */
const MAX_UNANSWERED = 3;

type Place = Pick<Caller, 'cwd' | 'roots'>;

/** The folders that the client says it works in. */
export class ClientRoots {
  #known: Promise<string[]> | undefined;
  #last: string[] = [];
  #unanswered = 0;
  /** By the folder that a conversation started in and the roots, so that a later `git init` moves no fence. */
  readonly #places = new Map<string, Place>();

  constructor(private readonly config: ConfigFolder) {}

  /** They are asked for again at the next call. */
  forget(): void {
    this.#known = undefined;
  }

  /** On the newer protocol the question is a result, after which the client makes its call again. */
  async placeOf(
    { cwd, conversation }: Caller,
    capabilities: unknown,
    request: ServerContext['mcpReq'],
  ): Promise<Place | InputRequiredResult> {
    if (isRecord(capabilities) && capabilities.roots !== undefined) {
      const response = request.inputResponses?.[KEY];
      if (!request.envelope) {
        this.#known ??= request
          .send({ method: 'roots/list' }, { timeout: ANSWER_MS })
          .catch(() => undefined)
          .then((answer) => this.#take(answer, conversation));
      } else if (response !== undefined) {
        this.#known = Promise.resolve(this.#take(response, conversation));
      } else if (!this.#known && request.requestState() === undefined && this.#unanswered++ < MAX_UNANSWERED) {
        return inputRequired({ inputRequests: { [KEY]: inputRequired.listRoots() } });
      }
    }
    const roots = await (this.#known ?? this.#last);
    const key = JSON.stringify([cwd, roots]);
    const place = this.#places.get(key) ?? placeAmong(roots, cwd);
    this.#places.set(key, place);
    return place;
  }

  #take(response: unknown, conversation: string | undefined): string[] {
    this.#unanswered = 0;
    if (response !== undefined) this.#last = foldersIn(response);
    // For the hook, which can't ask.
    if (conversation) new ChatNote(this.config, conversation, 'roots').write(this.#last.join('\0'));
    return this.#last;
  }
}

function foldersIn(response: unknown): string[] {
  const roots: unknown[] = isRecord(response) && Array.isArray(response.roots) ? response.roots : [];
  return roots
    .slice(0, MAX_ROOTS)
    .flatMap((root) => quietly(() => realPath(fileURLToPath(String(isRecord(root) && root.uri)))) ?? [])
    .filter((folder) => folder !== '/' && isFolder(folder));
}

/** An editor may start its servers in the home folder or in `/`, and then only its roots tell where it works. */
function placeAmong(roots: readonly string[], cwd: string): Place {
  const start = projectAt(cwd, currentEnvironment());
  const [first] = roots;
  const isAbove = first && !roots.includes(start) && !gitRootOf(start) && roots.some((root) => isWithin(root, start));
  return isAbove
    ? { cwd: first, roots: [...new Set([projectAt(first, {}), ...roots])] }
    : { cwd, roots: [...new Set([start, ...roots])] };
}
