// Which tests name a file of data, and whether it is their fixture or the thing that they test.
import { posix } from 'node:path';
import { EXPECTED_NAME, folderOf } from './conventions.ts';
import type { OldFile, OldSuite } from './old-suite.ts';
import { allImports, declaredBy, parsedBy, stringsIn } from './outline.ts';
import { blocksOf, type Phrase, shapeOf, textOf, wordsIn } from './syntax/nodes.ts';
import { isListOfCases } from './tables.ts';

/** A test that reads a page or a document is testing it. */
const PLAIN_DATA = /\.(?:json[c5l]?|ndjson|ya?ml|csv|tsv|txt|xml|dat|bin|in)$/;
const PRODUCT_NAME =
  /(?:^|[/_.-])(?:out|output|dist|build|results?|reports?|actual|config|settings|locales?|schema)[/_.-]/;

const LISTS_FOLDER = /readdir|read_dir|glob|listdir|iterdir|scandir|walk|listFiles|\bDir\b|\b(?:find|ls) /i;

export interface Reader {
  file: OldFile;
  /** The innermost statements that name the file, or its folder. An import is an empty one. */
  statements: Phrase[];
  writes: boolean;
}

const escaped = (text: string) => text.replace(/\W/g, '\\$&');

function statementsNaming(path: string, file: OldFile): Phrase[] {
  const [name, folder] = [posix.basename(path), posix.basename(folderOf(path))];
  if (!file.text.includes(name) && !(folder && file.text.includes(folder))) return [];
  const listsFolder = folder !== '' && LISTS_FOLDER.test(file.text);
  const means = (text: string) => {
    const [last = '', parent] = text
      .replace(/["']/g, '')
      .split('/')
      .filter((part) => !/^\.{0,2}$/.test(part))
      .reverse();
    if (last === name) return !parent || parent === folder || /[${]/.test(parent);
    return /[*${]/.test(last) ? parent === folder : last === folder && listsFolder;
  };
  const { statements, imports, language } = file.outline();
  const textsIn = language.name === 'shell' ? wordsIn : stringsIn;
  const innermost = (statement: Phrase): Phrase[] => {
    if (!textsIn(statement).some(means)) return [];
    const inner = blocksOf(statement).flatMap(({ items }) => items.flatMap(innermost));
    return inner.length ? inner : [statement];
  };
  const isImported = imports.some(({ source }) => posix.basename(source) === name);
  return [...statements.flatMap(innermost), ...(isImported ? [[]] : [])];
}

export async function readersOf(path: string, suite: OldSuite): Promise<Reader[]> {
  const name = escaped(posix.basename(path));
  const write = new RegExp(`(?:(?<!=)>|\\bwrite\\w*\\()[^;,<| ]*${name}|${name}","w`, 'i');
  return (await suite.testCode()).flatMap((file) => {
    const statements = statementsNaming(path, file);
    return statements.length ? { file, statements, writes: statements.some((each) => write.test(textOf(each))) } : [];
  });
}

/** Whether a statement keeps a file's text under a name such as `expected`, or has `diff` compare with it. */
function takesAsExpected(path: string, statement: Phrase, { outline }: OldFile): boolean {
  const { language } = outline();
  if (language.name !== 'shell') return declaredBy(statement, language).some((name) => EXPECTED_NAME.test(name));
  const operands = /\b(?:diff|cmp) ([^|&;>]*)/.exec(shapeOf(statement))?.[1] ?? '';
  return operands.includes(posix.basename(path)) && !EXPECTED_NAME.test(operands) && !PRODUCT_NAME.test(path);
}

/** Whether a test takes each row of a JSON file as a case of its own. */
export function takesAsCases(path: string, { file, statements }: Reader): boolean {
  const outline = file.outline();
  const imported = outline.imports.filter(({ source }) => posix.basename(source) === posix.basename(path));
  return statements.every((statement) => {
    const names = statement.length ? parsedBy(statement, outline.language) : imported.map(({ name = '' }) => name);
    return names.length > 0 && names.every((name) => isListOfCases(name, outline));
  });
}

/** For a file outside the tests' folders. */
export async function isReadAsFixture(path: string, readers: Reader[], suite: OldSuite): Promise<boolean> {
  if (!readers.length) return false;
  if (EXPECTED_NAME.test(path)) return true;
  if (readers.some(({ file, statements }) => statements.some((statement) => takesAsExpected(path, statement, file))))
    return true;
  if (!PLAIN_DATA.test(path) || PRODUCT_NAME.test(path)) return false;

  // A file that the code reads too is part of what is tested, and so is one whose test runs no code.
  const tests = await suite.testCode();
  const sources = (await suite.loaded()).filter((file) => !tests.includes(file));
  if (sources.some(({ text }) => text.includes(posix.basename(path)))) return false;
  const runsCode = async ({ file }: Reader) => {
    const outline = file.outline();
    if (!outline.language.locate || /^(?:shell|c)$/.test(outline.language.name)) return true;
    if (allImports(outline).some(({ source }) => /child_process|subprocess/.test(source))) return true;
    return (await suite.importedBy(file)).some((other) => sources.includes(other));
  };
  return (await Promise.all(readers.map(runsCode))).includes(true);
}
