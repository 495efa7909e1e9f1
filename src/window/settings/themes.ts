import { z } from 'zod';
import { type Skin, THEME_COLORS, type Theme, TILES } from '../protocol/scene.ts';

const color = z.string().regex(/^#(?:[0-9a-f]{3}|[0-9a-f]{6})$/i, 'must be a colour such as #1a2b3c');

const palette = (colors: string) => colors.split(' ').map((hex) => `#${hex}`);

export const THEMES: Record<Theme['base'], Theme> = {
  dark: {
    base: 'dark',
    colors: {
      chrome: '#0c0f14',
      surface: '#141921',
      raised: '#1e2530',
      border: '#29323f',
      text: '#dde3ec',
      muted: '#93a0b3',
      accent: '#5ccfbe',
      good: '#7ad69a',
      warn: '#f0bd68',
      bad: '#f58888',
      selection: '#2b4a5c',
    },
    ansi: palette(
      '29323f f27d7d 7ad69a f0bd68 79b0f7 c9a0f5 5ccfd6 c5cdd9 7c899c ff9e9e 9be8b4 ffd48c 9cc6ff dcbcff 86e3e8 f4f7fb',
    ),
  },
  light: {
    base: 'light',
    colors: {
      chrome: '#e9ecf1',
      surface: '#ffffff',
      raised: '#f2f4f7',
      border: '#d3d9e2',
      text: '#1b2330',
      muted: '#566275',
      accent: '#08736a',
      good: '#17753f',
      warn: '#8a5700',
      bad: '#bf2e2e',
      selection: '#c3e5e6',
    },
    ansi: palette(
      '1b2330 bf2e2e 17753f 8a5700 1d5fc2 8139c2 0a7285 c3cad5 5f6b7e d43f3f 1d8549 9c6500 2b6fd6 9349d4 0e8094 f2f4f7',
    ),
  },
};

const tiles = (...kinds: (typeof TILES)[number][]): Skin => ({ panels: kinds.map((kind) => ({ kind })) });

export const SKINS: Record<string, Skin> & { full: Skin } = {
  full: tiles('cpu', 'mem', 'net', 'disk', 'procs'),
  essentials: tiles('cpu', 'mem', 'procs'),
  cores: tiles('cpu', 'cores', 'procs'),
};

export const themeSchema = z.object({
  name: z.string().optional(),
  base: z.enum(['dark', 'light']).optional(),
  colors: z.partialRecord(z.enum(THEME_COLORS), color).optional(),
  ansi: z.array(color).length(16).optional(),
});

const panel = z.strictObject({
  kind: z.enum(TILES),
  title: z.string().optional(),
  rows: z.int().min(1).max(100).optional(),
});

export const skinSchema = z.object({
  name: z.string().optional(),
  panels: z.array(panel).min(1).max(24).optional(),
  colors: z.strictObject({ a: color.optional(), b: color.optional() }).optional(),
});
