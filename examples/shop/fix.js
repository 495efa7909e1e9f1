// The edit that an agent would make: a form's fields are text, and "1" + "1" is "11".
import { readFileSync, writeFileSync } from 'node:fs';

const file = new URL('server.js', import.meta.url);
const before = 'cart.add(product, quantity);';
const after = 'cart.add(product, Number(quantity));';

const source = readFileSync(file, 'utf8');
if (!source.includes(before)) {
  console.error(`server.js has no line \`${before}\`. Is it fixed already?`);
  process.exit(1);
}
writeFileSync(file, source.replace(before, after));
const line = source.slice(0, source.indexOf(before)).split('\n').length;
console.log(`server.js:${line}\n\x1b[31m- ${before}\n\x1b[32m+ ${after}\x1b[0m`);
