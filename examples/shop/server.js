import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Cart } from './cart.js';
import { page } from './page.js';
import { products } from './products.js';

const style = readFileSync(new URL('style.css', import.meta.url));
const cart = new Cart();

const send = (response, status, type, body) =>
  response.writeHead(status, { 'content-type': `${type}; charset=utf-8` }).end(body);
const backToShop = (response) => response.writeHead(303, { location: '/' }).end();

const routes = {
  'GET /': (response) => send(response, 200, 'text/html', page(products, cart)),
  'GET /style.css': (response) => send(response, 200, 'text/css', style),
  'POST /add'(response, form) {
    const product = products.find(({ id }) => id === form.get('product'));
    const quantity = form.get('quantity');
    if (!product || !/^[1-9]$/.test(quantity)) return send(response, 400, 'text/plain', 'No such product or quantity');
    cart.add(product, quantity);
    backToShop(response);
  },
  'POST /empty'(response) {
    cart.empty();
    backToShop(response);
  },
};

const server = createServer(async (request, response) => {
  const name = `${request.method} ${request.url}`;
  const form = new URLSearchParams(await text(request).catch(() => ''));
  if (routes[name]) routes[name](response, form);
  else send(response, 404, 'text/plain', 'Not found');
  if (request.method === 'POST') console.log(`${name} ${form}`);
});

process.on('SIGINT', () => {
  console.log(' The shop is closed.');
  process.exit(0);
});

server.listen(Number(process.env.PORT ?? 0), '127.0.0.1', () => {
  console.log(`The shop is ready on http://127.0.0.1:${server.address().port}/`);
});
