import { devices } from './devices.ts';
import { doctor } from './doctor.ts';
import { act } from './general/act.ts';
import { look } from './general/look.ts';
import { open } from './general/open.ts';
import { androidApp, anyTarget, nativeScreen } from './screen/address.ts';
import { readTask, readTree } from './screen/device.ts';
import { observe, readStream, screenshot, wait } from './screen/reads.ts';

export const coreCommands = [
  open,
  look,
  act,
  devices,
  doctor,
  observe(anyTarget, 'observe', "Give any target's screen in at most 12 KB, or search or page through it."),
  wait(anyTarget, 'wait-for', 'Wait on any target until an element or a text is there, enabled or gone.'),
  readTask(
    nativeScreen,
    'status',
    'Say what an Android device is, which app is in front, and what it has installed or knows of one app.',
    'status',
  ),
  readTree(nativeScreen, 'tree', "Give an Android screen's accessibility tree, containers and all."),
  readTree(nativeScreen, 'uia-tree', 'The same as XML text, or with any filter as nodes.', { raw: true }),
  screenshot(nativeScreen, 'screenshot', "Save a PNG of an Android device's screen."),
  readStream(
    androidApp,
    'logs',
    "Read an Android app's logcat, its WebView's console (h5) or its Dart logs (flutter).",
  ),
  readStream(androidApp, 'network', "Read the requests of an Android app's WebView (h5) or its Dart code (flutter)."),
  readStream(androidApp, 'state', "Read the storage and cookies of an Android app's WebView (h5)."),
  readStream(
    androidApp,
    'events',
    "Read an Android app's crashes, its WebView's navigations (h5) or its Flutter errors (flutter).",
  ),
];
