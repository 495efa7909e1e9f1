// A Tiller Script. It shops in the page that is open in the window, and asserts on what that page shows.
import { setTimeout as pause } from 'node:timers/promises';

export async function main(ctx) {
  // A failed command doesn't throw by itself.
  const call = async (command, args = {}) => {
    const reply = await ctx.call(command, args);
    if (!reply.ok) throw new Error(`${command} failed: ${JSON.stringify(reply.error)}`);
    return reply;
  };

  const { result: window } = await call('window_state');
  const target = window.tabs.flatMap((tab) => tab.blocks).find((block) => block.view === 'page')?.target;
  if (!target) throw new Error('The shop is not open in the window.');

  for (const button of ['Empty the cart', 'Add Stoneware mug', 'Add Stoneware mug', 'Add Pour-over kettle']) {
    await call('web-click', { ...target, selector: { role: 'button', label: button } });
    await pause(ctx.inputs.pauseMs ?? 0);
  }

  const { result, evidence } = await call('web-dom', target);
  const expectText = (what, pattern, wanted) => {
    const shown = pattern.exec(result.dom.bodyText)?.[1] ?? 'missing';
    const name = `${what} is ${shown}${shown === wanted ? '' : `, and should be ${wanted}`}`;
    return ctx.assert({ name, condition: shown === wanted, evidence });
  };
  await expectText('The number of mugs', /mug\s+× (\d+)/, '2');
  await expectText('The total', /Total\s+(\S+)/, '$72.00');
}
