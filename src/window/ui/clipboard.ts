import { toBase64 } from './bytes.ts';

/** The system refuses a window that isn't in front, and then nothing is copied. */
export function writeClipboard(text: string): Promise<void> {
  return navigator.clipboard.writeText(text).catch(() => {});
}

export async function readClipboard(): Promise<{ text: string; image?: string | undefined }> {
  const [item] = await navigator.clipboard.read().catch(() => []);
  const part = (type: string) => (item?.types.includes(type) ? item.getType(type) : undefined);
  const [text, image] = await Promise.all([part('text/plain'), part('image/png')]);
  return { text: (await text?.text()) ?? '', image: image && (await toBase64(image)) };
}
