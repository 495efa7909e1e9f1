import { basename } from 'node:path';
import { procLink, readProc, readStat } from './linux/stat.ts';

/** How a process was started. What it has changed in its environment since doesn't show. */
export interface Invocation {
  program: string;
  args: string[];
  env: Record<string, string>;
}

/** Apple's `ps` joins arguments and variables with spaces, so the system's Perl asks the kernel for KERN_PROCARGS2. */
const PRINT_PROCARGS = `
  my ($name, $size, $data) = (pack("i3", 1, 49, $ARGV[0]), pack("Q", 1 << 20), "\\0" x (1 << 20));
  syscall(202, $name, 3, $data, $size, 0, 0) == 0 and print substr($data, 0, unpack("Q", $size))`;

function outputOf(program: string, ...args: string[]): Buffer {
  // Loaded late: the command line's start-up time is mostly the modules it loads.
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  return spawnSync(program, args, { env: {}, timeout: 5000, maxBuffer: 2 << 20 }).stdout ?? Buffer.alloc(0);
}

/** From `NAME=value` entries. */
export function environmentFrom(entries: readonly string[]): Record<string, string> {
  return Object.fromEntries(entries.flatMap((entry) => (/^[^=]+=/.test(entry) ? [entry.split(/=(.*)/s, 2)] : [])));
}

/** The count of arguments, the program, padding, the arguments, the variables, and after a gap the loader's own. */
export function parseProcargs(data: Buffer): Invocation | undefined {
  const [, program, rest] = /^([^\0]+)\0+(.*)$/s.exec(data.toString('utf8', 4)) ?? [];
  if (program === undefined || rest === undefined) return undefined;
  const strings = rest.split('\0');
  const args = strings.splice(0, data.readInt32LE());
  const variables = strings.slice(0, [...strings, ''].indexOf(''));
  return { program, args, env: environmentFrom(variables) };
}

function invocationOf(pid: number): Invocation | undefined {
  if (process.platform !== 'linux') return parseProcargs(outputOf('/usr/bin/perl', '-e', PRINT_PROCARGS, String(pid)));
  const [args = [], variables = []] = ['cmdline', 'environ'].map((file) => readProc(`${pid}/${file}`)?.split('\0'));
  return { program: procLink(`${pid}/exe`) ?? '', args: args.slice(0, -1), env: environmentFrom(variables) };
}

function parentOf(pid: number): number {
  if (process.platform === 'linux') return readStat(pid)?.parent ?? 0;
  return Number(outputOf('/bin/ps', '-o', 'ppid=', '-p', String(pid)).toString());
}

/** A process, and each one above it. */
export function* ancestorsFrom(first: number): Generator<Invocation & { pid: number }> {
  for (let pid = first; pid > 0; pid = parentOf(pid)) {
    const invocation = invocationOf(pid);
    if (invocation) yield { pid, ...invocation };
  }
}

/** The nearest process above this one, or between it and `from`, whose program or script has such a name. */
export function findAncestor(name: RegExp, from = process.ppid): (Invocation & { pid: number }) | undefined {
  for (const invocation of ancestorsFrom(from)) {
    if (invocation.pid === process.pid) break;
    const [program = '', ...rest] = invocation.args;
    const script = /^(node|bun)/.test(basename(program)) ? rest.find((arg) => !arg.startsWith('-')) : undefined;
    if (name.test(basename(script ?? program))) return invocation;
  }
  return undefined;
}
