import { describe, expect } from 'vitest';
import { testIn } from './support/client.ts';
import { codexScript, PROFILES } from './support/profiles.ts';

/** Longer than the wait that any client gets, and than the minute which opencode allows without progress. */
const BUILD = { command: 'for step in $(seq 65); do echo "step $step"; sleep 1; done', until_done: true };

/** Without the first line, Codex gives the model a turn after 30 s, and the call goes on behind it. */
const IN_CODEX = `// @exec: {"yield_time_ms": 120000}
text((await tools.mcp__tiller__os_run(${JSON.stringify(BUILD)})).content[0].text);`;

describe.concurrent('a build of over a minute is one call', () => {
  for (const { id, name } of Object.values(PROFILES)) {
    testIn(id)(`in ${name}`, { timeout: 300_000 }, async ({ client }) => {
      await client.setUp();
      const { chat, exited } = client.headless();
      const { text } = await (id === 'codex' ? chat.use(codexScript(IN_CODEX)) : chat.tool('os_run', BUILD));
      const reply = JSON.parse(client.profile.replyIn(text) || JSON.stringify(text));
      expect(reply).toMatchObject({ done: true, exit_code: 0, output: expect.stringContaining('step 65') });
      await chat.say('Done');
      expect(await exited).toMatchObject({ code: 0 });
    });
  }
});
