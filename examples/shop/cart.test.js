import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Cart } from './cart.js';
import { products } from './products.js';

const [mug, kettle] = products;

test('the same product twice is one line', () => {
  const cart = new Cart();
  cart.add(mug, 1);
  cart.add(mug, 1);
  assert.deepEqual(cart.lines, [{ product: mug, quantity: 2 }]);
});

test('the total counts quantities', () => {
  const cart = new Cart();
  cart.add(mug, 2);
  cart.add(kettle, 1);
  assert.equal(cart.total, 7200);
});
