import type { PixelSize } from './geometry.ts';

export interface EmulatedDevice {
  /** The screen in portrait, in CSS pixels. */
  size: PixelSize;
  pixelRatio: number;
  system: 'iOS' | 'Android';
  isTablet?: true;
  /** As Android's client hints give it. */
  model?: string;
}

const device = (system: EmulatedDevice['system'], width: number, height: number, pixelRatio: number) => ({
  system,
  size: { width, height },
  pixelRatio,
});

export const DEVICES: Record<string, EmulatedDevice> = {
  'iPhone SE': device('iOS', 375, 667, 2),
  'iPhone 13': device('iOS', 390, 844, 3),
  'iPhone 14': device('iOS', 390, 844, 3),
  'iPhone 15': device('iOS', 393, 852, 3),
  'iPhone 15 Pro Max': device('iOS', 430, 932, 3),
  'iPhone 16': device('iOS', 393, 852, 3),
  'iPhone 16 Pro': device('iOS', 402, 874, 3),
  'iPad Mini': { ...device('iOS', 768, 1024, 2), isTablet: true },
  'iPad Air': { ...device('iOS', 820, 1180, 2), isTablet: true },
  'iPad Pro': { ...device('iOS', 1024, 1366, 2), isTablet: true },
  'Pixel 5': { ...device('Android', 393, 851, 2.75), model: 'Pixel 5' },
  'Pixel 7': { ...device('Android', 412, 915, 2.625), model: 'Pixel 7' },
  'Pixel 8': { ...device('Android', 412, 915, 2.625), model: 'Pixel 8' },
  'Galaxy S24': { ...device('Android', 360, 780, 3), model: 'SM-S921B' },
  'Galaxy Tab S4': { ...device('Android', 712, 1138, 2.25), model: 'SM-T837A', isTablet: true },
};

const plain = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');

/** The table's spelling of a name, whatever its capitals and spaces. */
export const deviceNamed = (name: string) => Object.keys(DEVICES).find((known) => plain(known) === plain(name));
