// Installs and builds whatever is missing or stale. It needs nothing but Node, so it runs on a fresh clone.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, realpathSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/**
 * Runs `make` unless the stamp file shows that it has run on these very inputs.
 * @param {string} stamp
 * @param {string[]} inputs
 * @param {() => unknown} make
 */
async function whenStale(stamp, inputs, make) {
  const hash = createHash('sha256');
  for (const input of inputs.sort()) hash.update(readFileSync(input));
  const digest = hash.digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  await make();
  writeFileSync(stamp, digest);
}

/** @param {string} folder */
export function install(folder) {
  return whenStale(join(folder, 'node_modules', '.installed'), [join(folder, 'package-lock.json')], () => {
    // A global install from a git URL would otherwise pass its own mode on to this one.
    const env = Object.entries(process.env).filter(([name]) => !/^npm_config_(global|location|dry.run)$/i.test(name));
    const args = [
      'install',
      '--no-save',
      '--include=dev',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--prefix',
      folder,
    ];
    // Standard output is left to the program that is about to start.
    const { status } = spawnSync('npm', args, { cwd: folder, env: Object.fromEntries(env), stdio: ['ignore', 2, 2] });
    if (status !== 0) process.exit(status ?? 1);
  });
}

export async function prepare() {
  await install(root);
  const sources = readdirSync(join(root, 'src'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const inputs = [
    ...sources,
    ...['package.json', 'package-lock.json', 'scripts/build.js'].map((file) => join(root, file)),
  ];
  await whenStale(join(root, 'dist', '.built'), inputs, async () => (await import('./build.js')).build(root));
}

/**
 * For `npm install --global <git URL>`, npm prepares a temporary clone with a nested install that inherits `--global`
 * and links the clone into the package's place. Once that is over, this puts back the folder that npm unpacks into,
 * with the dependencies that had been unpacked there.
 */
function undoLinkToTemporaryClone() {
  const { npm_config_global_prefix: prefix, npm_package_name: name, _PACOTE_NO_PREPARE_: nested } = process.env;
  if (!prefix || !name || nested || !/_cacache.tmp.git-clone/.test(root)) return;
  const target = join(prefix, 'lib', 'node_modules', name);
  if (!existsSync(target) || realpathSync(target) !== realpathSync(root)) return;
  unlinkSync(target);
  for (const dependency of ['@lydell', 'appium-uiautomator2-server']) {
    const from = join(root, 'node_modules', dependency);
    if (existsSync(from)) cpSync(from, join(target, 'node_modules', dependency), { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await prepare();
  undoLinkToTemporaryClone();
}
