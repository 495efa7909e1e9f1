import { chmodSync, closeSync, createReadStream, openSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { errnoOf } from '../../core/errors.ts';
import { ifPresent, listFolder, makePrivateFolder, PRIVATE_FOLDER, removeFile, replaceFile } from '../../core/files.ts';
import { execute } from '../../process/execute.ts';
import type { Git } from '../git.ts';
import { syncFiles, takeInventory } from './inventory.ts';
import { looseId, removePack } from './objects.ts';

const WHOLE_READ_BYTES = 32 * 1024;

/** Files go in and come out byte for byte, whatever the user's git would convert. Tiller does the syncing itself. */
const SKELETON = {
  HEAD: 'ref: refs/heads/none\n',
  config: [
    ...['[core]', 'repositoryformatversion = 0', 'filemode = true', 'symlinks = true', 'autocrlf = false'],
    ...['compression = 1', 'fsync = none', 'protectNTFS = false', 'sharedRepository = 0600'],
    ...['[gc]', 'auto = 0', '[index]', 'version = 4', '[splitIndex]', 'sharedIndexExpire = now', ''],
  ].join('\n'),
  'info/attributes': '* -text -eol -filter -ident -working-tree-encoding\n',
};

/** Makes anew all but the objects and the records, which alone can't be worked out again. */
export function resetRepository(path: string): void {
  chmodSync(path, PRIVATE_FOLDER);
  for (const name of listFolder(path)) {
    const isKept =
      /^lock|\.fifo\b/.test(name) || (/^(objects|list)$/.test(name) && statSync(join(path, name)).isDirectory());
    if (!isKept) rmSync(join(path, name), { recursive: true, force: true });
  }
  for (const name of listFolder(join(path, 'list'))) if (!name.endsWith('.json')) removeFile(join(path, 'list', name));
  for (const folder of ['objects/pack', 'refs/snapshots', 'info', 'list']) makePrivateFolder(join(path, folder));
  for (const [name, content] of Object.entries(SKELETON)) replaceFile(join(path, name), content);
}

/**
 * Checks these files of a repository against their hashes. The damaged are removed and returned, because git takes an
 * object's file for the object and would never write it again.
 */
export async function removeDamagedObjects(git: Git, names: readonly string[]): Promise<string[]> {
  const damaged: string[] = [];
  const packs = new Set<string>();
  const [{ createHash }, zlib] = await Promise.all([import('node:crypto'), import('node:zlib')]);
  const hashOf = async (path: string) => {
    const hash = createHash('sha1');
    if (statSync(path).size <= WHOLE_READ_BYTES) return hash.update(zlib.inflateSync(readFileSync(path))).digest('hex');
    const [source, inflate] = [createReadStream(path), zlib.createInflate({ chunkSize: 2 ** 18 })];
    try {
      for await (const chunk of source.on('error', (error) => inflate.destroy(error)).pipe(inflate)) hash.update(chunk);
    } finally {
      source.destroy();
    }
    return hash.digest('hex');
  };
  // Any other failure, such as too many open files, says nothing about the object.
  const orDamaged = (error: unknown) => {
    if (!/^(Z_|ENOENT|EIO|EBADMSG|EUCLEAN)/.test(errnoOf(error) ?? '')) throw error;
  };

  for (const name of names) {
    const path = join(git.folder, name);
    const pack = /^(objects\/pack\/pack-\w+)\.\w+$/.exec(name)?.[1];
    const id = looseId(name);
    if (pack) {
      packs.add(pack);
    } else if (id) {
      if ((await hashOf(path).catch(orDamaged)) !== id && removeFile(path)) damaged.push(name);
    } else if (name.startsWith('objects/')) {
      removeFile(path);
    } else if (/^(index|sharedindex\.\w+)$/.test(name)) {
      const bytes = ifPresent(() => readFileSync(path));
      if (bytes && !createHash('sha1').update(bytes.subarray(0, -20)).digest().equals(bytes.subarray(-20)))
        damaged.push(name);
    }
  }
  for (const pack of packs) {
    if ((await git.attempt(['verify-pack', `${pack}.idx`])).code === 0) continue;
    await salvage(git, pack);
    damaged.push(`${pack}.pack`);
  }
  return damaged;
}

/** Unpacks what can still be read. Git names each object by what it read, so none that is wrong gets a right name. */
async function salvage(git: Git, pack: string): Promise<void> {
  // Without its index the pack is no longer seen, or git would think that it had these objects.
  removeFile(join(git.folder, `${pack}.idx`));
  const input = ifPresent(() => openSync(join(git.folder, `${pack}.pack`), 'r'));
  if (input !== undefined) {
    await execute('git', ['unpack-objects', '-q', '-r'], { cwd: git.folder, env: git.env, input }).finally(() =>
      closeSync(input),
    );
    await syncFiles(git.folder, [...takeInventory(git.folder).stamps.keys()].filter(looseId));
  }
  removePack(git, pack);
}
