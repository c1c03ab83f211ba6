const NANOSECONDS: Record<string, number | undefined> = {
  ns: 1,
  us: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 60e9,
  h: 3600e9,
};

/** Of a duration as Go spells it, such as `1h30m`. Nothing if it is not one. */
export function nanosecondsIn(duration: string): number | undefined {
  const parts = [...duration.matchAll(/([\d.]+)(ns|us|ms|s|m|h)/g)];
  if (parts.map(([part]) => part).join('') !== duration) return duration === '0' ? 0 : undefined;
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (NANOSECONDS[unit] ?? 0), 0);
}
