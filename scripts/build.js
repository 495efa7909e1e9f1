// Bundles the programs, and writes out the command table as the catalogue that the fronts read.
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import * as esbuild from 'esbuild';

/** @type {import('esbuild').BuildOptions} */
const COMMON = {
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  // Some packages' `main` is a wrapper whose requires a bundler can't follow.
  mainFields: ['module', 'main'],
  alias: {
    '@xterm/headless': '@xterm/headless/lib-headless/xterm-headless.js',
    '@modelcontextprotocol/server/_shims': './src/mcp/sdk-shims.ts',
  },
  // The last two are native speed-ups that ws does without.
  external: ['@lydell/node-pty', 'bufferutil', 'utf-8-validate'],
  loader: { '.bash': 'text', '.zsh': 'text', '.fish': 'text', '.sh': 'text', '.css': 'text' },
  outExtension: { '.js': '.cjs' },
  logLevel: 'warning',
};

/** @type {import('esbuild').BuildOptions} */
const IN_BROWSER = { platform: 'browser', format: 'iife', target: 'chrome120', outExtension: {} };

/** @param {string} root */
export async function build(root) {
  const dist = join(root, 'dist');
  rmSync(dist, { recursive: true, force: true });
  /** @param {import('esbuild').BuildOptions} options */
  const bundle = async (options) => {
    const { metafile } = await esbuild.build({
      ...COMMON,
      absWorkingDir: root,
      outdir: dist,
      ...options,
      metafile: true,
    });
    return Object.keys(metafile.inputs);
  };
  const inputs = await Promise.all([
    bundle({
      entryPoints: {
        tiller: 'src/cli/main.ts',
        runtime: 'src/runtime/main.ts',
        host: 'src/host/web.ts',
        device: 'src/host/device.ts',
        window: 'src/window/host/main.ts',
        runner: 'src/runner/main.ts',
        turn: 'src/goal-run/turn-main.ts',
        opencode: 'src/agents/opencode/plugin.ts',
        catalogue: 'src/runtime/catalogue.ts',
      },
    }),
    // Much of these bundles' start-up is parsing. The others stay readable, for the stack traces in the log.
    bundle({
      entryPoints: {
        mcp: 'src/mcp/server.ts',
        guard: 'src/guard/hook.ts',
        snapshot: 'src/agents/hooks/snapshot.ts',
        apps: 'src/apps/in-client.ts',
        setup: 'src/agents/setup/command.ts',
        settings: 'src/runtime/check-settings.ts',
        demo: 'src/demo/main.ts',
        completion: 'src/cli/completion/main.ts',
      },
      minify: true,
    }),
    bundle({
      ...IN_BROWSER,
      entryPoints: {
        page: 'src/providers/web/page/main.ts',
        'timer-hooks': 'src/providers/web/page/timer-hooks.ts',
        'listener-probe': 'src/providers/web/page/listener-probe.ts',
      },
    }),
    // The editor is a bundle of its own, which the page loads when a file is first opened.
    bundle({
      ...IN_BROWSER,
      entryPoints: { 'ui/main': 'src/window/ui/main.ts', 'ui/editor': 'src/window/ui/editor/code-editor.ts' },
      loader: { '.woff2': 'file' },
      assetNames: 'ui/[name]',
      minifySyntax: true,
      minifyWhitespace: true,
    }),
  ]);
  escapeToAscii(join(dist, 'runtime.cjs'));
  chmodSync(join(dist, 'tiller.cjs'), 0o755);
  copyFileSync(join(root, 'src/runner/runner.py'), join(dist, 'runner.py'));
  copyFileSync(join(root, 'src/window/ui/index.html'), join(dist, 'ui/index.html'));
  copyFileSync(join(root, 'src/window/ui/icon.svg'), join(dist, 'ui/icon.svg'));

  const script = join(dist, 'catalogue.cjs');
  const { declarations, catalogueOf } = createRequire(script)(script);
  mkdirSync(join(dist, 'catalogue'));
  for (const family of Object.keys(declarations))
    writeFileSync(join(dist, 'catalogue', `${family}.json`), JSON.stringify(catalogueOf(family)));
  rmSync(script);
  writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), licenses(root, inputs.flat()));
}

/**
 * V8 keeps a script's text, at two bytes a character if any is not Latin-1. esbuild leaves such characters in comments,
 * patterns and tagged templates, where an escape means the same. A `String.raw` that has one must be a pattern.
 * @param {string} file
 */
function escapeToAscii(file) {
  const escaped = (/** @type {string} */ unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(file, readFileSync(file, 'utf8').replace(/[\x80-\uffff]/g, escaped));
}

/**
 * The licences of the packages that went into the bundles.
 * @param {string} root
 * @param {string[]} inputs
 */
function licenses(root, inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
    const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), 'utf8').trim() : ''}\n`;
  });
  return notices.join(`\n${'-'.repeat(80)}\n\n`);
}
