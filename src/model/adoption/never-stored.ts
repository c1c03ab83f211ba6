const BY_ITS_NAME = 'an upgrade waits for the pod by its name, so change it back';
const REASONS = new Map([
  ['command', "a patch would replace the whole command, and with it the next release's flags"],
  ['image', 'a patch would hold the component at this version; set imageRepository instead'],
  ['metadata.name', BY_ITS_NAME],
  ['metadata.namespace', BY_ITS_NAME],
]);

export function whyNeverStored(setting: string): string | undefined {
  return REASONS.get(setting);
}
