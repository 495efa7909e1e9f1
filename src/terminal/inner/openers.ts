import { basename } from 'node:path';
import { type Command, parse, type Redirection, type Statement } from 'unbash';
import { isInteractiveShell, parseSsh } from '../programs.ts';

// Which commands open a shell, and where.

export interface Opener {
  /** How replies name the shell, such as `ssh far`. */
  label: string;
  /** The other machine or the container. Undefined for a shell among the same files. */
  host?: string;
  /** The shell takes the place of the one that ran the command. */
  replaces?: boolean;
}

/** Programs that run the rest of their words, and their options that take a value. */
const WRAPPERS: Record<string, RegExp> = {
  exec: /^-a$/,
  command: /^$/,
  env: /^-[uC]$/,
  sudo: /^(?:-[A-Za-z]*[ugpCDRT]|--(?:user|group))$/,
  doas: /^-u$/,
  sshpass: /^-[pfdP]$/,
};

const LOCAL = /^(?:nix-shell|newgrp|script|nix (?:develop|shell)|(?:poetry|pipenv|hatch|pixi|devbox) shell)(?= |$)/;
const RUNS_ONE_COMMAND = /^(?:-[a-z]*c|--command(?:=.*)?|--run)$/;
const REMOTE =
  /^(?:(?:vagrant|fly|minikube|gcloud \w+|gh \w+) ssh|(?:multipass|limactl) shell|adb shell$|(?:toolbox|distrobox) enter|aws ssm start-session)(?= |$)/;

const CONTAINER = /^(?:docker|docker-compose|podman|nerdctl|kubectl|oc|lxc|incus)$/;
/** The options of those programs that take no value. */
const CONTAINER_SWITCH =
  /^(?:-[itdPTq]+|--(?:interactive|tty|stdin|rm|init|privileged|read-only|no-deps|service-ports|build|quiet)|--?[\w-]+=.*)$/;

/** The user's shell, whose name only the other side knows. */
const SHELL_VARIABLE = /^\$(?:SHELL|\{SHELL(?::?-[^}]*)?\})$/;
export const SOME_SHELL = 'shell';

const ALWAYS_INTERACTIVE = /^(?:lxc|incus) |compose |(?:attach|rsh)$/;

/** The shell that a program opens with these words, if it does. */
export function openerOf([first = '', ...args]: readonly string[]): Opener | undefined {
  if (SHELL_VARIABLE.test(first)) return openerOf(['sh', ...args]) && { label: SOME_SHELL };
  const name = basename(first);
  if (isInteractiveShell({ name, args: [first, ...args] })) return { label: name.replace(/^-/, '') };
  const valued = Object.hasOwn(WRAPPERS, name) ? WRAPPERS[name] : undefined;
  if (valued) return wrappedOpener(name, args, valued);
  if (name === 'ssh') {
    const { flags, destination, remote } = parseSsh(args);
    if (!destination || /[NWOfGTn]/.test(flags)) return undefined;
    return elsewhere('ssh', destination, remote.length === 0 ? { label: '' } : openerIn(remote.join(' ')));
  }
  if (CONTAINER.test(name)) return containerOpener(name, args);
  if (args.some((arg) => RUNS_ONE_COMMAND.test(arg))) return undefined;
  const operands = args.filter((arg) => !arg.startsWith('-'));
  if (name === 'su') return { label: ['su', ...operands.slice(-1)].join(' ') };
  if (name === 'chroot') return operands.length > 1 ? openerOf(operands.slice(1)) : { label: name };
  const words = [name, ...operands].join(' ');
  if (REMOTE.test(words)) return { label: words, host: words };
  const [label] = LOCAL.exec(words) ?? [];
  return label ? { label } : undefined;
}

/** The shell that a command line ends by opening, with its terminal for input. Of several, nobody can tell which is open. */
export function openerIn(code: string): Opener | undefined {
  const statements = parse(code).commands.map(commandsOf);
  // Its question could pass for the prompt.
  if (statements.flat().some(({ name }) => name?.value === 'read')) return undefined;
  const openersOf = (commands: Command[]) =>
    commands.flatMap((command) => (command.redirects.every(isOfErrors) && openerOf(wordsOf(command))) || []);
  return openersOf(statements.flat()).length === 1 ? openersOf(statements.at(-1) ?? [])[0] : undefined;
}

