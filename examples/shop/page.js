const dollars = (cents) => `$${(cents / 100).toFixed(2)}`;

const card = ({ id, name, price, picture }) => `
  <li>
    <svg viewBox="0 0 120 90" aria-hidden="true">${picture}</svg>
    <h3>${name}</h3>
    <form method="post" action="/add">
      <span>${dollars(price)}</span>
      <input type="hidden" name="product" value="${id}">
      <input type="hidden" name="quantity" value="1">
      <button aria-label="Add ${name}">Add</button>
    </form>
  </li>`;

const row = ({ product, quantity }) => `
  <tr>
    <td>${product.name}</td>
    <td>× ${quantity}</td>
    <td>${dollars(product.price * quantity)}</td>
  </tr>`;

export const page = (products, cart) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Kiln &amp; Kettle</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/style.css">
<header>
  <h1>Kiln <em>&amp;</em> Kettle</h1>
  <p>Small things for slow mornings</p>
</header>
<main>
  <ul>${products.map(card).join('')}</ul>
  <section aria-label="Your cart">
    <form method="post" action="/empty">
      <h2>Your cart</h2>
      <button>Empty the cart</button>
    </form>
    <table>
      <tbody>${cart.lines.map(row).join('') || '<tr><td colspan="3">Nothing yet</td></tr>'}</tbody>
      <tfoot><tr><td colspan="2">Total</td><td>${dollars(cart.total)}</td></tr></tfoot>
    </table>
  </section>
</main>
</html>`;
