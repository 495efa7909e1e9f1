import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import type { Sandbox } from './sandbox.ts';

/** Shaped like a key, and built here so that no file holds one. */
export const FAKE_KEY = ['sk', 'ant', 'api03', 'Zq7'.repeat(16)].join('-');

/** Makes the git project that the guard's cases assume, and returns its path. */
export function makeShop(box: Sandbox): string {
  const shop = box.path('shop');
  const files = {
    '.gitignore': 'dist/\ncoverage/\n*.log\n.env\ndev.db\n',
    'src/a.ts': '',
    'notes.txt': '',
    'dist/a.js': '',
    'dev.db': '',
    '.env': '',
  };
  for (const [name, content] of Object.entries(files)) box.write(`shop/${name}`, content);
  box.write('other/deep/file', '');
  symlinkSync(box.path('other/deep'), `${shop}/link`);
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], {
      cwd: shop,
      env: box.env,
      stdio: 'pipe',
    });
  git('init', '-q');
  git('add', '-A');
  git('commit', '-qm', 'Start');
  git('worktree', 'add', '../shop-feature');
  return shop;
}
