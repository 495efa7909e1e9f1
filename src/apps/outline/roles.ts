const setOf = (words: string) => new Set(words.split(/\s+/));

/** They hold a value, which their text is no name for. */
export const FIELDS = setOf('input combobox slider spinbutton');

export const CONTROLS = new Set([
  ...FIELDS,
  ...setOf('button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio treeitem clickable'),
]);

export const TABLES = setOf('table grid treegrid');

/** Their opening is news even when they hold one thing. */
export const LAYERS = setOf('dialog alertdialog menu listbox frame');

/** Worth a line when they hold several things. */
export const CONTAINERS = new Set([
  ...TABLES,
  ...LAYERS,
  ...setOf('form search navigation menubar list item tablist tabpanel toolbar tree radiogroup group region pane'),
]);

/** They say something to whoever can't use the rest of the page. */
export const ANNOUNCEMENTS = setOf('alert status');

const OTHERS = setOf(`text heading image canvas video progressbar tooltip separator application document
  row cell gridcell columnheader rowheader`);

const RENAMED = new Map(Object.entries({ listitem: 'item', article: 'item', meter: 'progressbar', log: 'status' }));

/** A page can declare any role, so only those that Tiller knows are printed. */
export function knownRole(declared: string): string | undefined {
  const role = RENAMED.get(declared) ?? declared;
  return [CONTROLS, CONTAINERS, ANNOUNCEMENTS, OTHERS].some((roles) => roles.has(role)) ? role : undefined;
}
