/** Markup that we wrote. Anything else that goes into a template is text. */
export class Html {
  constructor(readonly markup: string) {}
}

const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

function render(part: unknown): string {
  if (part instanceof Html) return part.markup;
  if (Array.isArray(part)) return part.map(render).join('');
  if (part === undefined || part === null || part === false) return '';
  const text = typeof part === 'object' ? JSON.stringify(part) : String(part);
  // Marks that reverse the writing direction could make a line read as something else.
  return text
    .replace(/[&<>"']/g, (character) => ESCAPES[character] ?? '')
    .replace(/[\u202a-\u202e\u2066-\u2069]/g, '\ufffd');
}

export function html(markup: TemplateStringsArray, ...parts: unknown[]): Html {
  return new Html(markup.map((piece, index) => piece + render(parts[index])).join(''));
}
