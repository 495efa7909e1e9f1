// Commands that other people wrote, read in place from the packages that are installed on this machine.
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import * as z from 'zod';
import { quietly } from '../../src/core/files.ts';
import { ROOT } from '../support/sandbox.ts';

export interface EverydayCommand {
  command: string;
  /** Where its package is installed. */
  folder: string;
}

const DEBIAN_DOCS = '/usr/share/doc';
/** Named, so that the result doesn't depend on what else a machine has. One that isn't installed is passed over. */
const DEBIAN_PACKAGES =
  `apt bubblewrap chromium dash ed fakeroot git iso-codes libcap2-bin libcbor0.8 libgdk-pixbuf-2.0-0
  libglib2.0-0 libgnutls30 libgpg-error-dev libjansson4 liblocale-gettext-perl libpfm4 mksh nodejs openjdk-17-jdk
  pkgconf-bin polkitd postgresql-15 python3-httplib2 python3-jwt python3-pytest python3-xmltodict python3.11
  shared-mime-info tmux xz-utils`.split(/\s+/);
const GLOBAL = join(dirname(realpathSync(process.execPath)), '../lib/node_modules');
const WITH_NODE = /\/lib\/node_modules\/(npm|corepack)(\/|$)/;
const FENCED = /^[ \t]*```[ \t]*(\w*).*\n([\s\S]*?)^[ \t]*```/gm;
const PROMPTED = /^[ \t]*\$ +(\S.*)/gm;

const manifest = z.object({ scripts: z.record(z.string(), z.string()).default({}) });
const namesIn = (folder: string) => (quietly(() => readdirSync(folder)) ?? []).sort();

function packagesIn(modules: string): string[] {
  return namesIn(modules).flatMap((name) => {
    const folder = join(modules, name);
    if (name.startsWith('@')) return packagesIn(folder);
    return existsSync(join(folder, 'package.json')) ? [folder, ...packagesIn(join(folder, 'node_modules'))] : [];
  });
}

/** Each line after a `$` prompt, and each line of a shell block that has no prompts. */
function commandsInReadmes(folder: string): string[] {
  return namesIn(folder)
    .filter((name) => /^readme/i.test(name))
    .flatMap((name) => {
      const bytes = quietly(() => readFileSync(join(folder, name))) ?? '';
      const text = String(name.endsWith('.gz') && bytes ? gunzipSync(bytes) : bytes).replace(/\r|\\\r?\n/g, '');
      const blocks = [...text.matchAll(FENCED)].flatMap(([, language = '', body = '']) =>
        /^(sh|bash|shell|zsh)$/.test(language) && !body.match(PROMPTED) ? body.split('\n') : [],
      );
      return [...blocks, ...[...text.matchAll(PROMPTED)].map(([, line = '']) => line)];
    })
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#'));
}

/** All of them, each text once. */
export function everydayCommands(): EverydayCommand[] {
  const found = new Map<string, EverydayCommand>();
  const add = (folder: string, commands: string[]) => {
    for (const command of commands) if (!found.has(command)) found.set(command, { command, folder });
  };
  const npm = packagesIn(GLOBAL).filter((folder) => WITH_NODE.test(folder));
  for (const folder of [...packagesIn(join(ROOT, 'node_modules')), ...npm]) {
    const { scripts } = manifest.parse(JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')));
    add(folder, Object.values(scripts));
    add(folder, commandsInReadmes(folder));
  }
  for (const folder of DEBIAN_PACKAGES.map((name) => join(DEBIAN_DOCS, name))) add(folder, commandsInReadmes(folder));
  return [...found.values()];
}
