// Draws a sequence. It depends on the seed alone, and not on what the steps do.
import { randomFrom } from '../../random-configs';
import { ENCRYPTION, ETCD, HARMLESS, STORE, TOKENS, type Setting } from './settings';

const LENGTH = 5;
const EVERY_NODE = [0, 1, 2];

export type Step =
  | { kind: 'command'; node: number; args: string[] }
  /** `apply -f` of the stored configuration, with this setting or without it. */
  | { kind: 'file'; node: number; setting: Setting; isRemoved: boolean }
  | { kind: 'edit'; nodes: number[]; setting: Setting }
  | { kind: 'regenerate'; node: number; hasPatches: boolean }
  | { kind: 'join' };

const wordsOf = ({ name, values, isVariable }: Setting): string[] =>
  values.map((value) => `${isVariable ? '--env=' : ''}${name}=${value}`);

export function stepsOf(seed: number): Step[] {
  const { pick } = randomFrom(`sequence ${seed}`);

  // Steps that keep to one subject and one node undo and build on each other, which is where faults are.
  const subject = pick([ENCRYPTION, ENCRYPTION, STORE, TOKENS, ETCD, HARMLESS, HARMLESS]);
  const favourite = pick(EVERY_NODE);
  const node = () => pick([favourite, favourite, ...EVERY_NODE]);
  const touched: Setting[] = [];
  const setting = (): Setting => {
    touched.push(
      pick(pick([subject, subject, subject, subject, pick([ENCRYPTION, STORE, TOKENS]), HARMLESS])),
    );
    return touched.at(-1)!;
  };
  const command = (...args: string[]): Step => ({ kind: 'command', node: node(), args });

  const edit = (): Step => {
    const drawn = setting();
    // Encryption that was set up by hand is usually on every node.
    const isEverywhere = ENCRYPTION.includes(drawn) && pick([true, false]);
    return { kind: 'edit', nodes: isEverywhere ? EVERY_NODE : [node()], setting: drawn };
  };
  const set = (): Step => {
    const drawn = setting();
    return command('set', drawn.component, ...wordsOf(drawn), ...pick([[], [], [], ['--local']]));
  };
  const unset = (): Step => {
    const { component, name, isVariable } = pick(touched);
    return command('unset', component, isVariable ? `--env=${name}` : name);
  };
  const file = (): Step => ({ kind: 'file', node: node(), setting: setting(), isRemoved: false });
  const fileWithout = (): Step => ({ kind: 'file', node: node(), setting: pick(touched), isRemoved: true });
  const apply = () => command('apply');
  const adopt = () => command('adopt', ...pick([[], [], ['--cluster-wide']]));
  const prune = () => command('apply', '--prune');
  const rollback = () => command('rollback');
  const regenerate = (): Step => ({ kind: 'regenerate', node: node(), hasPatches: pick([true, false]) });
  // It takes as long as all the others together.
  const rarelyJoin = (): Step => pick([(): Step => ({ kind: 'join' }), set])();

  const later = [
    edit,
    edit,
    set,
    set,
    set,
    unset,
    file,
    file,
    fileWithout,
    apply,
    apply,
    adopt,
    adopt,
    prune,
    prune,
    rollback,
    regenerate,
    regenerate,
    rarelyJoin,
  ];
  return Array.from({ length: LENGTH }, (_, index) => pick(index === 0 ? [edit, set, file] : later)());
}

export function describeStep(step: Step): string {
  const on = (...nodes: number[]) => nodes.map((index) => `node${index + 1}`).join(', ');
  switch (step.kind) {
    case 'command':
      return `${on(step.node)}: kubeadm-patcher ${step.args.join(' ')}`;
    case 'file':
      return `${on(step.node)}: kubeadm-patcher apply -f, ${step.isRemoved ? 'without' : 'with'} ${step.setting.component} ${wordsOf(step.setting).join(' ')}`;
    case 'edit':
      return `${on(...step.nodes)}: by hand, ${step.setting.component} ${wordsOf(step.setting).join(' ')}`;
    case 'regenerate':
      return `${on(step.node)}: kubeadm regenerates, ${step.hasPatches ? 'with' : 'without'} the patches`;
    case 'join':
      return 'a control plane joins';
  }
}
