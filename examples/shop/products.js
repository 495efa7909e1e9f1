/** Prices are in cents, and each picture is drawn on a 120 by 90 canvas. */
export const products = [
  {
    id: 'mug',
    name: 'Stoneware mug',
    price: 1200,
    picture: `<rect width="120" height="90" fill="#f3dfd0"/>
      <path d="M74 37h5a10 10 0 0 1 0 21h-5" fill="none" stroke="#b4532f" stroke-width="5"/>
      <path d="M38 29h38v33a10 10 0 0 1-10 10H48a10 10 0 0 1-10-10z" fill="#c9643c"/>
      <path d="M38 29h38v11q-9 6-19 0t-19 1z" fill="#fff8ef"/>
      <path d="M51 22q-3-4 0-8M62 22q-3-4 0-8" fill="none" stroke="#d3ab91" stroke-width="2" stroke-linecap="round"/>`,
  },
  {
    id: 'kettle',
    name: 'Pour-over kettle',
    price: 4800,
    picture: `<rect width="120" height="90" fill="#dce6dc"/>
      <path d="M44 65c-16 0-7-25-20-29" fill="none" stroke="#2f4a3e" stroke-width="3.5" stroke-linecap="round"/>
      <path d="M74 38h14l8 22" fill="none" stroke="#b98552" stroke-width="5" stroke-linecap="round" stroke-linejoin="round"/>
      <path d="M48 32h26l8 36q1 4-4 4H44q-5 0-4-4z" fill="#2f4a3e"/>
      <path d="M50 30q11-7 22 0z" fill="#476657"/><circle cx="61" cy="23" r="3.5" fill="#b98552"/>`,
  },
  {
    id: 'bowl',
    name: 'Breakfast bowl',
    price: 1600,
    picture: `<rect width="120" height="90" fill="#dde4ee"/>
      <circle cx="51" cy="39" r="10" fill="#e9a23b"/><circle cx="69" cy="40" r="9" fill="#d8683f"/>
      <path d="M30 42h60q-1 21-19 26v4H49v-4q-18-5-19-26z" fill="#46658f"/>
      <path d="M31.5 50h57" stroke="#f4f7fb" stroke-width="2"/>`,
  },
];
