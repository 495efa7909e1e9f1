import type { UiApi } from '../protocol/messages.ts';
import { postAsPerson } from './post.ts';
import { hasScene, scene } from './scene.ts';
import { t } from './text.ts';

/** Done rises, and waiting knocks twice. */
const NOTES_HZ = { done: [660, 880], waiting: [740, 740] };
const NOTE_SECONDS = 0.14;

let isChiming = false;

export const alert: UiApi['alert'] = ({ signal, tab, title, text, sound, notify }) => {
  if (!hasScene()) return;
  if (sound && !isChiming) chime(NOTES_HZ[signal]);
  const isSeen = document.hasFocus() && scene().stage?.tab === tab;
  if (!notify || isSeen || Notification.permission !== 'granted') return;
  const notification = new Notification(`${title}: ${t(`status.${signal}`)}`, {
    body: text,
    tag: `tab ${tab}`,
    silent: true,
  });
  notification.onclick = () => {
    window.focus();
    postAsPerson({ type: 'action', action: `tab.select:${tab}` });
  };
};

function chime(notes: number[]): void {
  isChiming = true;
  const audio = new AudioContext();
  for (const [index, frequency] of notes.entries()) {
    const at = audio.currentTime + index * NOTE_SECONDS;
    const [tone, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio)];
    volume.gain.setValueAtTime(0.12, at).exponentialRampToValueAtTime(0.001, at + NOTE_SECONDS * 2);
    tone.connect(volume).connect(audio.destination);
    tone.start(at);
    tone.stop(at + NOTE_SECONDS * 2);
  }
  // An open audio device keeps the processor awake.
  setTimeout(() => {
    isChiming = false;
    void audio.close();
  }, 1000);
}
