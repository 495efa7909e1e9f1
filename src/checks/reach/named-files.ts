import { UNKNOWN } from '../../guard/effects.ts';
import { Argv } from '../../guard/shell/argv.ts';
import { isCode, isData, soundsExpected, soundsProduced } from '../runners/names.ts';
import { isTestPath } from '../suites/conventions.ts';
import { type Call, inProject, locate } from './place.ts';

/** The file that such a program is given is what it judges. */
const INSPECTS = /^(test|\[|ls|stat|[ef]?grep|rg|wc|jq|echo|printf|rm|mkdir|touch|tee|git)$/;

/** Notes the expected outputs and the inputs among a command's words. `isProduct` says that it is the thing under test. */
export function noteNamedFiles({ program, args, reads, place }: Call, isProduct: boolean): void {
  const { expected, inputs, steps } = place.found;
  const isWritten = (path: string) => steps.some(({ writes }) => writes.includes(path));
  const isFile = (name: string) =>
    /^[^-\s]\S*$|\.\w+$/.test(name) && !name.includes(UNKNOWN) && !isWritten(locate(place, name));
  const short = (name: string) => inProject(place, locate(place, name));
  const isFixture = (name: string) => soundsExpected(short(name)) || (isTestPath(short(name)) && !isCode(name));
  const note = (into: Set<string>, names: readonly string[]) => {
    for (const name of names.filter(isFile)) into.add(locate(place, name));
  };

  if (/^(diff|cmp|comm)$/.test(program) || (program === 'git' && args.includes('--no-index'))) {
    const sides = new Argv(args, '-U -I -x --label').operands.slice(-2);
    const files = sides.filter(isFile);
    const plain = files.filter((name) => !soundsProduced(short(name)));
    // With no hint in the names, it is the side that isn't made by the check, and by custom the second.
    const chosen = [
      files.filter((name) => soundsExpected(short(name))),
      files.length === 1 ? files : [],
      files.filter(isFixture),
      plain.slice(-1),
    ];
    note(expected, chosen.find((names) => names.length > 0) ?? []);
  } else if (/sum$/.test(program) && new Argv(args).has('-c --check')) note(expected, [...args, ...reads]);
  else if (/grep$/.test(program)) note(expected, new Argv(args, '-f --file -e').values('-f --file'));
  else if (!INSPECTS.test(program)) {
    const isInput = (name: string) =>
      /[./]/.test(name) && (isFixture(name) || (isProduct && isData(name) && !soundsProduced(short(name))));
    // What a program is told to write is the thing under test, and so is the last of `convert in.csv report.json`.
    const outputs = new Argv(args, '-o --out --output').values('-o --out --output');
    const named = args.filter((name) => isInput(name) && !outputs.includes(name));
    note(
      inputs,
      named.filter((name, at) => at === 0 || isFixture(name)),
    );
    note(
      inputs,
      reads.filter((path) => isProduct || isFixture(path)),
    );
  }
}
