import type { Scene } from '../protocol/scene.ts';

let current: Scene | undefined;

export function setScene(next: Scene): void {
  current = next;
}

/** The scene that is drawn. Nothing of the page runs before the first one. */
export function scene(): Scene {
  if (!current) throw new Error('No scene has been drawn.');
  return current;
}

export const hasScene = () => current !== undefined;

export const IS_MAC = navigator.platform.startsWith('Mac');
