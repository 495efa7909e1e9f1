import type { ITerminalOptions } from '@xterm/xterm';
import type { TextStyle, Theme } from '../../protocol/scene.ts';

const COLORS = ['Black', 'Red', 'Green', 'Yellow', 'Blue', 'Magenta', 'Cyan', 'White'];
const ANSI_NAMES = [...COLORS.map((name) => name.toLowerCase()), ...COLORS.map((name) => `bright${name}`)];

export function fontOf({ fontFamily }: TextStyle): string {
  return `${fontFamily ? `${JSON.stringify(fontFamily)}, ` : ''}"Fira Code", Menlo, "DejaVu Sans Mono", monospace`;
}

export function optionsFor({ base, colors, ansi }: Theme, text: TextStyle): ITerminalOptions {
  return {
    fontFamily: fontOf(text),
    fontSize: text.fontSize,
    fontWeightBold: 600,
    lineHeight: 1.12,
    scrollback: text.scrollback,
    cursorStyle: text.cursor,
    macOptionClickForcesSelection: true,
    // Many programs choose their colours for a dark ground.
    minimumContrastRatio: base === 'light' ? 4.5 : 1,
    theme: {
      ...Object.fromEntries(ANSI_NAMES.map((name, index) => [name, ansi[index]])),
      background: colors.surface,
      foreground: colors.text,
      cursor: colors.accent,
      cursorAccent: colors.surface,
      selectionBackground: colors.selection,
      overviewRulerBorder: colors.surface,
    },
  };
}

let hasGpu: boolean | undefined;

/** Without a graphics card WebGL is drawn in software, and plain text is faster. */
export function wantsWebgl({ renderer }: TextStyle): boolean {
  if (renderer !== 'auto') return renderer === 'webgl';
  if (hasGpu === undefined) {
    const context = document.createElement('canvas').getContext('webgl2', { failIfMajorPerformanceCaveat: true });
    const driver = context?.getExtension('WEBGL_debug_renderer_info');
    hasGpu =
      Boolean(driver) &&
      !/swiftshader|llvmpipe|software/i.test(String(context?.getParameter(driver?.UNMASKED_RENDERER_WEBGL ?? 0)));
    context?.getExtension('WEBGL_lose_context')?.loseContext();
  }
  return hasGpu;
}
