import { basename } from 'node:path';
import { type Command, parse, type Statement } from 'unbash';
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

/** The shell that a program opens with these words, if it does. */
export function openerOf([first = '', ...args]: readonly string[]): Opener | undefined {
  const name = basename(first);
  if (isInteractiveShell({ name, args: [first, ...args] })) return { label: name.replace(/^-/, '') };
  const valued = Object.hasOwn(WRAPPERS, name) ? WRAPPERS[name] : undefined;
  if (valued) return wrappedOpener(name, args, valued);
  if (name === 'ssh') {
    const { flags, destination, remote } = parseSsh(args);
    if (!destination || /[NWOfG]/.test(flags)) return undefined;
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

/** The shell that a command line ends by opening, with its terminal for input. */
export function openerIn(code: string): Opener | undefined {
  const statements = parse(code).commands;
  // Its question could pass for the prompt.
  if (statements.flatMap(commandsOf).some(({ name }) => name?.value === 'read')) return undefined;
  const commands = statements.slice(-1).flatMap(commandsOf);
  const openers = commands.filter(({ redirects }) => redirects.length === 0).map((it) => openerOf(wordsOf(it)));
  return openers.find(Boolean);
}

/** Whether a program gives its terminal to another machine, for a shell or for anything else. */
export const reachesElsewhere = ([first = '']: readonly string[]) =>
  /^(?:ssh|mosh.*|telnet)$/.test(basename(first)) || CONTAINER.test(basename(first));

/** Whether a command line ends by leaving its shell, and the code if it names one. */
export function exitIn(code: string): { code?: number } | undefined {
  const [found, number] = /(?:^|[;\n]|&&)\s*(?:exit|logout)(?: +(\d+))?[\s;]*$/.exec(code) ?? [];
  return found ? { code: number === undefined ? undefined : Number(number) % 256 } : undefined;
}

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
  const command = args.slice(args.includes('--') ? args.indexOf('--') + 1 : index + 1);
  return target ? elsewhere(name, target, command.length === 0 ? { label: '' } : openerOf(command)) : undefined;
}

/** `there` is what the program starts at the other end, which may be a further hop. */
function elsewhere(program: string, host: string, there: Opener | undefined): Opener | undefined {
  const label = `${program} ${host}`;
  return there && (there.host ? { label: `${label} > ${there.label}`, host: there.host } : { label, host });
}
