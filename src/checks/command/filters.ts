import type { CommandNode, Pipeline } from 'unbash';
import { Argv } from '../../guard/shell/argv.ts';
import { programOf } from './syntax.ts';

/** Programs that show or reshape their input, and whose exit code says nothing of it. */
export const FILTERS =
  /^(g?(tail|head|tee|cat|sed|sort|uniq|cut|tr|wc|tac|nl|fold|fmt|awk)|less|more|most|bat|pager|column|rev|paste|expand|col|ts|pv|sponge|strings|xxd|od|base64|jq|yq|mawk|perl|ansi2txt|strip-ansi|xcpretty|xcbeautify|pino-pretty)$/;

export const SEARCHES = /^([ef]?grep|ggrep|rg)$/;

/** Their exit code is an answer, such as "nothing found", which a count after them is meant to replace. */
const ANSWERS = /^([efp]?grep|ggrep|rg|ag|diff|cmp|lsof|ls|git (grep|diff))( |$)/;

/** They write until their reader goes away. */
const ENDLESS =
  /^(yes|ping|watch)( |$)|^(tail|journalctl|docker|kubectl) (.* )?(-[a-z]*[fF]|--follow)\b|\/dev\/(u?random|zero)/;

const RUNS_TESTS =
  /^((npm|pnpm|yarn|bun|deno|go|cargo|make|just|rake|mvnw?|gradlew?|dotnet) (\S+ )*?(t|test\S*|check|spec|verify)|node (\S+ )*?--test|(python[\d.]* -m )?(pytest|unittest|tox|nox)|jest|vitest|mocha|ava|tap|rspec|ctest|bats)( |$)/;

export const looksLikeTestRun = (words: readonly string[]) => RUNS_TESTS.test(words.join(' '));

const wordsIn = (node: CommandNode | undefined) => (node?.type === 'Command' ? programOf(node) : []);

function isFilter([program = '', ...args]: string[], source: string[], isNegated: boolean): boolean {
  if (SEARCHES.test(program)) {
    const argv = new Argv(args, '-e -f -m -A -B -C');
    if (isNegated || argv.has('-q --quiet --silent')) return false;
    // A search may be the check itself, as in `tool --bad | grep usage`. After a test runner it only trims the output.
    return argv.has('-v --invert-match') || looksLikeTestRun(source);
  }
  if (!FILTERS.test(program)) return false;
  if (/awk$|^perl$/.test(program)) return !/\b(exit|die)\b/.test(args.join(' '));
  if (/sed$/.test(program)) return !/[qQ] ?[1-9]/.test(args.join(' '));
  if (/^[jy]q$/.test(program)) return !new Argv(args).has('-e --exit-status');
  return !(/sort$/.test(program) && new Argv(args).has('-c -C --check'));
}

/** Where the filters begin that end a pipe and would hide a failure before them. Undefined when there are none. */
export function hidingFiltersAt({ commands, prefixes }: Pipeline): number | undefined {
  const stages = commands.map(wordsIn);
  const isNegated = prefixes.some(({ type }) => type === 'Negation');
  let start = stages.length;
  while (start > 1 && isFilter(stages[start - 1] ?? [], stages[0] ?? [], isNegated)) start--;
  if (start === stages.length || stages.some((words) => ENDLESS.test(words.join(' ')))) return undefined;
  const isCounted = stages.slice(start).some(([program]) => program === 'wc');
  return isCounted && ANSWERS.test(stages[start - 1]?.join(' ') ?? '') ? undefined : start;
}
