export interface Point {
  x: number;
  y: number;
}

export interface PixelSize {
  width: number;
  height: number;
}

export interface Bounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export const width = ({ left, right }: Bounds) => right - left;
export const height = ({ top, bottom }: Bounds) => bottom - top;
export const area = (bounds: Bounds) => Math.max(0, width(bounds)) * Math.max(0, height(bounds));
export const isEmpty = ({ left, top, right, bottom }: Bounds) => right <= left || bottom <= top;

export const containsPoint = ({ left, top, right, bottom }: Bounds, { x, y }: Point) =>
  x >= left && x < right && y >= top && y < bottom;

export function intersect(a: Bounds, b: Bounds): Bounds {
  const [left, top] = [Math.max(a.left, b.left), Math.max(a.top, b.top)];
  return { left, top, right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom) };
}

export function union(a: Bounds, b: Bounds): Bounds {
  const [left, top] = [Math.min(a.left, b.left), Math.min(a.top, b.top)];
  return { left, top, right: Math.max(a.right, b.right), bottom: Math.max(a.bottom, b.bottom) };
}

/** The point at these shares of the width and the height. */
export const pointIn = (bounds: Bounds, across = 0.5, down = 0.5): Point => ({
  x: Math.floor(bounds.left + width(bounds) * across),
  y: Math.floor(bounds.top + height(bounds) * down),
});
