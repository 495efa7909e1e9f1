export type Attributes = Record<string, string | number | boolean | undefined>;

export interface XmlNode {
  tag: string;
  attributes: Attributes;
  children: XmlNode[];
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

const encode = (text: string) =>
  text.replace(/[&<>"\n\r\t\u{10000}-\u{10ffff}]/gu, (found) => ENTITIES[found] ?? `&#${found.codePointAt(0)};`);

/** Without `indent` it is all on one line. Undefined attributes are left out. */
export function toXml({ tag, attributes, children }: XmlNode, indent?: string): string {
  const pairs = Object.entries(attributes).filter(([, value]) => value !== undefined);
  const open = `${indent ?? ''}<${tag}${pairs.map(([name, value]) => ` ${name}="${encode(String(value))}"`).join('')}`;
  if (!children.length) return `${open} />`;
  const inner = children.map((child) => toXml(child, indent === undefined ? undefined : `${indent}  `));
  return [`${open}>`, ...inner, `${indent ?? ''}</${tag}>`].join(indent === undefined ? '' : '\n');
}
