import type { SyntaxNode, Word } from 'unbash';

interface FileTest {
  file: Word;
  holdsIfAbsent: boolean;
}

const EXISTS = /^-[efs]$/;

const negated = (test: FileTest | undefined) => test && { ...test, holdsIfAbsent: !test.holdsIfAbsent };

function fileTestIn(node: SyntaxNode | undefined): FileTest | undefined {
  switch (node?.type) {
    case 'CompoundList':
      return fileTestIn(node.commands.at(-1)?.command);
    case 'Pipeline': {
      const test = fileTestIn(node.commands.at(-1));
      return node.prefixes.some(({ type }) => type === 'Negation') ? negated(test) : test;
    }
    case 'TestCommand':
      return fileTestIn(node.expression);
    case 'TestNot':
      return negated(fileTestIn(node.operand));
    case 'TestUnary':
      return EXISTS.test(node.operator) ? { file: node.operand, holdsIfAbsent: false } : undefined;
    case 'Command': {
      if (!/^(test|\[)$/.test(node.name?.text ?? '')) return undefined;
      const words = node.args.flatMap((word) => (word.type === 'Word' && word.text !== ']' ? word : []));
      const holdsIfAbsent = words[0]?.text === '!';
      const [operator, file, more] = words.slice(holdsIfAbsent ? 1 : 0);
      return file && !more && EXISTS.test(operator?.text ?? '') ? { file, holdsIfAbsent } : undefined;
    }
    default:
      return undefined;
  }
}

/** The part of a condition such as `[ -f .env ] || cp …` that runs only if a file isn't there, and that file. */
export function branchIfAbsent(node: SyntaxNode): [branch: SyntaxNode, file: Word] | undefined {
  if (node.type !== 'If' && node.type !== 'AndOr') return undefined;
  const test = fileTestIn(node.type === 'If' ? node.clause : node.commands[0]);
  if (!test) return undefined;
  const [ifTrue, ifFalse] =
    node.type === 'If'
      ? [node.then, node.else]
      : node.operators[0] === '&&'
        ? [node.commands[1], undefined]
        : [undefined, node.commands[1]];
  const branch = test.holdsIfAbsent ? ifTrue : ifFalse;
  return branch && [branch, test.file];
}
