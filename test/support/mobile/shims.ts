import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { delimiter, join } from 'node:path';
import { type Listening, listen } from './loopback.ts';

/** One run of a device command. */
export interface Call {
  argv: string[];
  out(data: string | Buffer): void;
  err(text: string): void;
  /** That many bytes of stdin, or fewer if it ends. */
  read(count?: number): Promise<Buffer>;
  /** Settles when the process has gone. */
  ended: Promise<void>;
}

const REAL = ['grep', 'head', 'tail', 'sleep'];
/** bash reads a socket a byte at a time and can't hold a NUL, so anything long or binary goes through a file. */
const INLINE_BYTES = 2048;

export function hostProgram(name: string): string {
  const found = (process.env.PATH ?? '').split(delimiter).find((folder) => existsSync(join(folder, name)));
  if (!found) throw new Error(`The stand-in phone needs ${name}.`);
  return join(found, name);
}

/** It sends its arguments, then obeys records: a letter, some text and a NUL. */
const script = (port: number) => `#!${hostProgram('bash')} --norc
exec 3<>/dev/tcp/127.0.0.1/${port} || exit 1
printf '%s\\0' "$#" "\${0##*/}" "$@" >&3
while IFS= read -r -d '' record <&3; do
  data=\${record:1}
  case \${record:0:1} in
    o) printf %s "$data" ;;
    e) printf %s "$data" >&2 ;;
    f) '${hostProgram('cat')}' "$data" 3>&- || exit 141 ;;
    i) head -c "\${data%% *}" >"\${data#* }" 3>&-; printf . >&3 ;;
    x) exit "$data" ;;
  esac
done
exit 137
`;

function converse(socket: Socket, argv: string[], newFile: () => string): Call {
  const files: string[] = [];
  const send = (letter: string, data: string | Buffer) =>
    socket.write(Buffer.concat([Buffer.from(letter), Buffer.from(data), Buffer.from([0])]));
  const file = () => {
    const path = newFile();
    files.push(path);
    return path;
  };
  const ended = new Promise<void>((resolve) => socket.on('close', () => resolve()));
  socket.on('close', () => {
    for (const path of files) rmSync(path, { force: true });
  });
  return {
    argv,
    ended,
    err: (text) => send('e', text),
    out(data) {
      if (!socket.writable || !data.length) return;
      if (data.length <= INLINE_BYTES && !data.includes('\0')) return void send('o', data);
      const path = file();
      writeFileSync(path, data);
      send('f', path);
    },
    read(count = 2 ** 31 - 1) {
      const path = file();
      send('i', `${count} ${path}`);
      return new Promise((resolve) => {
        socket.once('data', () => resolve(readFileSync(path)));
        ended.then(() => resolve(Buffer.alloc(0)));
      });
    },
  };
}

/** Fills `folder/bin` with programs of these names, each of which has `run` do its work and give its exit code. */
export async function startShims(
  folder: string,
  names: string[],
  run: (call: Call) => Promise<number>,
): Promise<Listening> {
  let files = 0;
  const server = createServer((socket) => {
    let sent = Buffer.alloc(0);
    socket.on('data', async function gather(chunk) {
      sent = Buffer.concat([sent, chunk]);
      const [count, ...argv] = sent.toString().split('\0').slice(0, -1);
      if (argv.length !== Number(count) + 1) return;
      socket.off('data', gather);
      const call = converse(socket, argv, () => join(folder, `data-${++files}`));
      // The shim closes the connection, once it has read the files.
      socket.write(`x${await run(call)}\0`);
    });
  });
  const [bin, shim] = [join(folder, 'bin'), join(folder, 'shim')];
  mkdirSync(bin);
  for (const name of REAL) symlinkSync(hostProgram(name), join(bin, name));
  for (const name of names) symlinkSync(shim, join(bin, name));
  symlinkSync(hostProgram('mksh'), join(bin, 'sh'));
  const listening = await listen(server);
  writeFileSync(shim, script(listening.port), { mode: 0o755 });
  return listening;
}
