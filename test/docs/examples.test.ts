// The manual's examples. A `console` block is run on the sample node and must print what it shows, with `...`
// for anything. Every other use of the command, which may need a real node, must at least be a valid one.
import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { parseAllDocuments } from 'yaml';
import { createProgram } from '../../src/cli/program';
import { CHECKOUT, run, runJson } from '../support/command';
import { sampleNode } from '../support/sample-node';

const pages = ['README.md', ...readdirSync(join(CHECKOUT, 'docs')).map((name) => `docs/${name}`)];
const textOf = (page: string) => readFileSync(join(CHECKOUT, page), 'utf8');
const blocksOf = (page: string, language: string) =>
  [...textOf(page).matchAll(new RegExp(`^ *\`\`\`${language}\\n([^]*?)^ *\`\`\``, 'gm'))].map(
    ([, block]) => block,
  );

const transcripts = ['README.md', 'docs/commands.md', 'docs/hook.md'];

/** The sample node, repaired and then edited by hand, with its kubeadm.yaml beside the root. */
function editedNode() {
  const node = sampleNode();
  const config = join(node.directory, 'kubeadm.yaml');
  copyFileSync(join(CHECKOUT, 'fixtures/kubeadm/1.34.3/config.yaml'), config);
  run(['repair', '--config', config, ...node.flags]);
  const manifest = '/etc/kubernetes/manifests/kube-apiserver.yaml';
  const encryption = '/etc/kubernetes/pki/encryption.yaml';
  node.write({
    [encryption]: '{}\n',
    [manifest]: node
      .read(manifest)
      .replace('--allow-privileged=true', `$&\n    - --encryption-provider-config=${encryption}`)
      .replace('cpu: 250m', 'cpu: 500m'),
  });
  return node;
}

test.each(transcripts)('the commands in %s print what it shows', (page) => {
  const sample = sampleNode();
  const steps = blocksOf(page, 'console').flatMap((block) => {
    const node = block.includes('config-drift') ? editedNode() : sample;
    return block
      .split(/^\$ kubeadm-patcher /m)
      .slice(1)
      .map((step) => ({ node, step }));
  });
  expect(steps).not.toEqual([]);
  for (const { node, step } of steps) {
    const [command, ...shown] = step.split('\n');
    const flags = command.startsWith('hook') ? [] : node.flags;
    const pattern = shown
      .join('\n')
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
      .replace(/(\\\.){3}\n?/g, '[^]*');
    expect(run([...command.split(' '), ...flags], { cwd: node.directory }).stdout).toMatch(
      new RegExp(`^${pattern}$`),
    );
  }
});

const uses = pages.flatMap((page) => {
  const lines = ['sh', 'console', 'yaml']
    .flatMap((language) => blocksOf(page, language))
    .join('')
    .replace(/\\\n/g, ' ');
  const inBlocks = lines.matchAll(/(?:^ *|\$ |\| |bin\/)kubeadm-patcher ([a-z][^\n#|>&;]*)/gm);
  const inText = textOf(page).matchAll(/`kubeadm-patcher ([a-z][^`\n|]*)`/g);
  return [...inBlocks, ...inText].map(([, args]) => [page, args.trim()]);
});

test.each(uses)('%s: `%s` is a valid command line', (_, args) => {
  const program = createProgram([]);
  const reached = jest.fn();
  const disarm = (command: Command) =>
    command.commands.length > 0 ? command.commands.forEach(disarm) : command.action(reached);
  disarm(program);

  program.parse(args.split(/\s+/), { from: 'user' });

  expect(reached).toHaveBeenCalledTimes(1);
});

test.each(pages)('%s has valid YAML and no broken link', (page) => {
  const errors = blocksOf(page, 'yaml').flatMap((block) =>
    parseAllDocuments(block).flatMap((document) => document.errors),
  );
  const links = [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, link]) => link);

  expect(errors).toEqual([]);
  expect(links.filter((link) => !existsSync(join(CHECKOUT, dirname(page), link)))).toEqual([]);
});

test('the README lists every page', () => {
  expect(pages.slice(1).filter((page) => !textOf('README.md').includes(`(${page})`))).toEqual([]);
});

test('the rule reference holds only what the rules say of themselves', () => {
  const squeezed = (text: string) => text.replace(/[\s\\]+/g, '');
  const sections = textOf('docs/rules.md').split('\n### ').slice(1);
  const { rules } = runJson(['explain']).report;
  const own = (name: string) => rules.find((rule) => rule.name === name) ?? {};

  expect(sections).not.toEqual([]);
  for (const section of sections) {
    const { name, summary, why, mending } = own(section.split('\n')[0]);
    expect(squeezed(section)).toBe(squeezed(`${name}${summary}**Why.**${why}**Fix.**${mending}`));
  }
});

test.each([...pages, 'CHANGELOG.md'])('each heading that %s links to exists', (page) => {
  const anchorsOf = (target: string) =>
    [...textOf(target).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...textOf(page).matchAll(/\]\(([\w./]*)#([^)]+)\)/g)].filter(
    ([, file, anchor]) => !anchorsOf(file ? join(dirname(page), file) : page).includes(anchor),
  );

  expect(broken.map(([link]) => link)).toEqual([]);
});
