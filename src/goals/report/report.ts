import { pathToFileURL } from 'node:url';
import { mapTexts } from '../../core/json.ts';
import { realPath } from '../../core/paths.ts';
import { maskSecrets } from '../../core/redaction/index.ts';
import type { Goal } from '../goal.ts';
import type { Goals } from '../goals.ts';
import { mentionsOf } from '../trees/relocation.ts';
import { reportOf } from './facts.ts';
import { toHtml } from './html.ts';
import { layOut } from './layout.ts';
import { toMarkdown } from './markdown.ts';

export const FORMATS = ['markdown', 'html'] as const;

/** What was asked, proven and done, for people who are to see neither a secret nor this machine's folders. */
export async function goalReport(
  goals: Goals,
  goal: Goal,
  format: (typeof FORMATS)[number] = 'markdown',
): Promise<string> {
  await goals.refreshStale(goal);
  const facts = reportOf(goal);
  const { folder, project } = facts.source;
  const hideProject = replacing(project === undefined ? '/' : folder, '.');
  const hideHome = replacing(process.env.HOME ?? '/', '~');
  const report = mapTexts(facts, (text) => hideHome(hideProject(maskSecrets(text))));
  const parts = layOut(report);
  return format === 'html' ? toHtml(report.objective, parts, (id) => goals.apps.picturesOf(id)) : toMarkdown(parts);
}

/** Puts `short` for a folder, however a program may have spelled it. */
function replacing(folder: string, short: string): (text: string) => string {
  const paths = realPath(folder) === '/' ? [] : [realPath(folder), folder.replace(/\/$/, '')];
  const spellings = paths.flatMap((path) => [
    pathToFileURL(path).href,
    encodeURI(path),
    path.replaceAll(' ', '\\ '),
    path,
  ]);
  const patterns = [...new Set(spellings)].map(mentionsOf);
  return (text) => patterns.reduce((rest, pattern) => rest.replace(pattern, short), text);
}
