import type { Phone } from './phone.ts';
import type { Call } from './shims.ts';

/** A device command. It gives what it prints, and throws `Exit` to fail. */
export type Command = (phone: Phone, args: string[], call: Call) => Printed | Promise<Printed>;
type Printed = string | Buffer | undefined;

export class Exit extends Error {
  constructor(
    readonly code: number,
    readonly stderr = '',
    readonly stdout = '',
  ) {
    super(stderr);
  }
}

export const lines = (...rows: string[]) => rows.map((row) => `${row}\n`).join('');

/** How a system service's shell command reports a Java exception. */
export const exception = (command: string, text: string) =>
  new Exit(
    255,
    lines(
      '',
      `Exception occurred while executing '${command}':`,
      `java.lang.${text}`,
      '\tat com.android.modules.utils.BasicShellCommandHandler.exec(BasicShellCommandHandler.java:97)',
      '\tat android.os.ShellCommand.exec(ShellCommand.java:38)',
    ),
  );

/** Reads options as Android's services do: only up to the first word that is not one. `takes` counts their values. */
export function options(command: string, args: string[], takes: Record<string, number>) {
  const rest = [...args];
  const given: [name: string, ...values: string[]][] = [];
  for (let name = rest[0]; name?.startsWith('-'); name = rest[0]) {
    const count = takes[name];
    if (count === undefined) throw exception(command, `IllegalArgumentException: Unknown option: ${name}`);
    if (rest.length <= count) throw exception(command, `IllegalArgumentException: Argument expected after "${name}"`);
    given.push([name, ...rest.splice(0, count + 1).slice(1)]);
  }
  const find = (name: string) => given.findLast(([other]) => other === name);
  return { rest, given, has: (name: string) => Boolean(find(name)), get: (name: string) => find(name)?.[1] };
}

/** A command whose first argument picks what it does. */
export const subcommands =
  (table: Record<string, Command>): Command =>
  (phone, [name = '', ...args], call) => {
    const command = table[name];
    if (!command) throw new Exit(255, '', `Unknown command: ${name}\n`);
    return command(phone, args, call);
  };
