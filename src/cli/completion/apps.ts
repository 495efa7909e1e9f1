import { isRecord } from '../../core/json.ts';
import { type Completions, pathKindOf, plainly } from './completions.ts';
import type { CompletionData } from './data.ts';

type Schema = Record<string, unknown>;

/** Those that `cli/app.ts` reads itself. */
const FRONT_FLAGS: [string, Schema][] = [
  ['extract', { description: 'JSON that says which part of the result to give.' }],
  ['output', { description: "JSON with the reply's budget." }],
  ['config', { description: 'The config folder.' }],
  ['help', { description: "Print the command's contract." }],
];

const BARE_FLAGS = ['--help', '--version', '--json'];

const flagOf = (name: string) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

const awaitsValue = (word = '') => word.startsWith('--') && !BARE_FLAGS.includes(word);

/** `words` are those between `app` and the `current` one. */
export function offerForApp(words: readonly string[], current: string, { apps }: CompletionData): Completions {
  const command = words.find((word, at) => !word.startsWith('-') && word !== 'help' && !awaitsValue(words[at - 1]));
  const previous = words.at(-1);
  const isValue = awaitsValue(previous) && !current.startsWith('--');
  if (isValue && previous === '--config') return { paths: 'folders' };
  if (command === undefined && !isValue && !current.startsWith('-'))
    return { candidates: Object.entries(apps.index).map(([text, { summary }]) => ({ text, description: summary })) };

  const operation = words.includes('--operation') ? words[words.indexOf('--operation') + 1] : undefined;
  const options = [...argumentsOf(apps, command ?? '', operation), ...FRONT_FLAGS];
  if (isValue) return offerForValue(options.filter(([name]) => flagOf(name) === previous));
  const flags = options.map(([name, schema]) => ({
    text: flagOf(name),
    description: name === 'operation' ? 'What to do.' : descriptionOf(schema),
  }));
  return { candidates: flags.filter(({ text }) => !words.includes(text)) };
}

const descriptionOf = ({ description }: Schema) => (typeof description === 'string' ? description : undefined);

/** An argument appears once for each operation that takes it. */
function argumentsOf(apps: CompletionData['apps'], command: string, operation: string | undefined): [string, Schema][] {
  const listed = Object.hasOwn(apps.index, command) ? apps.index[command] : undefined;
  if (!listed) return [];
  const operations = Object.keys(listed.routes);
  return (operation && operations.includes(operation) ? [operation] : operations).flatMap((each) => {
    const { inputSchema } = apps.capabilities({ command, operation: each || undefined });
    // A contract that is too large is refused, and the index still has the names.
    if (!isRecord(inputSchema) || !isRecord(inputSchema.properties))
      return Object.entries(listed.flags).map(([name, type]): [string, Schema] => [
        name,
        name === 'operation' ? { const: each } : { type },
      ]);
    return Object.entries(inputSchema.properties).map(([name, schema]): [string, Schema] => [
      name,
      { ...Object(schema), ...(name === 'operation' && { description: inputSchema.description }) },
    ]);
  });
}

function offerForValue(forms: [string, Schema][]): Completions {
  const candidates = forms.flatMap(([, schema]) => {
    if (schema.const !== undefined) return [{ text: String(schema.const), description: descriptionOf(schema) }];
    return plainly(Array.isArray(schema.enum) ? schema.enum : schema.type === 'boolean' ? [true, false] : []);
  });
  return candidates.length > 0 ? { candidates } : { paths: pathKindOf(forms[0]?.[0] ?? '') };
}
