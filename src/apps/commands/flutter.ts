import { flutterApp } from './device-address.ts';
import { inputRow, reloadRow, scrollRow, tapEitherRow, tapTextRow, widgetsRow } from './device-rows.ts';
import { observeRow } from './reads.ts';
import { commandsIn } from './rows.ts';

export const flutter = commandsIn('flutter', [
  [
    'flutter-tree',
    "Give a debug build's widgets, with their source lines. They have no positions.",
    widgetsRow(flutterApp),
  ],
  ['flutter-nodes', 'Give what can be read and touched on screen.', observeRow(flutterApp)],
  ['tap-flutter', 'Tap one element, or a point.', tapEitherRow(flutterApp)],
  ['tap-flutter-text', 'Tap the one element with this text.', tapTextRow(flutterApp)],
  ['input-flutter-text', "Replace a field's text, and read it back.", inputRow(flutterApp)],
  ['scroll-flutter', 'Scroll by a distance, or until a text is in reach.', scrollRow(flutterApp)],
  ['flutter-reload', 'Hot reload or restart, through the `flutter run` that is attached.', reloadRow(flutterApp)],
]);
