import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { parseJson } from '../../core/json.ts';
import { decodeSavedText } from '../../core/saved-text.ts';
import { type CleanFile, type PackJob, readAgain } from './content.ts';

const MAX_MANIFEST_BYTES = 512 * 1024;
const USUAL_TASKS = ['dev', 'start', 'run', 'serve', 'build', 'test'];
const LOCK_FILES = { pnpm: ['pnpm-lock.yaml'], yarn: ['yarn.lock'], bun: ['bun.lock', 'bun.lockb'] };

/** What one manifest tells. `name` and `summary` are the project's own text, and `commands` hold none of it. */
interface Manifest {
  file: string;
  kind: string;
  name?: string;
  summary?: string;
  commands: string[];
}

export interface Profile {
  manifests: Manifest[];
  readme?: { file: string; opening: string };
}

type Reader = (text: string, has: (path: string) => boolean) => Omit<Manifest, 'file'>;

const optionalText = z.string().optional().catch(undefined);
const packageSchema = z
  .object({ name: optionalText, description: optionalText, scripts: z.record(z.string(), z.unknown()).catch({}) })
  .catch({ scripts: {} });

const READERS: Record<string, Reader> = {
  'package.json'(text, has) {
    const { name, description, scripts } = packageSchema.parse(parseJson(text));
    const manager = Object.entries(LOCK_FILES).find(([, files]) => files.some(has))?.[0] ?? 'npm';
    const tasks = USUAL_TASKS.filter((task) => task in scripts);
    const commands = [`${manager} install`, ...tasks.map((task) => `${manager} run ${task}`)];
    return { kind: 'Node.js', name, summary: description, commands };
  },
  'pyproject.toml': (text, has) => ({
    kind: 'Python',
    ...tomlFacts(text, ['project', 'tool.poetry']),
    commands: [
      has('uv.lock') ? 'uv sync' : has('poetry.lock') ? 'poetry install' : 'python3 -m pip install -e .',
      ...(text.includes('pytest') ? ['pytest'] : []),
    ],
  }),
  'Cargo.toml': (text, has) => ({
    kind: 'Rust',
    ...tomlFacts(text, ['package']),
    commands: [has('src/main.rs') ? 'cargo run' : 'cargo build', 'cargo test'],
  }),
  'go.mod': (text, has) => ({
    kind: 'Go',
    name: /^module[ \t]+(\S+)/m.exec(text)?.[1],
    commands: [has('main.go') ? 'go run .' : 'go build ./...', 'go test ./...'],
  }),
  'pubspec.yaml'(text) {
    const isFlutter = /\bsdk:[ \t]*flutter\b/.test(text);
    return {
      kind: isFlutter ? 'Flutter' : 'Dart',
      name: yamlValue(text, 'name'),
      summary: yamlValue(text, 'description'),
      commands: ['pub get', 'run', 'test'].map((task) => `${isFlutter ? 'flutter' : 'dart'} ${task}`),
    };
  },
  Makefile(text) {
    const tasks = USUAL_TASKS.filter((task) => new RegExp(`^${task} *:(?!=)`, 'm').test(text));
    return { kind: 'Make', commands: ['make', ...tasks.map((task) => `make ${task}`)] };
  },
};

/** Only files that go into the archive are read, so the description tells nothing that the archive withholds. */
export async function profileOf(job: PackJob, files: readonly CleanFile[]): Promise<Profile> {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const textOf = async (path: string) => {
    const file = byPath.get(path);
    if (!file || file.stat.size > MAX_MANIFEST_BYTES) return undefined;
    return decodeSavedText(await buffer(readAgain(job, file))).replaceAll('\r\n', '\n');
  };
  const manifests: Manifest[] = [];
  for (const [file, read] of Object.entries(READERS)) {
    const text = await textOf(file);
    if (text !== undefined) manifests.push({ file, ...read(text, (path) => byPath.has(path)) });
  }
  const file = files.find(({ path }) => /^readme(\.(md|markdown|rst|txt))?$/i.test(path))?.path;
  return { manifests, readme: file ? { file, opening: firstParagraph((await textOf(file)) ?? '') } : undefined };
}

function tomlFacts(text: string, tables: readonly string[]): Pick<Manifest, 'name' | 'summary'> {
  const table = text.split(/^(?=\[)/m).find((part) => tables.some((name) => part.startsWith(`[${name}]`))) ?? '';
  const value = (key: string) =>
    new RegExp(`^${key} *= *("""|'''|"|')((?:\\\\.|[^\\\\])*?)\\1`, 'ms').exec(table)?.[2]?.replaceAll('\\"', '"');
  return { name: value('name'), summary: value('description') };
}

function yamlValue(text: string, key: string): string | undefined {
  const value = new RegExp(`^${key}: *(?:[>|][+-]?)?(.*(?:\\n +.*)*)`, 'm').exec(text)?.[1];
  return value?.trim().replace(/^(["'])(.*)\1$/s, '$2');
}

/** The first prose, past front matter, headings, badges, HTML and code. */
function firstParagraph(readme: string): string {
  const lines: string[] = [];
  let isCode = false;
  for (const line of readme.replace(/^---\n.*?\n---\n/s, '').split('\n')) {
    const text = line.trim();
    const isFence = /^(```|~~~)/.test(text);
    if (isFence) isCode = !isCode;
    if (/^(={3,}|-{3,})$/.test(text)) lines.length = 0;
    else if (text && !isCode && !isFence && !/^(#|<|\[?!\[|\.\. )/.test(text)) lines.push(text);
    else if (lines.length > 0) break;
  }
  return lines.join(' ');
}
