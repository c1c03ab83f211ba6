import type { Source } from '../../formats/document';
import type { KubernetesVersion } from '../../kubeadm/version';
import type { Coverage, Rule } from '../../rules/rule';
import type { ReportedChange, ReportedFinding } from '../report';
import type { InputContext } from './read/snapshot';
import type { Sibling } from './siblings';

export interface PatchJob extends InputContext {
  rules: readonly Rule[];
  /** Completes the remedy of what is fixed, as in "This run moves it to /opt". */
  fixer: string;
  emitsPatches: boolean;
  isKustomizePatch: (path: string) => boolean;
  siblingsOf: (path: string, text: string) => Sibling[];
}

/** Plain data, so that what was parsed for one file is free before the next is read. */
export interface PatchedFile {
  name: string;
  isYaml: boolean;
  /** It was found by walking, and neither is YAML by its name nor has been changed. */
  isBystander?: boolean;
  isSkipped?: boolean;
  before: string;
  after: string;
  fixed: ReportedFinding[];
  /** `isTemplate` is gone once the templates have been judged. */
  findings: (ReportedFinding & { isTemplate?: true })[];
  /** About commands in it. They do not hold in a repository that uses this program. */
  commandFindings?: ReportedFinding[];
  namesThisProgram?: boolean;
  siblings?: Sibling[];
  /** Each part that was judged has its own. */
  coverage?: Partial<Coverage>[];
  changes: ReportedChange[];
  /** The same fix as kubeadm patches, by file name, if the job asks for them. */
  patches: [string, string][];
  version?: KubernetesVersion | undefined;
  /** The one that it settles on. */
  flexVolumeDir?: string | undefined;
}

export function untouched({ name, text, format }: Source): PatchedFile {
  return {
    name,
    isYaml: format.name === 'YAML',
    before: text,
    after: text,
    fixed: [],
    findings: [],
    changes: [],
    patches: [],
  };
}
