import { posix } from 'node:path';
import type { Assignment, Command, ParsedScript, Redirection, SyntaxNode, Word } from 'unbash';
import { forEachChild, parse } from 'unbash';
import { shellQuote } from '../../core/shell-quote.ts';
import { type Effect, type EffectDetail, overwriting, UNKNOWN } from '../effects.ts';
import { followProgram } from '../programs/index.ts';
import { branchIfAbsent } from './conditions.ts';
import { DOWNLOAD, type PipeData, type ProgramCall, SILENT } from './program-call.ts';
import { asRemote } from './remote.ts';
import { ShellScope } from './scope.ts';
import { namesMatching } from './wildcards.ts';
import { Expander } from './words.ts';

/** Bounds on the work, so that no command can hold up the runtime. Going over them counts as a risk. */
const MAX_DEPTH = 24;
const MAX_COMMANDS = 20_000;
const MAX_REPAIRS = 16;
const UNREADABLE: Effect = {
  type: 'risk',
  kind: 'destructive',
  isUnsaved: true,
  what: 'a command too large or too deeply nested to read',
};

/** A loop is followed item by item up to here. After that, its variable stands for all of them at once. */
const MAX_ROUNDS = 200;

const MAX_WHAT_LENGTH = 200;

interface Options {
  /** Also report each program that is run. */
  runs?: boolean | undefined;
}

/** What a shell command would do. `scope` is left as the command would leave it. */
export function analyse(code: string, scope: ShellScope, options: Options = {}): Effect[] {
  const analysis = new Analysis(options);
  analysis.script(code, scope, { typed: true });
  return analysis.effects;
}

const SHELLS = /^((ba|da|z|k|mk|a|fi)?sh|su|sudo|doas|script|tmux.*|screen)$/;
const REMOTE_SHELLS = /^(ssh|mosh.*|docker|podman|kubectl|adb)$/;

/** What entering lines would do, which depends on the program that reads them. Without one, that is the shell. */
export function analyseTyped(
  lines: string,
  { program, fullScreen }: { program?: string; fullScreen?: boolean },
  scope: ShellScope,
  options: Options = {},
): Effect[] {
  if (program === undefined || SHELLS.test(program)) return analyse(lines, scope, options);
  const isRemote = REMOTE_SHELLS.test(program);
  if (fullScreen && !isRemote) return [];
  const analysis = new Analysis(options);
  if (isRemote) analysis.script(lines, ShellScope.on('another machine'), {});
  else analysis.script(shellQuote(program), scope.fork(), { text: lines });
  return analysis.effects.map((effect) => ({ ...effect, what: shortened(lines) }));
}

