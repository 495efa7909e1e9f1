export class Cart {
  lines = [];

  add(product, quantity) {
    const line = this.lines.find((other) => other.product === product);
    if (line) line.quantity += quantity;
    else this.lines.push({ product, quantity });
  }

  empty() {
    this.lines = [];
  }

  get total() {
    return this.lines.reduce((sum, { product, quantity }) => sum + product.price * quantity, 0);
  }
}
