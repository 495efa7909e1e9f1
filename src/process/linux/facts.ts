import { existsSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { ascending, leaderFirst, type ProcessFacts, sharedScan, sumTraffic, withDescendants } from '../facts.ts';
import { listeningOf } from './listening.ts';
import { listProc, type ProcessStat, procLink, readProc, readStat, TICKS_PER_SECOND } from './stat.ts';

const TCP_LISTEN = '0A';

const listPids = () => readdirSync('/proc').map(Number).filter(Number.isInteger);
const listProcesses = () => listPids().flatMap((pid) => readStat(pid) ?? []);

const allMembers = sharedScan(() => {
  // The clock is read last, so that a delay between the two can't make a job look older than its command.
  const uptimeMs = Number.parseFloat(readProc('uptime') ?? '') * 1000;
  const bootedAt = Date.now() - uptimeMs;
  const startedAt = ({ started }: ProcessStat) => bootedAt + (Number(started) * 1000) / TICKS_PER_SECOND;
  return listProcesses().map((stat) => ({ ...named(stat), startedAt: startedAt(stat) }));
});

const allEnvironments = sharedScan(() => listPids().map((pid) => ({ pid, env: `\0${readProc(`${pid}/environ`)}` })));

/** Walking down from one process is far cheaper than listing them all, where the kernel supports it. */
function familyOf(root: ProcessStat): ProcessStat[] {
  if (!existsSync(`/proc/${root.pid}/task/${root.pid}/children`)) return listProcesses();
  const family = [root];
  for (const { pid } of family) {
    for (const thread of listProc(`${pid}/task`)) {
      const children = readProc(`${pid}/task/${thread}/children`)?.match(/\d+/g) ?? [];
      family.push(...children.flatMap((child) => readStat(Number(child)) ?? []));
    }
  }
  return family;
}

/** Some runtimes give their main thread a name that says nothing about the program. */
function named(stat: ProcessStat): ProcessStat {
  if (!stat.name.endsWith('MainThread')) return stat;
  return { ...stat, name: basename(readProc(`${stat.pid}/cmdline`)?.split('\0')[0] || stat.name) };
}

const socketInodes = (pid: number) =>
  listProc(`${pid}/fd`).flatMap((fd) => procLink(`${pid}/fd/${fd}`)?.match(/^socket:\[(\d+)\]$/)?.[1] ?? []);

function listeningSockets(): { port: number; inode: string }[] {
  const rows = `${readProc('net/tcp')}${readProc('net/tcp6')}`.split('\n').map((row) => row.trim().split(/\s+/));
  return rows
    .filter((columns) => columns[3] === TCP_LISTEN)
    .map((columns) => ({ port: Number.parseInt(columns[1]?.split(':')[1] ?? '', 16), inode: columns[9] ?? '' }));
}

export const linuxFacts: ProcessFacts = {
  async foreground({ leader }) {
    const root = readStat(leader);
    if (!root) return [];
    return leaderFirst(familyOf(root).filter(({ group }) => group === root.foregroundGroup)).map(named);
  },

  listening: async ({ tty }, job) => listeningOf(tty, job),

  async members({ leader }) {
    const all = await allMembers();
    const onTerminal = all.filter(({ pid, session }) => session === leader || pid === leader);
    return withDescendants(all, onTerminal);
  },

  async families(leaders) {
    return leaders.map((leader) => {
      const root = readStat(leader);
      return (root ? withDescendants(familyOf(root), [root]) : []).map((stat) => ({
        ...named(stat),
        inFront: stat.group === root?.foregroundGroup,
        // Most callers want these two of few processes.
        get args() {
          return readProc(`${stat.pid}/cmdline`)?.split('\0').filter(Boolean) ?? [];
        },
        get memoryBytes() {
          return Number(/^VmRSS:\s*(\d+)/m.exec(readProc(`${stat.pid}/status`) ?? '')?.[1] ?? 0) * 1024;
        },
      }));
    });
  },

  async traffic() {
    const rows = [...(readProc('net/dev') ?? '').matchAll(/^\s*(?!lo:)\S+:\s*(\d+)(?:\s+\d+){7}\s+(\d+)/gm)];
    return sumTraffic(rows);
  },

  all: allMembers,

  async carrying(entry) {
    return (await allEnvironments()).filter(({ env }) => env.includes(`\0${entry}\0`)).map(({ pid }) => pid);
  },

  async streamOf(pid, fd) {
    const target = procLink(`${pid}/fd/${fd}`) ?? '';
    if (/^(pipe|socket):/.test(target)) return 'pipe';
    return /^\/(?!dev\/)/.test(target) ? 'file' : undefined;
  },

  async ports(pids) {
    const inodes = new Set(pids.flatMap(socketInodes));
    if (inodes.size === 0) return [];
    return ascending(listeningSockets().flatMap(({ inode, port }) => (inodes.has(inode) ? port : [])));
  },

  async listeners(port) {
    const inodes = listeningSockets().flatMap((socket) => (socket.port === port ? socket.inode : []));
    if (inodes.length === 0) return undefined;
    return listPids().filter((pid) => socketInodes(pid).some((inode) => inodes.includes(inode)));
  },

  cwd: async (pid) => procLink(`${pid}/cwd`),
};
