import { flutterApp } from './screen/address.ts';
import { hotReload, inputText, readWidgets, scrollList, tapElementOrPoint, tapText } from './screen/device.ts';
import { observe } from './screen/reads.ts';

export const flutterCommands = [
  readWidgets(
    flutterApp,
    'flutter-tree',
    "Give a debug build's widgets, with their source lines. They have no positions.",
  ),
  observe(flutterApp, 'flutter-nodes', 'Give what can be read and touched on screen.'),
  tapElementOrPoint(flutterApp, 'tap-flutter'),
  tapText(flutterApp, 'tap-flutter-text', 'Tap the one element with this text.'),
  inputText(flutterApp, 'input-flutter-text'),
  scrollList(flutterApp, 'scroll-flutter'),
  hotReload(flutterApp, 'flutter-reload'),
];
