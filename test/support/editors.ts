import { build } from 'esbuild';
import { expect } from 'vitest';
import type { Site } from './site.ts';
import type { Page } from './web.ts';

/** Indenting, closing of brackets and completing would each change this. */
export const CODE = `function f(a, b) {\n      if (a) { return ["x", 'y'];\n\n\t}  \n  const con\n}\n<p>é 🙂\n`;

/** No editor draws all of these lines. */
export const LONG_CODE = Array.from({ length: 600 }, (_, index) => `  line${index} = [${index}];`).join('\n');

/** A module with its packages from `folder`. `on` serves it, and gives the HTML that loads it. */
export function bundled(folder: string, contents: string) {
  return {
    async on(site: Site): Promise<string> {
      const { outputFiles } = await build({
        stdin: { contents, resolveDir: folder, loader: 'jsx' },
        bundle: true,
        write: false,
        outdir: 'out',
        jsx: 'automatic',
        loader: { '.ttf': 'empty', '.png': 'empty' },
        define: { 'process.env.NODE_ENV': '"production"' },
      });
      const tags = outputFiles.map(({ path, text }) => {
        if (path.endsWith('.css')) return `<style>${text}</style>`;
        const url = site.route('/bundle.js', (_, response) => response.end(text));
        return `<script src="${url}"></script>`;
      });
      return `<div id="app" style="height:300px"></div>${tags.toReversed().join('')}`;
    },
  };
}

/** For a page with one editor that holds "old text", and whose `text()` gives what the editor's own model holds. */
export async function expectReplaced(page: Page, values: string[]): Promise<void> {
  await page.call('web-wait', { selector: { role: 'input' } });
  const { nodes } = (await page.call('web-observe')).summary as Page['summary'];
  const [input, ...others] = nodes.filter(({ role }) => role === 'input');
  expect([input, ...others]).toMatchObject([{ value: 'old text', editable: true }]);
  expect(nodes.filter(({ text }) => text?.includes('old'))).toEqual([]);
  for (const value of values) {
    const reply = await page.call('web-input', { selector: { nodeRef: input?.nodeRef }, value });
    expect(await page.evaluate(`text() === ${JSON.stringify(value)} || text().slice(0, 500)`)).toBe(true);
    expect(reply.warnings).toBeUndefined();
  }
  await page.call('web-input', { value: 'more' });
  expect(await page.evaluate('text()')).toBe(`${values.at(-1)}more`);
}
