import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Starts a server program, waits until `url` answers, and gives the function that ends it. */
export async function startServer(
  [program, ...args]: [string, ...string[]],
  options: { cwd: string; env: Record<string, string> },
  url: string,
): Promise<() => Promise<void>> {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let log = '';
  let running = true;
  const hear = (text: unknown) => {
    log = `${log}${text}`.slice(-4000);
  };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', hear);
  const ended = new Promise((resolve) => child.on('error', hear).on('close', resolve)).then(() => {
    running = false;
  });
  async function stop() {
    child.kill();
    await ended;
  }
  const answers = () =>
    fetch(url).then(
      ({ ok }) => ok,
      () => false,
    );
  for (const deadline = Date.now() + 120_000; !(await answers()); await setTimeout(100)) {
    if (running && Date.now() < deadline) continue;
    await stop();
    throw new Error(`${program} didn't start. It printed:\n${log}`);
  }
  return stop;
}