/** A person's shell turns `!!`, `!rm` and `^a^b` into an earlier line, which the guard would never see. */
export function recallsHistory(code: string): boolean {
  const bare = code.replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'/gs, (part) =>
    part.startsWith('"') ? part.replace(/\\./gs, '') : '',
  );
  return /(?<![$[{])![!\w?#$^*:-]|^\^/m.test(bare);
}

/** Cut at a space, so that no key is left too short to be recognised and masked. */
function shortened(text: string): string {
  return text.length > MAX_WHAT_LENGTH ? `${text.slice(0, MAX_WHAT_LENGTH).replace(/\S*$/, '')}…` : text;
}

/** The tree is bash's. For zsh and fish, what bash can't parse is patched or stepped over, so the rest is still read. */
function parseLeniently(code: string): ParsedScript[] {
  const scripts: ParsedScript[] = [];
  // A backslash at the very end only says that another line will follow.
  let rest = code.replace(/(?<!\\)\\$/, '');
  for (let repairs = 0; ; repairs++) {
    const script = parse(rest);
    const error = script.errors?.find(({ message }) => message.startsWith('unexpected token'));
    if (!error || repairs === MAX_REPAIRS) return [...scripts, script];
    if (rest[error.pos] === '(') {
      rest = `${rest.slice(0, error.pos)}$${rest.slice(error.pos)}`;
    } else {
      scripts.push(script);
      rest = rest.slice(error.pos).replace(/^(\w+|.)/s, '');
    }
  }
}

/** What several commands print together. */
function joined(outputs: readonly PipeData[]): PipeData {
  if (outputs.length === 1) return outputs[0] ?? {};
  const known = outputs.filter(({ text, items }) => text !== '' || items);
  if (known.length === 1) return known[0] ?? {};
  if (known.length > 0 && known.every(({ items }) => items))
    return { items: known.flatMap(({ items }) => items ?? []) };
  return {
    text: outputs.map(({ text }) => text ?? UNKNOWN).join(''),
    inputs: outputs.flatMap(({ inputs }) => inputs ?? []),
  };
}

class Analysis {
  effects: Effect[] = [];
  #depth = 0;
  #commands = 0;
  #rounds = 0;
  #skipsBranches = false;
  /** The branches that run only if a file isn't there. */
  readonly #ifAbsent = new Map<SyntaxNode, Word>();
  /** The simple command being followed. */
  #what = '';

  constructor(private readonly options: Options) {}

  #report(detail: EffectDetail, scope: ShellScope, by?: readonly string[]): void {
    const effect = scope.host === undefined ? detail : asRemote(detail, scope.host);
    if (effect) this.effects.push({ ...effect, what: this.#what, by });
  }

  script(code: string, scope: ShellScope, stdin: PipeData): PipeData {
    return this.#sequence(parseLeniently(code), scope, stdin);
  }

  #sequence(nodes: readonly SyntaxNode[], scope: ShellScope, stdin: PipeData): PipeData {
    return joined(nodes.map((node) => this.#branch(node, scope, stdin)));
  }

  #branch(node: SyntaxNode, scope: ShellScope, stdin: PipeData): PipeData {
    const file = this.#ifAbsent.get(node);
    if (!file) return this.#walk(node, scope, stdin);
    const absent = posix.normalize(scope.locate(this.#expander(scope).values(file).join()));
    const from = this.effects.length;
    const output = this.#walk(node, scope, stdin);
    for (const effect of this.effects.slice(from))
      if (effect.type === 'write' && posix.normalize(effect.path) === absent) effect.destroys = undefined;
    return output;
  }

  #loop(name: string, words: string[], body: SyntaxNode, scope: ShellScope, stdin: PipeData): PipeData {
    const items = words.flatMap((word) => namesMatching(word, scope));
    const fits = this.#rounds + items.length <= MAX_ROUNDS;
    // Two rounds are enough to show that one overwrites another's file.
    const singly = fits ? items : items.slice(0, this.#rounds < MAX_ROUNDS ? 2 : 0);
    this.#rounds += singly.length;
    const rounds = [...singly.map((item) => [item]), ...(fits ? [] : [words])];
    return joined(
      rounds.map((values) => {
        scope.set(name, values);
        return this.#walk(body, scope, stdin);
      }),
    );
  }

  #walk(node: SyntaxNode, scope: ShellScope, stdin: PipeData): PipeData {
    switch (node.type) {
      case 'Command':
        return this.#command(node, scope, stdin);
      case 'Pipeline':
        return node.commands.reduce(
          (input, command) => this.#walk(command, node.commands.length > 1 ? scope.fork() : scope, input),
          stdin,
        );
      case 'Statement': {
        const from = this.effects.length;
        const output = this.#branch(node.command, scope, stdin);
        if (node.background)
          for (const effect of this.effects.slice(from)) if (effect !== UNREADABLE) effect.inBackground = true;
        return output;
      }
      case 'Subshell':
        return this.#walk(node.body, scope.fork(), stdin);
      case 'Redirected':
        this.#what = '';
        return this.#redirected(node.redirects, scope, stdin, (input) => this.#walk(node.command, scope, input));
      case 'Function':
        scope.functions.set(node.name.value, node.body);
        return SILENT;
      case 'For':
      case 'Select': {
        const expander = this.#expander(scope);
        const words = node.wordlist?.flatMap((word) => expander.fields(word));
        return this.#loop(node.name.value, words ?? scope.get('@') ?? [UNKNOWN], node.body, scope, stdin);
      }
      case 'Word':
        this.#expander(scope).values(node);
        return SILENT;
      default: {
        if (this.#skipsBranches && (node.type === 'If' || node.type === 'Case')) return {};
        const guarded = branchIfAbsent(node);
        if (guarded) this.#ifAbsent.set(...guarded);
        const children: SyntaxNode[] = [];
        forEachChild(node, (child) => children.push(child));
        return this.#sequence(children, scope, stdin);
      }
    }
  }

  #expander(scope: ShellScope): Expander {
    return new Expander(scope, (script, isFile) => {
      const what = this.#what;
      const { items, text, downloaded } = this.#deeper(() => (script ? this.#walk(script, scope.fork(), {}) : {}));
      this.#what = what;
      if (downloaded) return [DOWNLOAD];
      return isFile ? ['/dev/fd/63'] : (items ?? [text?.replace(/\n+$/, '') ?? UNKNOWN]);
    });
  }

  #command(node: Command, scope: ShellScope, stdin: PipeData): PipeData {
    const expander = this.#expander(scope);
    this.#what = shortened([node.name, ...node.args].flatMap((word) => word?.text ?? []).join(' '));
    const assign = ({ name, value, append }: Assignment) => {
      const values =
        value.type === 'Word' ? expander.values(value) : value.elements.flatMap((word) => expander.fields(word));
      scope.set(name, append ? [...(scope.get(name) ?? [UNKNOWN]), ...values] : values);
      return `${name}=${values.join(' ')}`;
    };
    const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
      word.type === 'Word' ? expander.fields(word) : [assign(word)],
    );
    // An assignment before a program is for that program alone.
    const assignments = node.prefix.filter((item) => item.type === 'Assignment');
    return this.#redirected(node.redirects, scope, stdin, (input) => {
      const restore = scope.saving(node.name ? assignments.map(({ name }) => name) : []);
      for (const item of assignments) assign(item);
      const output = this.#run(words, scope, input);
      restore();
      return output;
    });
  }

  #redirected(
    redirects: readonly Redirection[],
    scope: ShellScope,
    stdin: PipeData,
    body: (stdin: PipeData) => PipeData,
  ): PipeData {
    const expander = this.#expander(scope);
    const targets: { path: string; takesOutput: boolean; truncates: boolean; written: string }[] = [];
    let input = stdin;
    for (const redirect of redirects) {
      if (redirect.type === 'HereDoc') {
        input = {
          text: redirect.body.parts ? expander.text(redirect.body.parts) : redirect.body.text,
          isDocument: true,
        };
        continue;
      }
      const values = redirect.target ? expander.values(redirect.target) : [];
      const copiesDescriptor = redirect.operator.endsWith('&') && /^(\d+|-)$/.test(values.join());
      if (redirect.type === 'HereString') input = { text: values.join(' ') };
      else if (redirect.operator === '<')
        input = { downloaded: values.includes(DOWNLOAD), inputs: values.map((name) => scope.locate(name)) };
      else if (!copiesDescriptor && redirect.operator !== '<&') {
        const { descriptor } = redirect;
        const takesOutput = descriptor?.type !== 'FileDescriptor' || descriptor.value === 1;
        const truncates = !/>>|<>/.test(redirect.operator);
        const written = `${redirect.operator} ${redirect.target?.text}`;
        for (const value of values) targets.push({ path: scope.locate(value), takesOutput, truncates, written });
      }
    }
    const what = this.#what;
    const output = body(input);
    for (const { path, takesOutput, truncates, written } of targets) {
      this.#what = shortened(`${what} ${written}`.trim());
      const content = takesOutput ? output.text : undefined;
      const loss = content === '' ? { destroys: 'content' as const } : overwriting(path, output.inputs, output);
      this.#report({ type: 'write', path, content, ...(truncates && loss) }, scope);
    }
    this.#what = what;
    return targets.some(({ takesOutput }) => takesOutput) ? SILENT : output;
  }

  #run(words: string[], scope: ShellScope, stdin: PipeData, around: readonly string[] = []): PipeData {
    const [name, ...args] = words;
    if (name === undefined) return SILENT;
    return this.#deeper(() => {
      const body = scope.functions.get(name);
      if (!body) {
        const output = followProgram(this.#call(name, args, scope, stdin, around));
        if (/^(echo|printf)$/.test(name)) return output;
        return { ...output, inputs: [...(stdin.inputs ?? []), ...args.map((word) => scope.locate(word))] };
      }
      const inner = scope.fork();
      // Inside itself the name means the program, which is how a function wraps one.
      inner.functions.delete(name);
      inner.setArguments(args);
      const output = this.#walk(body, inner, stdin);
      scope.cwd = inner.cwd;
      return output;
    });
  }

  #deeper(follow: () => PipeData): PipeData {
    if (this.#depth >= MAX_DEPTH || ++this.#commands > MAX_COMMANDS) {
      if (!this.effects.includes(UNREADABLE)) this.effects.push(UNREADABLE);
      return {};
    }
    this.#depth++;
    const output = follow();
    this.#depth--;
    return output;
  }

  #call(name: string, args: string[], scope: ShellScope, stdin: PipeData, around: readonly string[]): ProgramCall {
    // A package such as @railway/cli is named after its program.
    const program = /^@([\w-]+)\/cli$/.exec(name)?.[1] ?? name.slice(name.lastIndexOf('/') + 1);
    const line = [program, ...args].join(' ');
    const by = [...around, line];
    if (this.options.runs) this.#report({ type: 'run', line }, scope, by);
    return {
      name,
      program,
      args,
      stdin,
      scope,
      report: (effect) => this.#report(effect, scope, by),
      run: (words, inner = scope, input = stdin) => this.#run(words, inner, input, by),
      script: (code, inner = scope, options) => {
        const [from, before] = [this.effects.length, this.#skipsBranches];
        this.#skipsBranches ||= options?.skipsBranches === true;
        const output = this.script(code, inner, stdin);
        this.#skipsBranches = before;
        for (const effect of this.effects.slice(from))
          if (effect !== UNREADABLE) effect.by = [...by, ...(effect.by ?? [])];
        return output;
      },
      keeping: (passes, body) => {
        const [from, what] = [this.effects.length, this.#what];
        body();
        this.#what = what;
        for (const effect of this.effects.splice(from))
          if (effect.type === 'run' || effect === UNREADABLE || passes(effect)) this.effects.push({ ...effect, what });
      },
    };
  }
}
