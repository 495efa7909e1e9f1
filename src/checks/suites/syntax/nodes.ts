/** A token, or a pair of brackets with what they hold. */
export interface Node {
  kind: 'word' | 'string' | 'template' | 'mark' | 'directive' | 'list' | 'block';
  /** For a list or a block, the opening bracket. */
  text: string;
  /** A block's statements, or what a list's commas separate. */
  items: Phrase[];
}

/** A statement, or an element of a list. */
export type Phrase = Node[];

export const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' };

export const isGroup = (node: Node | undefined) => node?.kind === 'list' || node?.kind === 'block';
export const isText = (node: Node | undefined) => node?.kind === 'string' || node?.kind === 'template';
export const isParens = (node: Node | undefined) => node?.kind === 'list' && node.text === '(';
export const unquoted = (text: string) => text.replace(/^\w*(["'`])([\s\S]*)\1$/, '$2');

function render(phrase: Phrase, show: (node: Node, previous: Node | undefined) => string): string {
  const isWordy = (node: Node | undefined) => node !== undefined && node.kind !== 'mark' && !isGroup(node);
  return phrase
    .map((node, index) => (isWordy(node) && isWordy(phrase[index - 1]) ? ' ' : '') + show(node, phrase[index - 1]))
    .join('');
}

const enclose = (node: Node, inner: (phrase: Phrase) => string) =>
  node.text + node.items.map(inner).join(node.kind === 'block' ? ';' : ',') + CLOSERS[node.text];

function remembered(compute: (phrase: Phrase) => string): (phrase: Phrase) => string {
  const known = new WeakMap<Phrase, string>();
  return (phrase) => {
    const text = known.get(phrase) ?? compute(phrase);
    known.set(phrase, text);
    return text;
  };
}

// The patterns of the languages are matched against these four spellings, which have a space only between words.

/** `test("adds",()=>{a();b()})` */
export const textOf: (phrase: Phrase) => string = remembered((phrase) =>
  render(phrase, (node) => (isGroup(node) ? enclose(node, textOf) : node.text)),
);

/** `test("",()=>{a();b()})` */
export const codeOf: (phrase: Phrase) => string = remembered((phrase) =>
  render(phrase, (node) => (isGroup(node) ? enclose(node, codeOf) : node.kind === 'string' ? '""' : node.text)),
);

/** `test("adds",()=>{})` */
export const headOf: (phrase: Phrase) => string = remembered((phrase) =>
  render(phrase, (node) => (node.kind === 'block' ? '{}' : isGroup(node) ? enclose(node, headOf) : node.text)),
);

/** `test()`. Rust's attributes are kept. */
export const shapeOf: (phrase: Phrase) => string = remembered((phrase) =>
  render(phrase, (node, previous) => {
    if (isGroup(node)) return previous?.text === '#' ? enclose(node, codeOf) : node.text + CLOSERS[node.text];
    return isText(node) ? '""' : node.text;
  }),
);

/** The phrase, and every phrase inside it. */
export function phrasesIn(phrase: Phrase, found: Phrase[] = []): Phrase[] {
  found.push(phrase);
  for (const node of phrase) for (const item of node.items) phrasesIn(item, found);
  return found;
}

export const nodesIn = (phrase: Phrase): Node[] =>
  phrase.flatMap((node) => (node.items.length ? [node, ...node.items.flatMap(nodesIn)] : node));

/** The outermost blocks, those among a call's arguments included. */
export const blocksOf = (phrase: Phrase): Node[] =>
  phrase.flatMap((node) => (node.kind === 'block' ? node : node.items.flatMap(blocksOf)));

export const wordsIn = (phrase: Phrase) => nodesIn(phrase).flatMap((node) => (node.kind === 'word' ? node.text : []));

/** The names that a phrase may look up: not members of other objects, keys or named arguments. */
export function namesIn(phrase: Phrase, names = new Set<string>(), within?: Node): Set<string> {
  for (const [index, node] of phrase.entries()) {
    for (const item of node.items) namesIn(item, names, node);
    if (node.kind === 'template')
      for (const [name] of (node.text.match(/\{[^}]*\}/g) ?? []).join().matchAll(/[\p{L}_][\w$]*/gu)) names.add(name);
    if (node.kind !== 'word') continue;
    const isMember =
      /^\??\.$/.test(phrase[index - 1]?.text ?? '') && !/^(?:self|cls|this)$/.test(phrase[index - 2]?.text ?? '');
    const isLabel = index === 0 && within?.kind === 'list' && phrase[1]?.text === (within.text === '{' ? ':' : '=');
    if (!isMember && !isLabel) names.add(node.text);
  }
  return names;
}

/** A copy, with each token replaced by what `change` gives. */
export const mapTokens = (phrase: Phrase, change: (node: Node) => Node): Phrase =>
  phrase.map((node) =>
    isGroup(node) ? { ...node, items: node.items.map((item) => mapTokens(item, change)) } : change(node),
  );
