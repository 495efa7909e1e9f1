import { maskKeys } from '../../core/redaction/index.ts';
import type { Profile } from './profile.ts';
import { type Omission, type OmissionGroups, REASONS } from './rules.ts';

const MAX_TEXT_LENGTH = 600;
const MAX_ROUTINE_NAMES = 200;

interface Findings extends Profile {
  name: string;
  changes: readonly string[];
  omissions: OmissionGroups;
  warnings: readonly string[];
}

/** A name with no key in it, and nothing that a terminal would act on or that would turn the line around. */
export function printable(text: string): string {
  return maskKeys(text).replace(
    /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** It is masked before it is cut, since half a key is no longer recognised. */
function oneLine(text: string): string {
  const line = printable(maskKeys(text).replace(/\s+/g, ' ').trim());
  return line.length > MAX_TEXT_LENGTH ? `${line.slice(0, MAX_TEXT_LENGTH).toWellFormed()}…` : line;
}

/** All of the project's own text goes in code spans, where Markdown makes no link, picture or HTML of it. */
function literal(line: string): string {
  const longest = (line.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const fence = '`'.repeat(longest + 1);
  return longest > 0 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

const quote = (text: string) => literal(oneLine(text));
const list = (items: readonly string[]) => items.map((item) => `- ${item}`).join('\n');

/** The Markdown page at the top of the archive. */
export function describe(findings: Findings): string {
  const { name, changes } = findings;
  const blocks = [
    `# ${quote(name)}`,
    `Packed by Tiller on ${new Date().toISOString().slice(0, 10)}. The project is in the folder beside this page.`,
    '## What it is',
    whatItIs(findings) || 'No README or manifest in the archive says.',
    '## How to run it',
    ...howToRun(findings),
    '## Last changes',
    list(changes.map(quote)) || 'No git history was found.',
    '## What was left out',
    ...leftOut(findings),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function whatItIs({ manifests, readme }: Profile): string {
  const facts = manifests.map(({ file, kind, name, summary }) => {
    const said = [name, summary].flatMap((text) => (text?.trim() ? quote(text) : []));
    return `${kind}, by ${literal(file)}${said.length > 0 ? `: ${said.join(', ')}` : ''}`;
  });
  return list([...(readme?.opening ? [`${literal(readme.file)} begins: ${quote(readme.opening)}`] : []), ...facts]);
}

function howToRun({ manifests, readme }: Profile): string[] {
  const recipes = manifests.map(
    ({ file, commands }) => `By ${literal(file)}:\n\n\`\`\`sh\n${commands.join('\n')}\n\`\`\``,
  );
  const caveat = recipes.length > 0 ? 'These commands were not tried.' : 'No manifest in the archive says.';
  return [...recipes, readme ? `${caveat} See ${literal(readme.file)} too.` : caveat];
}

function leftOut({ omissions, warnings }: Findings): string[] {
  const section = (all: readonly Omission[], lead: string, most = all.length) => {
    const rows = all.slice(0, most).map(({ path, reason }) => `${literal(printable(path))}: ${REASONS[reason]}`);
    if (all.length > most) rows.push(`and ${all.length - most} more`);
    return rows.length > 0 ? [lead, list(rows)] : [];
  };
  const blocks = [
    ...section(omissions.keys, 'These hold keys, or may. Ask the sender for the ones you need:'),
    ...section(omissions.unexpected, "These couldn't go along:"),
    ...section(omissions.routine, 'These are not source:', MAX_ROUTINE_NAMES),
    ...warnings,
  ];
  return blocks.length > 0 ? blocks : ['Nothing.'];
}
