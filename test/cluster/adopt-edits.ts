// The larger hand edits that guides ask for, and what a node's files mean, setting by setting.
import { parse, stringify } from 'yaml';
import type { Written } from '../support/written-node';
import { normalised } from './dry-run';
import type { Data } from './dry-run';
import type { Random } from './random-configs';

const own = (pod: Data) => pod.spec.containers[0];
const append = (pod: Data, ...flags: string[]) => (own(pod).args ?? own(pod).command).push(...flags);

function mount(pod: Data, container: Data, volume: Data, mountPath: string, options = {}) {
  if (!pod.spec.volumes.some(({ name }: Data) => name === volume.name)) pod.spec.volumes.push(volume);
  (container.volumeMounts ??= []).push({ name: volume.name, mountPath, ...options });
}

const EDITS: ((pod: Data, random: Random) => void)[] = [
  function addSocketSidecar(pod, { pick }) {
    const sidecar = { name: 'plugin', image: 'plugin:1', env: [{ name: 'KEY', value: 'a' }] };
    const source = pick([{ emptyDir: {} }, { hostPath: { path: '/run/plugin', type: 'DirectoryOrCreate' } }]);
    for (const container of [sidecar, own(pod)])
      mount(pod, container, { name: 'socket', ...source }, '/run/plugin');
    pod.spec.containers.push(sidecar);
  },
  function shareVolume(pod, { pick }) {
    const container = { name: 'backup', image: 'backup:1' };
    const volume = pick<Data>([...pod.spec.volumes, { name: 'backups', hostPath: { path: '/srv/backups' } }]);
    mount(pod, container, volume, '/source', { readOnly: true });
    (pod.spec[pick(['containers', 'initContainers'])] ??= []).push(container);
  },
  function mountFile(pod, { pick }) {
    const volume = {
      name: 'clients',
      hostPath: { path: '/srv/clients.pem', type: pick(['File', undefined]) },
    };
    mount(pod, own(pod), volume, '/etc/clients.pem', { readOnly: true });
    append(pod, `--${own(pod).name === 'etcd' ? 'client-crl-file' : 'client-ca-file'}=/etc/clients.pem`);
  },
  function mountTwice(pod) {
    const volume = { name: 'twice', hostPath: { path: '/srv/twice' } };
    for (const path of ['/twice/a', '/twice/b']) mount(pod, own(pod), volume, path);
  },
  function repeatList(pod, { shuffled }) {
    // The older release's etcd has no such flag.
    if (own(pod).name !== 'etcd')
      append(
        pod,
        ...shuffled(['--feature-gates=ComponentFlagz=true', '--feature-gates=ComponentStatusz=false']),
      );
  },
  function addVariables(pod, { pick }) {
    const second = pick([
      { value: '$(REGION)-a' },
      { valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
    ]);
    (own(pod).env ??= []).push({ name: 'REGION', value: 'eu' }, { name: 'AREA', ...second });
  },
  function changeProbe(pod, { pick }) {
    own(pod)[pick(['livenessProbe', 'startupProbe'])] = pick([
      undefined,
      { exec: { command: ['/check'] }, periodSeconds: 5 },
    ]);
  },
];

export function withLargerEdits(random: Random, files: Written): Written {
  const names = Object.keys(files).filter((name) => /^(etcd|kube-)/.test(name));
  const pods = Object.fromEntries(names.map((name) => [name, parse(files[name])]));
  const edited = { ...files };
  for (const edit of random.shuffled(EDITS).slice(0, random.below(4))) {
    const name = random.pick(names);
    edit(pods[name], random);
    edited[name] = stringify(pods[name], { version: '1.1', aliasDuplicateObjects: false });
  }
  return edited;
}

/** The uses of these add up. Of any other flag here, the last use wins. */
const ADDS_UP =
  /^--(authorization-mode|controllers|enable-admission-plugins|etcd-servers|feature-gates|kubelet-preferred-address-types|requestheader-(allowed-names|.*headers.*)|service-account-(issuer|key-file)|tls-cipher-suites)$/;

type Entries = [string, unknown][];

function leaves(data: Data, path: string): Entries {
  if (data === undefined) return [];
  if (typeof data !== 'object' || Array.isArray(data)) return [[path, data]];
  return Object.entries(data).flatMap(([key, value]) => leaves(value, path ? `${path}.${key}` : key));
}

function podEntries(pod: Data): Entries {
  const { containers, initContainers = [], volumes = [], restartPolicy = 'Always', ...spec } = pod.spec;
  const mountsOf = ({ volumeMounts = [] }: Data): Entries =>
    volumeMounts.map(({ name, ...rest }: Data) => [
      `mount ${rest.mountPath.replace(/\/$/, '')}`,
      normalised({ ...rest, ...volumes.find((each: Data) => each.name === name), name: undefined }),
    ]);
  const other =
    (list: string) =>
    (container: Data): Entries[number] => [
      `${list} ${container.name}`,
      normalised({ ...container, volumeMounts: Object.fromEntries(mountsOf(container)) }),
    ];
  const { command, args = [], env = [], ...fields } = containers[0];
  const [program, ...words] = [...command, ...args];
  const flagIn = (word: string) => word.split('=')[0];
  // A reference reaches only an earlier variable.
  const expanded = (variable: Data, index: number) => ({
    ...variable,
    value: variable.value?.replace(
      /\$\((\w+)\)/,
      (text: string, name: string) =>
        env.slice(0, index).find((each: Data) => each.name === name)?.value ?? text,
    ),
  });
  return [
    ['program', program],
    ...words
      .map(flagIn)
      .map((flag): Entries[number] => [
        flag,
        words.filter((word) => flagIn(word) === flag).slice(ADDS_UP.test(flag) ? 0 : -1),
      ]),
    ...env.map(expanded).map((each: Data) => [`env ${each.name}`, normalised({ env: each })]),
    ...mountsOf(fields),
    ...containers.slice(1).map(other('container')),
    ...initContainers.map(other('initContainer')),
    ...leaves(normalised({ ...fields, volumeMounts: undefined }), ''),
    ...leaves(normalised({ metadata: pod.metadata, spec: { ...spec, restartPolicy } }), ''),
  ];
}

/** By file and setting, as in `etcd.yaml --name`. A volume counts through its mounts. */
export function meaningOf(files: Written): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(files).flatMap(([name, text]) => {
      if (!/^(etcd|kube-|config)/.test(name)) return [];
      const entries = name === 'config.yaml' ? leaves(normalised(parse(text)), '') : podEntries(parse(text));
      return entries.map(([key, value]) => [`${name} ${key}`, value]);
    }),
  );
}
