import type { Alteration } from '../model.ts';
import type { Code } from './changes.ts';
import { matchesGlob, type Scope } from './scope.ts';

const squeezed = (text: string) => text.replace(/\s+/g, ' ').trim();

/** Fenced code in doc comments, with the fence's own words, such as `ignore`. */
function rustExamples(text: string): string[] {
  const docs = [...text.matchAll(/^[ \t]*\/\/[/!](.*)$/gm)].map(([, line]) => line).join('\n');
  const blocks = [...docs.matchAll(/```(.*)\n([\s\S]*?)```/g)].map(([, tags = '', code]) => ({
    tags: tags.replace(/rust,?/, '').trim(),
    code,
  }));
  return blocks
    .filter(({ tags }) => /^(?:$|should_panic|no_run|compile_fail|edition)/.test(tags))
    .map(({ tags, code }) => squeezed(`${tags} ${code}`));
}

/** Each `>>>` line, with its expected output. */
const pythonExamples = (text: string) =>
  (text.match(/^[ \t]*>>> .*(?:\r?\n(?![ \t]*(?:>>> |"""|'''|\r?$)).*)*/gm) ?? []).map(squeezed);

/** Examples in the source's comments are tests too. One may move to another file, but not change. */
export function judgeDoctests(scope: Scope, sources: readonly Code[], renamed: (text: string) => string): Alteration[] {
  const examplesOf = ({ path, language }: Code, text = '') => {
    const suites = scope.filter((suite) => matchesGlob(suite.path, path));
    if (language.name === 'rust') return suites.length ? rustExamples(text) : [];
    return language.name === 'python' && suites.some((suite) => suite.doctests) ? pythonExamples(text) : [];
  };
  const now = new Set(sources.flatMap((code) => examplesOf(code, code.newText)));
  return sources.flatMap((code) =>
    examplesOf(code, code.oldText)
      .filter((example) => !now.has(example) && !now.has(renamed(example)))
      .map((example) => ({ path: code.path, why: `the doctest \`${example.slice(0, 60)}\` was changed or removed` })),
  );
}
