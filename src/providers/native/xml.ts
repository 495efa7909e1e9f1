import { SaxesParser } from 'saxes';
import { messageOf, TillerError } from '../../core/errors.ts';

const MAX_DEPTH = 500;

/** XML forbids these, and phones write them all the same: control characters, and emoji as two halves. */
const HALVES = /&#(5[56]\d{3});&#(5[67]\d{3});/g;
const FORBIDDEN = /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]|&#(?:[0-8]|1[124-9]|2\d|3[01]);/g;

export interface XmlElement {
  tag: string;
  attributes: Record<string, string | undefined>;
  children: XmlElement[];
}

export function unreadable(why: string): TillerError {
  return new TillerError('observation_unavailable', `The screen could not be read: ${why}`);
}

/** A screen's XML. A document that was cut short is refused whole, since what is missing may be what matters. */
export function parseXml(text: string): XmlElement {
  const document: XmlElement = { tag: '', attributes: {}, children: [] };
  const open = [document];
  const parser = new SaxesParser({ position: false, xmlns: false });
  parser.on('opentag', ({ name, attributes }) => {
    if (open.length > MAX_DEPTH) throw new Error(`it nests more than ${MAX_DEPTH} deep`);
    const element = { tag: name, attributes, children: [] };
    open.at(-1)?.children.push(element);
    open.push(element);
  });
  parser.on('closetag', () => open.pop());
  try {
    const joined = text.replace(HALVES, (_, high, low) => String.fromCharCode(Number(high), Number(low)));
    parser.write(joined.replace(FORBIDDEN, '').toWellFormed()).close();
  } catch (error) {
    throw unreadable(`its XML is damaged (${messageOf(error).replace(/\.$/, '')}). Observe again.`);
  }
  const [root] = document.children;
  if (!root) throw unreadable('the device sent no XML. Observe again.');
  return root;
}
