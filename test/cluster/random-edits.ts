// Seeded hand edits to the files that kubeadm wrote.
import { parse, stringify } from 'yaml';
import { PODS } from '../support/generated';
import type { Written } from '../support/written-node';
import { normalised } from './dry-run';
import type { Data, Setup } from './dry-run';
import { KUBELET_HEADER, SECTIONS } from './random-configs';
import type { PodName, Random } from './random-configs';

/** By the names that reports give them: what a file says of each setting that an edit touches. */
type Readers = Record<string, (file: Data) => unknown>;

interface Edit {
  readers: Readers;
  make(): void;
  /** Tells kubeadm of the edit too. Whether that keeps it is for kubeadm to show. */
  store?(setup: Setup): void;
}
type PodEdit = (random: Random, pod: Data, name: PodName) => Edit;

export interface Touched {
  component: string;
  file: string;
  name: string;
  read: Readers[string];
}

const own = (pod: Data) => pod.spec.containers[0];
const words = (pod: Data): string[] => [...own(pod).command, ...(own(pod).args ?? [])];
const flagIn = (word: string) => word.split('=')[0];
const at = (data: Data, path: string[]) => path.reduce((inner, key) => inner?.[key], data);

function put(data: Data, [key, ...rest]: string[], value: Data) {
  if (rest.length > 0) put((data[key] ??= {}), rest, value);
  else if (value === undefined) delete data[key];
  else data[key] = value;
}

/** The uses of these add up. Of any other flag here, the last use wins. */
const ADDS_UP =
  /^--(authorization-mode|controllers|enable-admission-plugins|etcd-servers|feature-gates|kubelet-preferred-address-types|requestheader-(allowed-names|.*headers.*)|service-account-(issuer|key-file)|tls-cipher-suites)$/;

const flagReader = (flag: string): Readers => ({
  [flag]: (pod) =>
    words(pod)
      .filter((word) => flagIn(word) === flag)
      .slice(ADDS_UP.test(flag) ? 0 : -1),
});

const mountReader = (path: string): Readers => ({
  [`mount ${path.replace(/\/+/g, '/').replace(/\/$/, '')}`]: (pod) => {
    const mount = own(pod).volumeMounts.find((each: Data) => each.mountPath === path);
    const volume = pod.spec.volumes.find((each: Data) => each.name === mount?.name);
    return mount && normalised({ ...mount, ...volume, name: undefined });
  },
});

function setFlag(pod: Data, flag: string, values: string[]) {
  for (const list of ['command', 'args'])
    own(pod)[list] &&= own(pod)[list].filter((word: string) => flagIn(word) !== flag);
  own(pod).command.push(...values.map((value) => `${flag}=${value}`));
}

function sectionOf({ cluster }: Setup, name: PodName) {
  return name === 'etcd' ? ((cluster.etcd ??= {}).local ??= {}) : (cluster[SECTIONS[name]] ??= {});
}

function storeFlag(setup: Setup, component: PodName, flag: string, value: string) {
  const [section, name] = [sectionOf(setup, component), flag.slice(2)];
  section.extraArgs = setup.cluster.apiVersion.endsWith('v1beta3')
    ? { ...section.extraArgs, [name]: value }
    : [...(section.extraArgs ?? []), { name, value }];
}

function storePatch({ patches }: Setup, target: string, patch: Data) {
  patches[`${target}~stored${Object.keys(patches).length}.yaml`] = stringify(patch);
}

/** Not etcd's member list, which differs on every joined node and is by design no drift. */
const someFlag = ({ pick }: Random, pod: Data) =>
  pick(
    words(pod)
      .slice(1)
      .map(flagIn)
      .filter((flag) => flag !== '--initial-cluster'),
  );

