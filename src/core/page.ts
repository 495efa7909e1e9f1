import { Html, html } from './html.ts';
import common from './page.css';

/** Even markup that escaped by mistake could run nothing and fetch nothing. */
const POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'";

/** A report as one file, with no script and nothing from outside, in light and dark. */
export function page(title: unknown, style: string, body: Html): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Tiller</title>
<style>${new Html(common + style)}</style>
${body}
</html>
`.markup;
}
