import type { Job, Sought } from './agent.ts';
import { ACCOUNT, startGitea } from './apps/gitea.ts';
import { startJupyterLab } from './apps/jupyterlab.ts';
import { servePage } from './apps/pages.ts';

/** Every tool writes a role and then a quoted name, which may follow an icon. */
const named = (roles: string, name: string) =>
  new RegExp(`\\b(${roles})( "[^"]*")?( label| placeholder)? "\\W*${name}`, 'i');
const field = (name: string) => named('input|textbox|searchbox|combobox', name);
const button = (name: string) => named('button', name);
const link = (name: string) => named('link', name);

const click = (on: Sought) => ({ do: 'click', on }) as const;
const fill = (on: Sought, text: string) => ({ do: 'fill', on, text }) as const;
const check = (on: Sought, role: 'checkbox' | 'radio' = 'checkbox') => ({ do: 'check', on, role }) as const;
const press = (key: string) => ({ do: 'press', key }) as const;

const ORDER = { sku: 'A-17', quantity: 3 };

const swagger: Job = {
  name: 'Swagger UI',
  task: 'Use "Place an order" to order 3 of A-17, and give the id in the response.',
  start: () => servePage('swagger.html'),
  opening: { wait: 'Place an order', find: 'Place an order' },
  turns: [
    { steps: [click(button('POST.*orders'))] },
    { steps: [click(button('Try it out'))] },
    {
      steps: [fill(/\b(input|textbox)\b/, JSON.stringify(ORDER)), click(button('Execute'))],
      shows: /1042/,
    },
  ],
  state: { orders: ORDER },
};

const form: Job = {
  name: 'MUI form',
  task: 'Create the workspace Harbour for team@example.com: Team plan, Norway, from 15 March 2027, yearly, 25 seats, with reports. Give its id.',
  start: () => servePage('form.html'),
  turns: [
    {
      steps: [
        fill(field('Name'), 'Harbour'),
        fill(field('Email'), 'team@example.com'),
        { do: 'choose', on: field('Plan'), text: 'Team' },
        { do: 'choose', on: field('Country'), text: 'Norway' },
        { do: 'date', on: named('spinbutton', 'Month'), text: '03/15/2027' },
        check(named('radio', 'Yearly'), 'radio'),
        {
          do: 'slide',
          on: named('slider', 'Seats'),
          text: '25',
          keys: ['Tab', 'ArrowRight', 'ArrowRight', 'ArrowRight'],
        },
        check(named('switch|checkbox', 'Weekly reports')),
        check(named('checkbox', 'I accept')),
        click(button('Create')),
      ],
      find: 'workspace',
      shows: /workspace 1042/,
    },
  ],
  state: {
    workspace: {
      name: 'Harbour',
      email: 'team@example.com',
      plan: 'Team',
      country: 'Norway',
      billing: 'yearly',
      seats: 25,
      start: '2027-03-15',
      reports: true,
      terms: true,
    },
  },
};

const PRICE = /"Price"/;

const grid: Job = {
  name: 'AG Grid',
  task: 'Filter the stock to Oslo, sort it by price, and set the quantity of the cheapest SKU to 75. The page then says "Saved".',
  start: () => servePage('grid.html'),
  turns: [
    { steps: [fill(field('Warehouse Filter'), 'Oslo'), click(PRICE)] },
    {
      steps: [
        { do: 'doubleClick', on: { first: /"217"/, after: /SKU-1241/ } },
        { do: 'type', text: '75' },
        press('Enter'),
      ],
      wait: 'Saved',
    },
  ],
  state: {
    stock: {
      row: { sku: 'SKU-1241', product: 'Bracket', warehouse: 'Oslo', price: 9, quantity: 75 },
      filters: ['warehouse Oslo'],
      sort: ['price asc'],
    },
  },
};

const CODE = `export function total(items) {
  let sum = 0;
  for (const { price } of items) {
    sum += price;
  }
  return sum;
}
`;

