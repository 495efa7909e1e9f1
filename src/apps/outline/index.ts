// An observation as plain text for an agent to read. It knows no platform. docs/outline.md has the format.
export { outlineChanges } from './changes.ts';
export { maskObservation } from './keys.ts';
export { quote } from './quote.ts';
export { outlineScreen, Shown } from './screen.ts';