/** Whether a command does nothing but lead back to a shell. Any other that opens one may be meant to run inside it. */
export function reopens(code: string, { host, opener = '' }: { host?: string; opener?: string }): boolean {
  if (code.trim() === opener.trim()) return true;
  const wanted = openerIn(opener)?.host ?? host;
  return wanted !== undefined && !/[;&|\n`$]/.test(code.trim()) && openerIn(code)?.host === wanted;
}

export const isBareExit = (code: string) => /^\s*(?:exit|logout)(?: +\d+)?[\s;]*$/.test(code);

/** Whether a program gives its terminal to another machine, for a shell or for anything else. */
export const reachesElsewhere = ([first = '']: readonly string[]) =>
  /^(?:ssh|mosh.*|telnet)$/.test(basename(first)) || CONTAINER.test(basename(first));

/** Whether a command line ends by leaving its shell, and the code if it names one. */
export function exitIn(code: string): { code?: number } | undefined {
  const [found, number] = /(?:^|[;\n]|&&)\s*(?:exit|logout)(?: +(\d+))?[\s;]*(?:#.*\s*)?$/.exec(code) ?? [];
  return found ? { code: number === undefined ? undefined : Number(number) % 256 } : undefined;
}

/** Any other redirection takes the terminal away from the shell. */
const isOfErrors = ({ descriptor }: Redirection) => descriptor?.type === 'FileDescriptor' && descriptor.value === 2;

function commandsOf({ command, background }: Statement): Command[] {
  const parts = background ? [] : command.type === 'AndOr' ? command.commands : [command];
  return parts.filter((part) => part.type === 'Command');
}

const wordsOf = ({ name, args }: Command) =>
  [...(name ? [name] : []), ...args].map((word) => (word.type === 'Word' ? word.value : word.text));

function wrappedOpener(name: string, args: readonly string[], valued: RegExp): Opener | undefined {
  let start = 0;
  while (/^-|^\w+=/.test(args[start] ?? '')) start += valued.test(args[start] ?? '') ? 2 : 1;
  const asOther = name === 'sudo' || name === 'doas';
  if (start >= args.length)
    return asOther && args.some((arg) => /^(?:-[A-Za-z]*[is]|--login|--shell)$/.test(arg))
      ? { label: name }
      : undefined;
  const opener = openerOf(args.slice(start));
  if (name === 'exec') return opener && { ...opener, replaces: true };
  return opener && asOther ? { ...opener, label: `${name} ${opener.label}` } : opener;
}

function containerOpener(name: string, args: readonly string[]): Opener | undefined {
  const start = args.findIndex((arg) => /^(?:exec|run|attach|debug|rsh)$/.test(arg));
  if (start === -1) return undefined;
  let index = start + 1;
  while (args[index]?.startsWith('-')) index += CONTAINER_SWITCH.test(args[index] ?? '') ? 1 : 2;
  const target = args[index];
  const takesKeys = args
    .slice(start, index)
    .some((arg) => /^(?:-[a-zA-Z]*i[a-zA-Z]*|--interactive|--stdin)$/.test(arg));
  if (!takesKeys && !ALWAYS_INTERACTIVE.test([name, ...args.slice(0, start + 1)].join(' '))) return undefined;
  const command = args.slice(args.includes('--') ? args.indexOf('--') + 1 : index + 1);
  return target ? elsewhere(name, target, openerInContainer(command)) : undefined;
}

/** A container takes words, so a line such as `cd /app && bash` comes as the argument of `sh -c`. */
function openerInContainer(words: readonly string[]): Opener | undefined {
  const [program, option = '', code] = words;
  if (program === undefined) return { label: '' };
  const runsCode = code !== undefined && /^-l?c$/.test(option) && isInteractiveShell({ name: '', args: [program] });
  return runsCode ? openerIn(code) : openerOf(words);
}

/** `there` is what the program starts at the other end, which may be a further hop. */
function elsewhere(program: string, host: string, there: Opener | undefined): Opener | undefined {
  const label = `${program} ${host}`;
  return there && (there.host ? { label: `${label} > ${there.label}`, host: there.host } : { label, host });
}