/** Not the optional CA directories: a host may have gained one since, so by design a missing one is no drift. */
const removableMounts = (pod: Data): Data[] =>
  own(pod).volumeMounts.filter(({ mountPath }: Data) => !/ca-certificates$|^\/etc\/pki\//.test(mountPath));

const addFlag: PodEdit = ({ pick }, pod, name) => {
  const [flag, value] = pick(
    {
      etcd: [
        ['--heartbeat-interval', '250'],
        ['--quota-backend-bytes', '8589934592'],
      ],
      'kube-apiserver': [
        ['--encryption-provider-config', '/srv/enc.yaml'],
        ['--audit-log-maxage', '30'],
        ['--enable-admission-plugins', 'PodSecurity'],
      ],
      'kube-controller-manager': [
        ['--terminated-pod-gc-threshold', '100'],
        ['--profiling', 'false'],
      ],
      'kube-scheduler': [
        ['--v', '4'],
        ['--feature-gates', 'CSIVolumeHealth=true'],
      ],
    }[name],
  );
  return {
    readers: flagReader(flag),
    make: () => setFlag(pod, flag, [value]),
    store: (setup) => storeFlag(setup, name, flag, value),
  };
};

const OTHER_VALUES: [word: RegExp, value: string][] = [
  [/^--feature-gates=/, 'AllAlpha=false'],
  [/^--authorization-mode=/, 'AlwaysDeny'],
  [/^--enable-admission-plugins=/, 'AlwaysPullImages'],
  [/=true$/, 'false'],
  [/=false$/, 'true'],
  [/=\d+$/, '7443'],
  [/=\d+s$/, '7s'],
  [/-address=/, '192.0.2.66'],
];

/** Of the form that the flag takes, since `adopt` stores no other. */
function otherValue(pod: Data, flag: string, text: string) {
  const word = words(pod).find((each) => flagIn(each) === flag) ?? '';
  return OTHER_VALUES.find(([pattern]) => pattern.test(word))?.[1] ?? text;
}

const changeFlag: PodEdit = (random, pod) => {
  const flag = someFlag(random, pod);
  return { readers: flagReader(flag), make: () => setFlag(pod, flag, [otherValue(pod, flag, 'by-hand')]) };
};

/** Our model learns these from the node, so it could mistake an edit for a fact. */
const changeIdentity: PodEdit = (random, pod, name) => {
  if (name !== 'etcd' && name !== 'kube-apiserver') return changeFlag(random, pod, name);
  const [flag, value] =
    name === 'etcd'
      ? ['--name', 'renamed']
      : random.pick([
          ['--advertise-address', '192.0.2.99'],
          ['--secure-port', '9443'],
        ]);
  return { readers: flagReader(flag), make: () => setFlag(pod, flag, [value]) };
};

const removeFlag: PodEdit = (random, pod) => {
  const flag = someFlag(random, pod);
  return { readers: flagReader(flag), make: () => setFlag(pod, flag, []) };
};

const repeatFlag: PodEdit = (random, pod) => {
  const flag = someFlag(random, pod);
  const word = random.pick([
    `${flag}=${otherValue(pod, flag, 'again')}`,
    words(pod).find((each) => flagIn(each) === flag),
  ]);
  const position = random.pick([1, own(pod).command.length]);
  return { readers: flagReader(flag), make: () => own(pod).command.splice(position, 0, word) };
};

const addMount: PodEdit = ({ pick }, pod, name) => {
  const path = pick(['/var/log/by-hand', '/etc/by-hand']);
  const mount = { name: path.slice(1).replaceAll('/', '-'), mountPath: path, readOnly: pick([true, false]) };
  const volume = { name: mount.name, hostPath: { path, type: 'DirectoryOrCreate' } };
  return {
    readers: mountReader(path),
    make() {
      own(pod).volumeMounts.push(mount);
      pod.spec.volumes.push(volume);
    },
    store(setup) {
      if (name === 'etcd')
        storePatch(setup, name, {
          spec: { containers: [{ name, volumeMounts: [mount] }], volumes: [volume] },
        });
      else
        (sectionOf(setup, name).extraVolumes ??= []).push({
          ...mount,
          hostPath: path,
          pathType: volume.hostPath.type,
        });
    },
  };
};

const changeMount: PodEdit = ({ pick }, pod) => {
  const mount = pick(removableMounts(pod));
  const volume = pod.spec.volumes.find(({ name }: Data) => name === mount.name);
  const isConfiguredFlexVolume = mount.name === 'flexvolume-dir' && !mount.mountPath.startsWith('/usr/');
  const make = pick([
    // Any way to the configured FlexVolume directory is as good as kubeadm's: see mended-by-hand.test.ts.
    () => (isConfiguredFlexVolume ? (mount.subPath = 'drivers') : (mount.readOnly = !mount.readOnly)),
    () => (mount.subPath = 'inner'),
    () =>
      Object.assign(volume, { emptyDir: undefined, hostPath: { ...volume.hostPath, path: '/mnt/by-hand' } }),
    () => {
      own(pod).volumeMounts = own(pod).volumeMounts.filter((each: Data) => each !== mount);
      pod.spec.volumes = pod.spec.volumes.filter((each: Data) => each !== volume);
    },
  ]);
  return { readers: mountReader(mount.mountPath), make };
};

const moveData: PodEdit = (random, pod, name) => {
  const mount = own(pod).volumeMounts.find((each: Data) => each.name === 'etcd-data');
  if (!mount) return addFlag(random, pod, name);
  const path = '/mnt/ssd/etcd';
  return {
    readers: { ...flagReader('--data-dir'), ...mountReader(mount.mountPath), ...mountReader(path) },
    make() {
      setFlag(pod, '--data-dir', [path]);
      mount.mountPath = path;
      pod.spec.volumes.find((each: Data) => each.name === mount.name).hostPath.path = path;
    },
    store: (setup) => (sectionOf(setup, name).dataDir = path),
  };
};

const setVariable: PodEdit = ({ pick }, pod, component) => {
  const name = pick(['GOGC', 'TZ', 'GODEBUG']);
  const value = pick(['50', 'by-hand', undefined]);
  return {
    readers: {
      [`env ${name}`]: (file) => normalised({ env: own(file).env?.find((each: Data) => each.name === name) }),
    },
    make: () =>
      (own(pod).env = [
        ...(own(pod).env ?? []).filter((each: Data) => each.name !== name),
        ...(value ? [{ name, value }] : []),
      ]),
    store: value
      ? (setup) =>
          storePatch(setup, component, {
            spec: { containers: [{ name: component, env: [{ name, value, valueFrom: null }] }] },
          })
      : undefined,
  };
};

const CONTAINER_FIELDS: Record<string, Data[]> = {
  'resources.requests.cpu': ['300m', '0.1', '0.25', undefined],
  'resources.requests.memory': ['512Mi', '102400Ki'],
  'resources.limits.memory': ['8Gi', '4096Mi'],
  'livenessProbe.failureThreshold': [8, 16],
  'livenessProbe.timeoutSeconds': [30, undefined],
  'livenessProbe.httpGet.path': ['/by-hand'],
  'securityContext.allowPrivilegeEscalation': [false],
  imagePullPolicy: ['Always', 'Never'],
};

const setContainerField: PodEdit = ({ pick }, pod, name) => {
  const [field, values] = pick(Object.entries(CONTAINER_FIELDS));
  const [path, value] = [field.split('.'), pick(values)];
  const container = { name };
  put(container, path, value ?? null);
  return {
    readers: { [field]: (file) => at(normalised(own(file)), path) },
    make: () => put(own(pod), path, value),
    store: (setup) => storePatch(setup, name, { spec: { containers: [container] } }),
  };
};

const moveImage: PodEdit = (_, pod) => ({
  readers: { image: (file) => own(file).image },
  make: () => (own(pod).image = own(pod).image.replace(/^[^/]+/, 'by-hand.example')),
});

const POD_FIELDS: Record<string, Data[]> = {
  'metadata.labels.team': ['infra', 'by-hand', ''],
  'metadata.labels.tier': ['other', undefined],
  'metadata.annotations.note': ['by-hand'],
  'spec.priorityClassName': ['system-cluster-critical'],
  'spec.hostPID': [true],
  'spec.hostAliases': [[{ ip: '192.0.2.5', hostnames: ['login.example'] }]],
};

const setPodField: PodEdit = ({ pick }, pod, name) => {
  const [field, values] = pick(Object.entries(POD_FIELDS));
  const [path, value, patch] = [field.split('.'), pick(values), {}];
  put(patch, path, value ?? null);
  return {
    readers: { [field]: (file) => at(file, path) },
    make: () => put(pod, path, value),
    store: (setup) => storePatch(setup, name, patch),
  };
};

const addSidecar: PodEdit = ({ pick }, pod, name) => {
  const list = pick(['containers', 'initContainers']);
  const sidecar = { name: 'kms', image: 'kms:1', args: ['--listen=/run/kms.sock'] };
  return {
    readers: {
      'container kms': (file) => normalised(file.spec[list]?.find((each: Data) => each.name === 'kms')),
    },
    make: () => (pod.spec[list] ??= []).push(sidecar),
    store: (setup) =>
      storePatch(setup, name, { spec: { [list]: list === 'containers' ? [{ name }, sidecar] : [sidecar] } }),
  };
};

const POD_EDITS = [
  ...[addFlag, addFlag, changeFlag, removeFlag, repeatFlag, addMount, changeMount, moveData, setVariable],
  ...[setContainerField, setContainerField, moveImage, setPodField, addSidecar, changeIdentity],
];

const KUBELET_FIELDS: Record<string, Data[]> = {
  'authentication.anonymous.enabled': [true, false],
  'authorization.mode': ['AlwaysAllow', undefined],
  cgroupDriver: ['cgroupfs', undefined],
  clusterDNS: [['169.254.20.10']],
  failSwapOn: [false],
  'featureGates.RotateKubeletServerCertificate': [false],
  healthzPort: [0, 10248],
  'kubeReserved.memory': ['1Gi'],
  maxPods: [250, 500, undefined],
  readOnlyPort: [0, 10255],
  serverTLSBootstrap: [true],
  shutdownGracePeriod: ['90s', '60m', '0m'],
};

function setKubeletField({ pick }: Random, config: Data): Edit {
  const [field, values] = pick(Object.entries(KUBELET_FIELDS));
  const [path, value] = [field.split('.'), pick(values)];
  return {
    readers: { [field]: (file) => at(normalised(file), path) },
    make: () => put(config, path, value),
    store: (setup) => put((setup.kubelet ??= { ...KUBELET_HEADER }), path, value),
  };
}

const HARMLESS: ((random: Random, pod: Data) => void)[] = [
  function reorderFlags({ shuffled }, pod) {
    const [program, ...flags] = words(pod);
    // The uses of one flag keep their order.
    const ordered = shuffled([...new Set(flags.map(flagIn))]).flatMap((flag) =>
      flags.filter((word) => flagIn(word) === flag),
    );
    Object.assign(own(pod), { command: [program, ...ordered], args: undefined });
  },
  function reorderLists({ shuffled }, pod) {
    pod.spec.volumes = shuffled(pod.spec.volumes);
    for (const list of ['volumeMounts', 'env']) own(pod)[list] &&= shuffled(own(pod)[list]);
  },
  function useArgs({ below }, pod) {
    const all = words(pod);
    own(pod).args = all.splice(1 + below(all.length));
    own(pod).command = all;
  },
  function respellQuantities(_, pod) {
    const { requests = {} } = own(pod).resources ?? {};
    if (/m$/.test(requests.cpu)) requests.cpu = parseInt(requests.cpu) / 1000;
    if (/Mi$/.test(requests.memory)) requests.memory = String(parseInt(requests.memory) * 2 ** 20);
  },
  function renameVolumes(_, pod) {
    for (const each of [...pod.spec.volumes, ...own(pod).volumeMounts]) each.name = `my-${each.name}`;
  },
  function spellOutDefaults(_, pod) {
    for (const mount of own(pod).volumeMounts) mount.readOnly ??= false;
    pod.spec.restartPolicy = 'Always';
  },
];

/** The edited files, the setup with those edits that were also stored, and every setting that was touched. */
export function randomEdits(random: Random, written: Written, original: Setup) {
  const { pick, below, chance, times } = random;
  const setup = structuredClone(original);
  const pods = PODS.filter((name) => `${name}.yaml` in written);
  const fileOf = (component: string) => (component === 'kubelet' ? 'config.yaml' : `${component}.yaml`);
  const data = Object.fromEntries([...pods, 'kubelet'].map((each) => [each, parse(written[fileOf(each)])]));
  const touched: Touched[] = [];
  for (let left = 1 + below(6); left > 0; left--) {
    const component = pick([...pods, 'kubelet' as const]);
    if (component !== 'kubelet' && removableMounts(data[component]).length === 0) continue;
    const edit =
      component === 'kubelet'
        ? setKubeletField(random, data.kubelet)
        : pick(POD_EDITS)(random, data[component], component);
    if (touched.some((each) => each.component === component && each.name in edit.readers)) continue;
    edit.make();
    if (chance(0.3)) edit.store?.(setup);
    touched.push(
      ...Object.entries(edit.readers).map(([name, read]) => ({
        component,
        file: fileOf(component),
        name,
        read,
      })),
    );
  }
  for (const name of pods) times(2, () => pick(HARMLESS)(random, data[name]));
  const texts = Object.entries(data).map(([component, file]) => [
    fileOf(component),
    chance(0.2) ? JSON.stringify(file) : stringify(file, { version: '1.1', aliasDuplicateObjects: false }),
  ]);
  const files: Written = { ...written, ...Object.fromEntries(texts) };
  return { files, setup, touched };
}
