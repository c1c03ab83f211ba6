import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export function notice(title, text) {
  return `${'='.repeat(80)}\n${title}\n\n${text.trim()}\n\n`;
}

// Code that a package ships inside its own files, so that the bundler never sees where it came from.
const BUILT_IN = { 'node_modules/d3-array': ['node_modules/internmap'] };

/** The licences of the packages that these files belong to. */
export function noticesFor(files) {
  const packages = files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const builtIn = packages.flatMap((directory) => BUILT_IN[directory] ?? []);
  const notices = [...new Set([...packages, ...builtIn])].sort().map((directory) => {
    const read = (file) => readFileSync(join(directory, file), 'utf8');
    const { name, version } = JSON.parse(read('package.json'));
    const texts = readdirSync(directory).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    if (texts.length === 0) throw new Error(`${directory} has no licence file, so it cannot be bundled`);
    return notice(`${name} ${version}`, texts.map(read).join('\n'));
  });
  return `kubeadm-patcher includes the following software.\n\n${notices.join('')}`;
}
