import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';

const SSHD = '/usr/sbin/sshd';

/** The server's own login shell runs this, which goes on to the shell that the client names in FAR_SHELL. */
const LOGIN = `cd "$HOME"; export SHELL="$(command -v "\${FAR_SHELL:-bash}")"
[ -z "$SSH_ORIGINAL_COMMAND" ] || exec "$SHELL" -c "$SSH_ORIGINAL_COMMAND"
exec "$SHELL" -l
`;

const LOGIN_SHELLS = ['zsh', 'fish', 'dash', 'mksh'];

/**
 * A real sshd on loopback, with scratch keys, settings and HOME. With `bin` first on PATH, `ssh far` logs in to bash,
 * and `ssh far-zsh` and the like to other shells. `ssh stranger` asks about the host's key first.
 * The benchmark uses this too, so it imports nothing of the tests.
 */
export async function startSshd() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tiller-sshd-')));
  const at = (name: string) => join(folder, name);
  const write = (name: string, ...lines: string[]) => writeFileSync(at(name), `${lines.join('\n')}\n`, { mode: 0o700 });
  // Without the last two, fish's first start spends many seconds reading every manual page.
  for (const name of ['bin', 'home/.local/share/fish/generated_completions', 'home/.cache/fish/generated_completions'])
    mkdirSync(at(name), { recursive: true });
  for (const key of ['host_key', 'user_key'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', at(key)]);
  // As root, sshd insists on this empty folder, which its service would make at boot.
  if (process.platform === 'linux' && process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true });

  write('login', LOGIN);
  write('home/.zshrc');
  write(
    'sshd_config',
    `HostKey ${at('host_key')}`,
    `AuthorizedKeysFile ${at('user_key.pub')}`,
    `ForceCommand exec /bin/sh ${at('login')}`,
    `SetEnv HOME=${at('home')} LANG=C.UTF-8`,
    'AcceptEnv FAR_SHELL',
    ...['StrictModes', 'UsePAM', 'PasswordAuthentication', 'KbdInteractiveAuthentication'].map((name) => `${name} no`),
    ...['PermitUserRC', 'PrintMotd', 'PrintLastLog'].map((name) => `${name} no`),
  );

  // Each connection gets an sshd of its own, as under inetd, so the port is ours from the start and can be cut.
  const sockets = new Set<Socket>();
  const exits: Promise<unknown>[] = [];
  const server = createServer({ noDelay: true }, (socket) => {
    const sshd = spawn(SSHD, ['-i', '-f', at('sshd_config'), '-E', at('log')], { stdio: ['pipe', 'pipe', 'ignore'] });
    exits.push(once(sshd, 'exit'));
    sockets.add(socket);
    socket.pipe(sshd.stdin).on('error', () => socket.destroy());
    sshd.stdout.pipe(socket).on('error', () => socket.destroy());
    socket.on('close', () => {
      sockets.delete(socket);
      sshd.stdin.destroy();
      sshd.stdout.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  write('known_hosts', `far ${readFileSync(at('host_key.pub'), 'utf8')}`);
  write(
    'ssh_config',
    ...LOGIN_SHELLS.map((shell) => `Host far-${shell}\nSetEnv FAR_SHELL=${shell}`),
    'Host far far-*\nHostKeyAlias far',
    `Host *\nHostName 127.0.0.1\nPort ${port}\nUser ${userInfo().username}`,
    `IdentityFile ${at('user_key')}\nIdentitiesOnly yes\nIdentityAgent none\nUpdateHostKeys no`,
    `UserKnownHostsFile ${at('known_hosts')}\nGlobalKnownHostsFile /dev/null`,
  );
  const ssh = execFileSync('/bin/sh', ['-c', 'command -v ssh'], { encoding: 'utf8' }).trim();
  write('bin/ssh', '#!/bin/sh', `exec ${ssh} -F ${at('ssh_config')} "$@"`);

  const disconnect = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    /** The remote shell's HOME, where it starts. */
    home: at('home'),
    /** Holds an `ssh` that knows only this server. */
    bin: at('bin'),
    /** For `ssh -F`. */
    config: at('ssh_config'),
    /** Cuts every connection, as a network that fails does. */
    disconnect,
    async stop() {
      server.close();
      disconnect();
      await Promise.all(exits);
      rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

export type Sshd = Awaited<ReturnType<typeof startSshd>>;
