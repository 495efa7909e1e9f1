import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { condaProgram } from '../folders.ts';
import type { App } from './app.ts';
import { freePort, startServer } from './server.ts';

const TOKEN = 'made-up-token';

interface Notebook {
  cells: { source: string[]; outputs?: { text?: string[] }[] }[];
}

/** The cells that have any text, and what each printed. */
function cellsOf(file: string) {
  const { cells }: Notebook = JSON.parse(readFileSync(file, 'utf8'));
  return cells
    .map(({ source, outputs = [] }) => ({
      source: source.join(''),
      printed: outputs.flatMap(({ text }) => text ?? []).join(''),
    }))
    .filter(({ source }) => source);
}

/** Its state is the notebooks on disk. */
export async function startJupyterLab(folder: string, port?: number): Promise<App> {
  port ??= await freePort();
  const program = condaProgram('jupyterlab', 'jupyter-lab');
  const notebooks = join(folder, 'notebooks');
  const settings = join(folder, '.jupyter/lab/user-settings/@jupyterlab/apputils-extension');
  for (const made of [notebooks, settings]) mkdirSync(made, { recursive: true });
  writeFileSync(
    join(settings, 'notification.jupyterlab-settings'),
    JSON.stringify({ fetchNews: 'false', checkForUpdates: false }),
  );
  const origin = `http://127.0.0.1:${port}`;
  const stop = await startServer(
    [
      program,
      '--no-browser',
      '--allow-root',
      '--ip=127.0.0.1',
      `--port=${port}`,
      '--ServerApp.port_retries=0',
      `--IdentityProvider.token=${TOKEN}`,
      '--LabApp.news_url=None',
      '--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate',
      '--LabApp.extension_manager=readonly',
      '--LanguageServerManager.autodetect=False',
    ],
    { cwd: notebooks, env: { HOME: folder, PATH: `${dirname(program)}:/usr/bin:/bin`, LANG: 'C.UTF-8' } },
    `${origin}/api`,
  );
  return {
    url: `${origin}/lab?token=${TOKEN}`,
    state: async () =>
      Object.fromEntries(
        readdirSync(notebooks)
          .filter((name) => name.endsWith('.ipynb'))
          .map((name) => [name, cellsOf(join(notebooks, name))]),
      ),
    stop,
  };
}
