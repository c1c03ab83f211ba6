// What the .deb and the .rpm have in common.
import { readdirSync } from 'node:fs';
import { installed, run } from './staging.mjs';

export const DOCS = '/usr/share/doc/kubeadm-patcher';

/** `zshFunctions` is the one directory on which the two families of distributions disagree. */
export function packagedFiles(release, zshFunctions) {
  const completion = (shell) => run(process.execPath, ['bin/kubeadm-patcher.js', 'completion', shell]);
  const manual = ['docs', 'recipes'].flatMap((folder) =>
    readdirSync(folder).map((name) => `${folder}/${name}`),
  );
  return {
    ...installed(release),
    ...Object.fromEntries(
      ['README.md', 'CHANGELOG.md', ...manual].map((from) => [`${DOCS}/${from}`, { from }]),
    ),
    '/usr/share/bash-completion/completions/kubeadm-patcher': completion('bash'),
    '/usr/share/fish/vendor_completions.d/kubeadm-patcher.fish': completion('fish'),
    [`${zshFunctions}/_kubeadm-patcher`]: completion('zsh'),
  };
}

export const DESCRIPTION = `It keeps hand edits through a kubeadm upgrade, changes a flag together with
its volume, and rehearses a change before making it.`;

/** A hook that runs this copy would fail at every kubeadm run. The journal and the patches stay. */
export const BEFORE_REMOVAL = `if grep -qs '^ExecStart=/usr/bin/kubeadm-patcher ' /etc/systemd/system/kubeadm-patcher.service; then
  /usr/bin/kubeadm-patcher hook uninstall || true
fi`;
