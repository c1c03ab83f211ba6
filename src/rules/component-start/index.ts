import type { Rule } from '../rule';
import { unreadFindings } from '../unread-files';
import { configFileFindings, unreadConfigFiles } from './config-files';
import { exclusionFindings, needFindings } from './flags';

/** What is plain without the program. A rehearsal reports under this name too. */
export const componentStart: Rule = {
  name: 'component-start',
  summary:
    'Each control-plane program starts with its flags and its config files, and has read the files as they are now.',
  why: 'A program exits at once on a config file that it cannot use, on two flags that exclude each other, and on a flag that lacks its companion. One that runs has read its files already, so the fault shows only at its next start.',
  fix: "Nothing is changed. On a running node, what has yet to run is rehearsed with the release's own program, and the finding quotes it.",
  options: [],
  isAdvisory: true,
  check: (snapshot) => [
    ...configFileFindings(snapshot),
    ...exclusionFindings(snapshot),
    ...needFindings(snapshot),
    ...unreadFindings(snapshot, 'others'),
  ],
  coverage: (snapshot) => ({ notChecked: unreadConfigFiles(snapshot) }),
};
