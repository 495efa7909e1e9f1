import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE } from '../../core/files.ts';
import { timeForName } from '../../core/paths.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { encodePaste } from '../../terminal/input/typing.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import type { TerminalBlock } from '../model/blocks/terminal.ts';
import type { WindowServices } from '../model/services.ts';

type Pasted = { text: string } | { paths: string[] } | { extension: string; data: string };

/** Files arrive as quoted paths. A picture, which comes in base64, is saved to get one. */
export async function paste(
  block: TerminalBlock,
  pasted: Pasted,
  call: SupervisedCall & WindowServices<'pictures'>,
): Promise<void> {
  if ('data' in pasted) {
    const { pictures } = call;
    const path = join(pictures.open(), `pasted-${timeForName()}.${pasted.extension}`);
    writeFileSync(path, pasted.data, { encoding: 'base64', mode: PRIVATE_FILE });
    pictures.grew(pasted.data.length);
    return paste(block, { paths: [path] }, call);
  }
  const text = 'text' in pasted ? pasted.text : pasted.paths.map((path) => `${shellQuote(path)} `).join('');
  if (text) await block.type(encodePaste(block.requireSession().requireShell(), text), call);
}
