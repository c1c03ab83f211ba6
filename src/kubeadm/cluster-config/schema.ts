// The fields of a ClusterConfiguration from v1beta1 to v1beta4, and the values that kubeadm takes for them.
import { isIP } from 'node:net';
import * as v from 'valibot';
import { nanosecondsIn } from '../../formats/duration';
import { tenthAddressIn } from '../../host/addresses';
import { KUBEADM_GATES } from './gates';

const DNS_NAME = /^[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*$/;

// Each message completes "FIELD takes".
const Text = v.string('a string, in quotes if it looks like a number, true or false');
const Switch = v.boolean('true or false, without quotes');
const text = (form: string, isValid: (value: string) => boolean): v.GenericSchema =>
  v.pipe(
    Text,
    v.check((value) => value === '' || isValid(value), form),
  );
const list = (item: v.GenericSchema): v.GenericSchema => v.array(item, 'a list');
const NoList = v.custom((value) => typeof value === 'object' && !Array.isArray(value), 'a map');
const map = (key: v.GenericSchema<string>, value: v.GenericSchema): v.GenericSchema =>
  v.pipe(NoList, v.any(), v.record(key, value));

/** Go reads a null as a field that is left out. */
function fields(
  optional: Record<string, v.GenericSchema | false>,
  required: Record<string, v.GenericSchema> = {},
): v.GenericSchema {
  const entries = Object.entries(optional).flatMap(([key, schema]): [string, v.GenericSchema][] =>
    schema ? [[key, v.nullish(schema)]] : [],
  );
  const all = { ...Object.fromEntries(entries), ...required };
  return v.pipe(NoList, v.any(), v.strictObject(all, Object.keys(all).join(' ')));
}

const isHost = (name: string): boolean => isIP(name) !== 0 || DNS_NAME.test(name);
const Name = v.pipe(Text, v.nonEmpty('a name'));
const FlagName = v.pipe(
  Name,
  v.regex(/^[^-]/, 'a name without dashes in front, which kubeadm adds'),
  v.regex(/^[^=\s]*$/, "the flag's name alone, without its value"),
);
const AbsolutePath = text('an absolute path', (path) => path.startsWith('/'));
const Duration = text('a duration such as 8760h', (value) => nanosecondsIn(value) !== undefined);
const Names = list(text('a DNS name or an IP address', (name) => isHost(name.replace(/^\*\./, ''))));
const Urls = list(text('a URL', (url) => URL.canParse(url)));
const Subnets = text('a subnet such as 10.96.0.0/12, or one of each address family', (value) =>
  value.split(',').every((each, index) => index < 2 && tenthAddressIn(each.trim()) !== undefined),
);
const Endpoint = text('HOST or HOST:PORT', (value) => {
  const [, inBrackets, plain, port = '1'] = /^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/.exec(value) ?? [];
  return isHost(inBrackets ?? plain ?? value) && Number(port) > 0 && Number(port) < 2 ** 16;
});
const PATH_TYPES = 'DirectoryOrCreate Directory FileOrCreate File Socket CharDevice BlockDevice'.split(' ');
const ALGORITHMS = ['RSA-2048', 'RSA-3072', 'RSA-4096', 'ECDSA-P256', 'ECDSA-P384'];
const oneOf = (choices: readonly string[]): v.GenericSchema =>
  text(`one of ${choices.join(', ')}`, (value) => choices.includes(value));

/** `api` is a name such as `v1beta4`, and `release` the kubeadm that reads it. */
export function clusterSchema(api: string, release: number): v.GenericSchema {
  const [isNew, isOld] = [api >= 'v1beta4', api <= 'v1beta2'];
  const gates = [...KUBEADM_GATES].flatMap(([name, removed]) => (release < removed ? [name] : []));
  const image = { imageRepository: Text, imageTag: Text };
  const program = {
    extraArgs: isNew ? list(fields({ value: Text }, { name: FlagName })) : map(FlagName, Text),
    extraEnvs: isNew && list(fields({ value: Text, valueFrom: NoList }, { name: Name })),
  };
  const volume = fields(
    { readOnly: Switch, pathType: oneOf(PATH_TYPES) },
    { name: Name, hostPath: AbsolutePath, mountPath: AbsolutePath },
  );
  const component = { ...program, extraVolumes: list(volume) };
  return fields({
    apiVersion: Text,
    kind: Text,
    apiServer: fields({ ...component, certSANs: Names, timeoutForControlPlane: !isNew && Duration }),
    caCertificateValidityPeriod: isNew && Duration,
    certificateValidityPeriod: isNew && Duration,
    certificatesDir: AbsolutePath,
    clusterName: Text,
    controlPlaneEndpoint: Endpoint,
    controllerManager: fields(component),
    dns: fields({ ...image, disabled: isNew && Switch, type: isOld && Text }),
    encryptionAlgorithm: isNew && oneOf(ALGORITHMS),
    etcd: v.pipe(
      fields({
        local: fields({
          ...image,
          ...program,
          dataDir: AbsolutePath,
          serverCertSANs: Names,
          peerCertSANs: Names,
        }),
        external: fields(
          {
            httpEndpoints: isNew && release >= 35 && Urls,
            caFile: AbsolutePath,
            certFile: AbsolutePath,
            keyFile: AbsolutePath,
          },
          { endpoints: Urls },
        ),
      }),
      v.check(
        (etcd) => !v.is(v.object({ local: v.object({}), external: v.object({}) }), etcd),
        'local or external, and not both',
      ),
    ),
    featureGates: map(v.picklist(gates, `kubeadm's own gates alone, which are ${gates.join(', ')}`), Switch),
    imageRepository: Text,
    kubernetesVersion: Text,
    networking: fields({
      dnsDomain: text('a DNS name', (name) => DNS_NAME.test(name)),
      podSubnet: Subnets,
      serviceSubnet: Subnets,
    }),
    proxy: isNew && fields({ disabled: Switch }),
    scheduler: fields(component),
    useHyperKubeImage: isOld && Switch,
  });
}
