import { basename } from 'node:path';
import { capture } from './execute.ts';
import { ascending, leaderFirst, type ProcessFacts, sharedScan, sumTraffic, withDescendants } from './facts.ts';
import { readTtyModes } from './tty-modes.ts';

const columns = (names: string) => names.split(' ').flatMap((name) => ['-o', `${name}=`]);
const ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(-?\d+)\s+(\S+)\s+(\S+)\s+(?:(\d+)-)?(\S+)\s+(.+)$/gm;

/** The number of the getsid system call. */
const GETSID = process.platform === 'darwin' ? 310 : process.arch === 'x64' ? 124 : 156;

const secondsOf = (clock: string) => clock.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);

const listProcesses = sharedScan(async () => {
  const { stdout } = await capture('ps', ['-A', '-ww', ...columns('pid ppid pgid tpgid tty stat etime comm')]);
  return [...stdout.matchAll(ROW)]
    .filter((row) => !row[6]?.startsWith('Z'))
    .map(([, pid, parent, group, foregroundGroup, tty = '?', state = '', days = '0', age = '', command = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      foregroundGroup: Number(foregroundGroup),
      tty: tty.startsWith('?') ? undefined : `/dev/${tty}`,
      leadsSession: state.includes('s'),
      startedAt: Date.now() - (Number(days) * 86_400 + secondsOf(age)) * 1000,
      name: basename(command.trim()).replace(/^-/, ''),
    }));
});

/** Apple's `ps` prints 0 for every session, so the system's Perl asks the kernel. Without it, the terminal has to tell. */
const listMembers = sharedScan(async () => {
  const rows = await listProcesses();
  const script = `print $_, " ", syscall(${GETSID}, 0 + $_), "\\n" for @ARGV`;
  const { stdout } = await capture('perl', ['-e', script, ...rows.map(({ pid }) => String(pid))]);
  const sessions = new Map([...stdout.matchAll(/^(\d+) (\d+)$/gm)].map(([, pid, id]) => [Number(pid), Number(id)]));
  const leaders = new Map(rows.filter((row) => row.leadsSession && row.tty).map(({ tty, pid }) => [tty, pid]));
  return rows.map((row) => ({
    ...row,
    session: sessions.get(row.pid) ?? leaders.get(row.tty) ?? row.group,
    hasTerminal: row.tty !== undefined,
  }));
});

const listEnvironments = sharedScan(() => capture('ps', ['axeww', ...columns('pid command')]));

/** One field of each open file that `lsof` selects: `n` is its name, and `t` its type. */
async function openFiles(pids: readonly number[], selection: readonly string[], field = 'n'): Promise<string[]> {
  if (pids.length === 0) return [];
  const { stdout } = await capture('lsof', ['-nP', '-a', '-p', pids.join(','), ...selection, `-F${field}`]);
  return stdout.split('\n').flatMap((line) => (line.startsWith(field) ? [line.slice(1)] : []));
}

/** Process facts from `ps`, `lsof` and the terminal's modes, for macOS. */
export const psFacts: ProcessFacts = {
  async foreground({ leader }) {
    const all = await listProcesses();
    const group = all.find(({ pid }) => pid === leader)?.foregroundGroup;
    return leaderFirst(all.filter((row) => row.group === group));
  },

  async listening({ tty }) {
    const modes = await readTtyModes(tty);
    return modes && !modes.canonical ? 'polling' : 'unknown';
  },

  async members({ leader, tty }) {
    const all = await listProcesses();
    const onTerminal = all.filter((row) => row.tty === tty || row.pid === leader);
    return withDescendants(all, onTerminal);
  },

  async families(leaders) {
    const [all, { stdout }] = await Promise.all([
      listProcesses(),
      capture('ps', ['-A', '-ww', ...columns('pid rss time args')]),
    ]);
    const rows = [...stdout.matchAll(/^\s*(\d+)\s+(\d+)\s+(?:\d+-)?(\S+)\s+(.*)$/gm)];
    const usage = new Map(rows.map(([, pid, ...rest]) => [Number(pid), rest]));
    return leaders.map((leader) => {
      const root = all.filter(({ pid }) => pid === leader);
      return withDescendants(all, root).map((row) => {
        const [kibibytes = '0', time = '0', args = ''] = usage.get(row.pid) ?? [];
        return {
          ...row,
          inFront: row.group === root[0]?.foregroundGroup,
          args: args.split(' '),
          cpuSeconds: secondsOf(time),
          memoryBytes: Number(kibibytes) * 1024,
        };
      });
    });
  },

  async traffic() {
    const { stdout } = await capture('netstat', ['-ibn']);
    return sumTraffic([...stdout.matchAll(/^(?!lo)\S+\s+\d+\s+<Link#\d+>.*\s(\d+)\s+\d+\s+\d+\s+(\d+)\s+\d+\s*$/gm)]);
  },

  all: listMembers,

  async carrying(entry) {
    const { stdout } = await listEnvironments();
    const lines = stdout.split('\n').filter((line) => `${line} `.includes(` ${entry} `));
    return lines.map((line) => Number.parseInt(line, 10));
  },

  async streamOf(pid, fd) {
    const [type = ''] = await openFiles([pid], ['-d', String(fd)], 't');
    if (/^(PIPE|FIFO|unix)$/.test(type)) return 'pipe';
    return type === 'REG' ? 'file' : undefined;
  },

  async ports(pids) {
    const addresses = await openFiles(pids, ['-iTCP', '-sTCP:LISTEN']);
    return ascending(addresses.map((address) => Number(address.slice(address.lastIndexOf(':') + 1))));
  },

  async listeners(port) {
    const { stdout } = await capture('lsof', ['-nP', '-t', `-iTCP:${port}`, '-sTCP:LISTEN']);
    return stdout.match(/\d+/g)?.map(Number);
  },

  cwd: async (pid) => (await openFiles([pid], ['-d', 'cwd']))[0],
};
