// Rewrites the reference at the end of docs/rules.md from the rules' own words.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';

const PAGE = 'docs/rules.md';
const MARKER = '<!-- The rest is written by `npm run docs`. -->';

const explanation = execFileSync(process.execPath, ['bin/kubeadm-patcher.js', 'explain', '-o', 'json']);
const sections = JSON.parse(explanation).rules.map(
  ({ name, summary, why, mending }) =>
    `### ${name}\n\n${summary}\n\n**Why.** ${why}\n\n**Fix.** ${mending}\n`,
);
const options = { ...(await resolveConfig(PAGE)), parser: 'markdown', proseWrap: 'always' };
const [written] = readFileSync(PAGE, 'utf8').split(MARKER);
writeFileSync(PAGE, `${written}${MARKER}\n\n${await format(sections.join('\n'), options)}`);
