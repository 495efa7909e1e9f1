import { expect } from 'vitest';
import { CONTROL_TEXT, HOSTILE_TEXT, readWhole } from '../support/hostile-output.ts';
import { testIn } from './support/client.ts';
import { codexScript, PROFILES } from './support/profiles.ts';

for (const { id, name } of Object.values(PROFILES)) {
  testIn(id)(`in ${name}, a model gets every reply whole, and is told where one is cut`, async ({ client, box }) => {
    await client.setUp();
    const { chat, exited } = client.headless();
    const call = chat.call.bind(chat);

    const hostile = box.write('hostile.txt', HOSTILE_TEXT);
    expect(await readWhole(call, `cat '${hostile}'`)).toBe(HOSTILE_TEXT);
    expect(await readWhole(call, `cat '${box.write('control.txt', CONTROL_TEXT)}'`, 'raw')).toContain(CONTROL_TEXT);

    // A screen has no cursor to go on from.
    const { session_id } = await call('os_create_session', { cols: 1000, rows: 200, wait_for_previous: true });
    await call('os_run', { session_id, command: `cat '${hostile}'`, max_bytes: 1 });
    const screen = await call('os_read_output', { session_id, format: 'screen', max_bytes: 1_000_000 });
    expect(screen).toMatchObject({ ok: true, exit_code: 0, cut: { fields: ['/output'] } });
    expect(JSON.parse(await readWhole(call, `cat '${screen.cut.file}'`)).output).toContain('"'.repeat(1000));

    // Claude Code would cut this as an error, and Gemini CLI would show it twice.
    const badName = '='.repeat(12_000);
    const refusal = await call('os_create_session', { env: { [badName]: '' } });
    expect(refusal).toMatchObject({ error: 'invalid_argument', field: `env.${badName}` });

    await chat.say('Done');
    expect(await exited).toMatchObject({ code: 0 });
  });
}

testIn('codex')(
  'Codex can show all the tools at once, and a reply that its script prints as an object',
  async ({ client, box }) => {
    await client.setUp();
    const { chat, exited } = client.headless();
    expect((await chat.request()).raw).toMatch(/mcp__tiller: Use Tiller for [^\\]*\(window_run\)\./);

    const { text: tools } = await chat.use(
      codexScript("text(ALL_TOOLS.filter(({ name }) => name.includes('tiller')));"),
    );
    expect(Buffer.byteLength(tools)).toBeLessThan(25_000);
    expect(tools).not.toContain('truncated');
    expect(tools).toContain('Default 1800.');

    const args = { command: `cat '${box.write('quotes.txt', '"'.repeat(100_000))}'`, max_bytes: 100_000 };
    const { text } = await chat.use(codexScript(`text(await tools.mcp__tiller__os_run(${JSON.stringify(args)}));`));
    const { content } = JSON.parse(text.slice(text.indexOf('{')));
    expect(JSON.parse(content[0].text)).toMatchObject({ has_more: true, exit_code: 0 });
    await chat.say('Done');
    await exited;
  },
);
