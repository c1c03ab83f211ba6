// The names of images.

/** As a runtime stores it: with its registry, and with a digest in place of the tag if it has both. */
export function qualifiedImage(image: string): string {
  const hasRegistry = /^([^/]*[.:][^/]*|localhost)\//.test(image);
  const full = hasRegistry ? image : `docker.io/${image.includes('/') ? '' : 'library/'}${image}`;
  return /[:@][^/]*$/.test(full) ? full.replace(/:[^:/@]+@/, '@') : `${full}:latest`;
}

export function tagIn(image: string): string | undefined {
  return /:([^:/@]+)$/.exec(image.replace(/@.*/, ''))?.[1];
}

/** The whole name, if it has no tag. */
export function tagOf(image: string): string {
  return tagIn(image) ?? image;
}