const monaco: Job = {
  name: 'Monaco',
  task: `Replace the function total with this, and save it. The page then says "Saved".\n${CODE}`,
  start: () => servePage('monaco.html'),
  opening: { wait: 'total' },
  turns: [
    {
      steps: [
        {
          do: 'code',
          on: field('Editor content'),
          text: CODE,
          script: `monaco.editor.getModels()[0].setValue(${JSON.stringify(CODE)})`,
        },
        click(button('Save')),
      ],
      wait: 'Saved',
    },
  ],
  state: { file: CODE },
};

const leaflet: Job = {
  name: 'Leaflet',
  task: 'Zoom in on the map, move east, click the red depot, and give its name.',
  start: () => servePage('map.html'),
  opening: { find: 'Zoom' },
  turns: [
    { steps: [click(button('Zoom in'))], find: 'Zoom', shows: /Zoom 13/ },
    { steps: [{ do: 'drag', from: { x: 800, y: 400 }, to: { x: 560, y: 400 }, keys: ['Shift+ArrowRight'] }] },
    { steps: [{ do: 'clickAt', at: [255, 0, 0] }], find: 'depot', shows: /Chose East depot/ },
  ],
  state: { depot: { name: 'East depot', zoom: 13 } },
};

const CELL = 'print(sum(range(1000)))';

const jupyterlab: Job = {
  name: 'JupyterLab',
  task: `Start a Python 3 notebook. Once its status ends in "| Idle", run ${CELL}, give what it prints, save it, and Rename it to sums.ipynb.`,
  start: startJupyterLab,
  opening: { wait: 'Python 3', find: 'Python 3' },
  turns: [
    { steps: [click(/"Python 3/)], wait: '| Idle' },
    {
      steps: [{ do: 'code', on: /\b(input|textbox)\b(?! ".*(Filter|Search))/, text: CELL }, press('Shift+Enter')],
      find: 'range',
      shows: /499500/,
    },
    { steps: [press('Control+s')], find: 'Rename' },
    {
      steps: [fill({ first: /\b(input|textbox)\b/, after: /Rename/ }, 'sums.ipynb'), click(button('Rename'))],
      wait: 'sums.ipynb',
    },
  ],
  state: { 'sums.ipynb': [{ source: CELL, printed: '499500\n' }] },
};

const ISSUE = { title: 'Totals ignore discounts', body: 'The cart shows the full price.' };

const gitea: Job = {
  name: 'Gitea',
  task: `Sign in to see your Repositories. With "New Repository" and "Create Repository", make the private repository shop, which shows a Quick Guide.
    Under its Issues, use "New Issue" and "Create Issue" to file "${ISSUE.title}". Give the number that was opened.`,
  start: startGitea,
  turns: [
    {
      steps: [
        fill(field('Username'), ACCOUNT.name),
        fill(field('Password'), ACCOUNT.password),
        click(button('Sign In')),
      ],
      wait: 'Repositories',
      find: 'New Repository',
    },
    { steps: [click(link('New Repository'))], wait: 'Create Repository' },
    {
      steps: [
        fill(field('Repository Name'), 'shop'),
        check(named('checkbox', '(Visibility|Make repository private)')),
        click(button('Create Repository')),
      ],
      wait: 'Quick Guide',
      find: 'Issues',
    },
    { steps: [click({ first: link('Issues'), after: /"shop"|Code/ })], wait: 'New Issue', find: 'New Issue' },
    { steps: [click(link('New Issue'))], wait: 'Create Issue' },
    {
      steps: [
        fill(field('Title'), ISSUE.title),
        fill(field('Leave a comment'), ISSUE.body),
        click(button('Create Issue')),
      ],
      wait: 'opened',
      find: ISSUE.title,
      shows: /#1/,
    },
  ],
  state: [{ name: `${ACCOUNT.name}/shop`, private: true, issues: [{ ...ISSUE, labels: [] }] }],
};

export const ALL_JOBS = { swagger, form, grid, monaco, leaflet, jupyterlab, gitea };
