import picocolors from 'picocolors';

export type Colors = ReturnType<typeof picocolors.createColors>;

export function colorsFor({ isTTY }: { isTTY?: boolean }): Colors {
  // Given `undefined`, picocolors would decide for itself.
  return picocolors.createColors(isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb');
}
