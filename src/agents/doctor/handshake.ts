import { once } from 'node:events';
import { z } from 'zod';
import { isRecord, type JsonObject, parseJson } from '../../core/json.ts';
import { VERSION } from '../../core/version.ts';
import { spawnTethered } from '../../process/child.ts';
import { sendSignal } from '../../process/identity.ts';
import type { Launch } from './registration.ts';

const MAX_OUTPUT_LENGTH = 4 * 1024 * 1024;
const KEPT_ERROR_LENGTH = 4000;

/** How long the last words of a server that has exited may take to arrive. */
const DRAIN_MS = 200;

const greeting = z.object({ serverInfo: z.object({ name: z.string(), version: z.string() }) });
const toolList = z.object({ tools: z.array(z.object({ name: z.string() })) });

export type Handshake =
  | { outcome: 'answered'; name: string; version: string; tools: number }
  | { outcome: 'junk' | 'exited' | 'silent'; said: string };

/**
 * Starts a server, greets it and lists its tools. It speaks for itself, as the SDK's client passes over the stray lines
 * that it is here to find. The server and all that it started are gone when this resolves.
 */
export async function shakeHands({ program, args, cwd, env }: Launch, timeoutMs: number): Promise<Handshake> {
  const child = spawnTethered([program, ...args], { cwd, env, stdio: ['pipe', 'pipe', 'pipe', 'ignore'] });
  const exited = once(child, 'exit').catch(() => {});
  const timers: NodeJS.Timeout[] = [];
  const handshake = await new Promise<Handshake>((resolve) => {
    let [pending, errors] = ['', ''];
    let server: z.infer<typeof greeting>['serverInfo'] | undefined;
    const send = (message: JsonObject) => child.stdin?.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const receive = (line: string) => {
      const message = parseJson(line);
      if (!isRecord(message) || message.jsonrpc !== '2.0') return resolve({ outcome: 'junk', said: line });
      if (message.method !== undefined) return;
      const listed = toolList.safeParse(message.result).data;
      if (server && listed) return resolve({ outcome: 'answered', ...server, tools: listed.tools.length });
      server = greeting.safeParse(message.result).data?.serverInfo;
      if (!server) return resolve({ outcome: 'junk', said: line });
      send({ method: 'notifications/initialized' });
      send({ id: 2, method: 'tools/list' });
    };
    const giveUp = (outcome: 'exited' | 'silent') =>
      resolve(pending.trim() ? { outcome: 'junk', said: pending } : { outcome, said: errors });
    child.stdin?.on('error', () => {});
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      const lines = (pending + text).split('\n');
      pending = lines.pop() ?? '';
      for (const line of lines) if (line.trim()) receive(line);
      if (pending.length > MAX_OUTPUT_LENGTH) giveUp('silent');
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      errors = (errors + text).slice(-KEPT_ERROR_LENGTH);
    });
    child.on('error', ({ message }) => resolve({ outcome: 'exited', said: message }));
    // The timer may fire before the pipes have been read, on a busy machine.
    child.on('exit', () => timers.push(setTimeout(() => setImmediate(giveUp, 'exited'), DRAIN_MS)));
    timers.push(setTimeout(giveUp, timeoutMs, 'silent'));
    const clientInfo = { name: 'tiller-doctor', version: VERSION };
    send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } });
  });
  if (child.pid) sendSignal(-child.pid, 'SIGKILL');
  await exited;
  for (const timer of timers) clearTimeout(timer);
  for (const stream of child.stdio ?? []) stream?.destroy();
  return handshake;
}
