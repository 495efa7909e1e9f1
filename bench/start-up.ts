import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { faster, type Result, sideBySide, timed, within } from './measure.ts';
import { ROOT, type Scratch, TILLER } from './scratch.ts';

const PLAYWRIGHT_MCP = join(ROOT, 'bench/node_modules/@playwright/mcp/cli.js');

export async function mcpStart(scratch: Scratch): Promise<Result[]> {
  const listTools = async (...args: string[]) => {
    const start = performance.now();
    const client = await scratch.connect(...args);
    assert((await client.listTools()).tools.length > 0);
    const time = performance.now() - start;
    await client.close();
    return time;
  };
  const times = await sideBySide(
    15,
    () => listTools(TILLER, 'mcp'),
    () => listTools(PLAYWRIGHT_MCP, '--headless', '--isolated'),
  );
  return [faster('MCP start to `tools/list`', 'Playwright MCP', times, 3)];
}

export async function cliStart(scratch: Scratch): Promise<Result[]> {
  scratch.tiller('session', 'new');
  const list = () => timed(() => assert.match(scratch.tiller('session', 'list'), /s1/));
  const times = await sideBySide(60, list, () => timed(() => scratch.run(process.execPath, '-e', '0')));
  return [within('`tiller session list`', '`node -e 0`', times, 1.6)];
}

export async function guardStart(scratch: Scratch): Promise<Result[]> {
  const command = 'cd src && npm test 2>&1 | tee ../test.log && git commit -am "$(date)" && cp test.log /etc/';
  const input = JSON.stringify({ session_id: 'bench', cwd: scratch.home, tool_name: 'Bash', tool_input: { command } });
  const guard = () => execFileSync(process.execPath, [TILLER, 'guard'], { env: scratch.env, input, encoding: 'utf8' });
  const times = await sideBySide(
    60,
    () => timed(() => assert.match(guard(), /"deny"/)),
    () => timed(() => scratch.run(process.execPath, '-e', '0')),
  );
  return [within('`tiller guard`, refusing the last of four commands', '`node -e 0`', times, 4)];
}
