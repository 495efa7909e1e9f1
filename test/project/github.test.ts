import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Project } from '../support/project.ts';
import { releaseIf } from '../support/release.ts';
import { FIXTURES } from '../support/sandbox.ts';
import { sharedTest as test } from '../support/window.ts';

const RELEASES = ['with --active', 'without --active', 'that always succeeds', 'with one account a host'];

for (const release of RELEASES) {
  test(
    `gh counts as logged in by the active account of the remote's host, in a release ${release}`,
    releaseIf(release !== RELEASES[0]),
    async ({ win, box }) => {
      box.write('bin/gh', `#!/usr/bin/env node\n${readFileSync(join(FIXTURES, 'stand-in-gh.cjs'), 'utf8')}`, 0o755);
      const project = new Project(box).commit({ a: '' });
      project.git('init', '--bare', box.path('remote.git'));
      project.git('checkout', '-qb', 'work');
      project.git('config', 'remote.origin.pushurl', box.path('remote.git'));
      await win.do('tab.new:shop');
      const hosts = { 'github.com': ['good', 'stale'], 'work.example': ['stale', 'good'] };
      const attempt = async (url: string) => {
        box.write('gh.json', JSON.stringify({ release, hosts }));
        project.git('config', 'remote.origin.url', url);
        const { error, note } = await box.json('do', 'review.pr');
        return error ?? note;
      };
      const opened = 'https://github.example/me/shop/pr';
      expect(await attempt('https://github.com/me/shop.git')).toBe(opened);
      expect(await attempt('git@work.example:me/shop.git')).toBe('gh_logged_out');
      expect(await attempt('my-alias:me/shop.git')).toBe(opened);
      if (release !== RELEASES[0]) return;
      expect(await attempt('ssh://git@ssh.github.com:443/me/shop.git')).toBe(opened);
      expect(await attempt('https://unknown.example/me/shop.git')).toBe('gh_logged_out');
      project.git('remote', 'remove', 'origin');
      expect(await box.json('do', 'project.github')).toMatchObject({ asked: true });
    },
  );
}
