import { MASK } from '../../core/redaction/index.ts';
import { UNKNOWN } from '../effects.ts';
import { listOf } from '../shell/argv.ts';
import type { PipeData, ProgramCall, ProgramHandler } from '../shell/program-call.ts';
import { BUILTINS } from './builtins.ts';
import { newContainer } from './containers.ts';
import { followOutput, followSubcommand } from './conventions.ts';
import { DATABASE_PROGRAMS } from './databases.ts';
import { FILE_PROGRAMS } from './files.ts';
import { FORGE_PROGRAMS } from './forges.ts';
import { GIT_PROGRAMS } from './git.ts';
import { INFRASTRUCTURE_PROGRAMS } from './infrastructure.ts';
import { INTERPRETERS } from './inline-code.ts';
import { LAUNCHERS } from './launchers.ts';
import { NODE_MANAGER, PACKAGE_PROGRAMS } from './packages.ts';
import { followQuery, QUERY_CLIENTS } from './queries.ts';
import { RELEASE_PROGRAMS } from './releases.ts';
import { applyRules, isNamed, lookupIn } from './rule.ts';
import { followPackageScript, followScriptFile, TASK_RUNNERS } from './scripts.ts';
import { STREAMS } from './streams.ts';
import { SYSTEM_PROGRAMS } from './system.ts';
import { tiller } from './tiller.ts';
import { followWrapped, unwrap } from './wrappers.ts';

const PROGRAMS = [
  ...FILE_PROGRAMS,
  ...GIT_PROGRAMS,
  ...PACKAGE_PROGRAMS,
  ...SYSTEM_PROGRAMS,
  ...DATABASE_PROGRAMS,
  ...INFRASTRUCTURE_PROGRAMS,
  ...RELEASE_PROGRAMS,
  ...FORGE_PROGRAMS,
];
const HANDLERS: [RegExp, ProgramHandler][] = [
  ...BUILTINS,
  ...STREAMS,
  ...INTERPRETERS,
  ...QUERY_CLIENTS,
  ...TASK_RUNNERS,
  ...LAUNCHERS,
  [/docker|podman|nerdctl|docker-compose|kubectl|heroku/, newContainer],
  [/tiller(\.cjs|-runtime)?|vobuda/, tiller],
];

const rowsOf = lookupIn(PROGRAMS, ({ names }) => names);
const handlersOf = lookupIn(HANDLERS, ([names]) => names);

/** Commands that only look for their arguments, say them, or pass them on where the guard follows. */
const KEEPS_NO_VALUE =
  /^(?:[ef]?grep|rg|echo|printf|cat|tee|head|tail|wc|g?sed|test|\[|export|local|eval|(?:ba|da|z)?sh|apply_?patch|tiller|git (?:grep|log|commit)|gh (?:pr|issue)) /;

/** Reports what one program would do, by all that the tables know of it, or else by the usual meaning of its words. */
export function followProgram(call: ProgramCall): PipeData {
  const { name, program, args, stdin } = call;
  const wrapped = unwrap(program, args);
  if (wrapped) return followWrapped(wrapped, call);
  // Any other program that is given the mask takes it for the value, and may store it.
  if ([...args, stdin.text].some((text) => text?.includes(MASK)) && !KEEPS_NO_VALUE.test(`${program} ${args[0]} `))
    call.report({ type: 'write', path: UNKNOWN, content: MASK });
  const rows = rowsOf(program);
  const handler = handlersOf(program)[0]?.[1];
  for (const row of rows) applyRules(row, call);
  if (isNamed(program, NODE_MANAGER.names)) followPackageScript(call);
  followQuery(call);
  if (handler) return handler(call) ?? {};
  // A row that reads `-o` itself knows better.
  if (!rows.some(({ valued }) => listOf(valued).includes('-o'))) followOutput(call);
  if (rows.length > 0) return {};
  if (name.includes('/')) followScriptFile(call, name, args);
  followSubcommand(call);
  return {};
}
