// Kubernetes' version skew policy: a kubelet is never newer than the API server, and at most three releases older.

// An older kubelet may be only two behind.
const FIRST_THREE_BEHIND = 25;

/** Nothing if a control plane of that release supports the kubelet. `isNow` is false for one that is yet to come. */
export function skewOf(
  kubelet: number,
  server: number,
  isNow: boolean,
): { message: string; remedy: string } | undefined {
  const newest = kubelet + (kubelet >= FIRST_THREE_BEHIND ? 3 : 2);
  if (kubelet <= server && server <= newest) return undefined;
  return {
    message: `a kubelet of 1.${kubelet} ${isNow ? 'is' : 'would be'} outside the skew policy of a control plane of 1.${server}`,
    remedy:
      server < kubelet
        ? 'Upgrade the control plane before any kubelet.'
        : `Upgrade it before the control plane passes 1.${newest}.`,
  };
}
