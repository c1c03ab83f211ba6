// The names that the configuration asks for, and that a serving certificate lacks.
import type { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { posix } from 'node:path';
import { isObject, listAt, textAt } from '../../data';
import type { Json, JsonObject } from '../../data';
import type { RuleFinding } from '../../finding';
import { apiFor, KUBEADM_GROUP } from '../../kubeadm/api';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { mergePatch } from '../../kubeadm/patch-types';
import { KUBERNETES_DIR } from '../../kubeadm/paths';
import { DNS_SUBDOMAIN } from '../../kubeadm/pod-api/validation/values';
import { endpointOf, valuesOf } from '../../kubeadm/values';
import { credentialsOf, sniPairsOf } from '../../node/certificates';
import { certificatesAt, hasName, namesOf } from '../../node/certificates/pem';
import { configIn, nodeNameOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { inWords } from '../../words';
import { inOrder, word } from './commands';
import { canSign } from './renewal';

/** By kubeadm's name for each certificate: where a ClusterConfiguration lists its further names. */
const LISTS: Record<string, string[] | undefined> = {
  apiserver: ['apiServer', 'certSANs'],
  'etcd-server': ['etcd', 'local', 'serverCertSANs'],
  'etcd-peer': ['etcd', 'local', 'peerCertSANs'],
};

const SCRATCH = `${KUBERNETES_DIR}/tmp/new-certificate`;

export function nameFindings(snapshot: Snapshot): RuleFinding[] {
  const inputs = configIn(snapshot)?.inputs;
  return credentialsOf(snapshot).credentials.flatMap(({ path, owner, chain: [certificate] }) => {
    const list = owner.kind === 'kubeadm' ? LISTS[owner.name] : undefined;
    if (!inputs || !list || !certificate || owner.kind !== 'kubeadm') return [];
    const isApiServer = owner.name === 'apiserver';
    const endpoint = isApiServer ? endpointOf(inputs)?.host : undefined;
    const configured = [
      ...listAt(inputs.cluster.field.value, ...list).map((name) => textAt(name)),
      ...(isApiServer ? [endpoint, `kubernetes.default.svc.${valuesOf(inputs).dnsDomain}`] : []),
    ].flatMap((name) => (name ? [name] : []));
    const served = [certificate, ...(isApiServer ? furtherCertificatesOf(snapshot) : [])];
    const missing = [...new Set(configured)].filter((name) => !served.some((each) => hasName(each, name)));
    if (missing.length === 0) return [];
    const names = [...new Set([...namesOf(certificate), ...missing])];
    const invalid = names.filter(
      (name) => !isIP(name) && !DNS_SUBDOMAIN.pattern.test(name.replace(/^\*\./, '')),
    );
    return {
      // An upgrade points kube-proxy at the endpoint.
      severity: endpoint !== undefined && missing.includes(endpoint) ? 'at-risk' : 'warning',
      message: `${posix.relative(credentialsOf(snapshot).pki, path)} lacks ${inWords(missing)}, which the configuration names`,
      detail: 'An upgrade and `kubeadm certs renew` copy the names from the old certificate.',
      location: { file: path },
      remedy: !canSign(snapshot, owner.ca)
        ? `Have your CA issue it for ${inWords(names)}.`
        : invalid.length > 0
          ? `kubeadm issues no certificate for ${inWords(invalid)}. Sign one yourself with ${owner.ca}.key, for ${inWords(names)}.`
          : reissue(path, owner, configFor(snapshot, inputs, list, names)),
    } satisfies RuleFinding;
  });
}

function furtherCertificatesOf(snapshot: Snapshot): X509Certificate[] {
  return sniPairsOf(snapshot).flatMap(([path]) =>
    path ? certificatesAt(snapshot.host, path).slice(0, 1) : [],
  );
}

/** kubeadm takes the names from the config alone, so this one lists those of the old certificate too. */
function configFor(snapshot: Snapshot, inputs: KubeadmInputs, list: string[], names: string[]): Json[] {
  const version = snapshot.pods.find((pod) => pod.version)?.version;
  const apiVersion = `${KUBEADM_GROUP}/${apiFor(version?.minor)}`;
  const { address, dnsDomain, serviceSubnet } = valuesOf(inputs);
  const stored: JsonObject = isObject(inputs.cluster.field.value) ? inputs.cluster.field.value : {};
  const kept = Object.entries(stored).filter(
    ([key]) =>
      ['encryptionAlgorithm', 'certificateValidityPeriod'].includes(key) && apiVersion === stored.apiVersion,
  );
  const cluster = {
    apiVersion,
    kind: 'ClusterConfiguration',
    ...(version && { kubernetesVersion: version.text }),
    certificatesDir: SCRATCH,
    networking: { dnsDomain, serviceSubnet },
    ...Object.fromEntries(kept),
  };
  return [
    {
      apiVersion,
      kind: 'InitConfiguration',
      localAPIEndpoint: { advertiseAddress: address },
      // With a socket, kubeadm does not look for a runtime.
      nodeRegistration: { name: nodeNameOf(snapshot) ?? inputs.facts.name, criSocket: 'unix:///unused' },
    },
    mergePatch(
      cluster,
      list.reduceRight<Json>((inner, key) => ({ [key]: inner }), names),
    ),
  ];
}

/** In a directory of its own, so that the node keeps the old one if kubeadm fails. */
function reissue(path: string, { name, ca }: { name: string; ca: string }, config: readonly Json[]): string {
  const directory = name === 'apiserver' ? SCRATCH : `${SCRATCH}/etcd`;
  const base = posix.basename(path, '.crt');
  return inOrder(
    [
      `rm -rf ${SCRATCH} && mkdir -p ${directory}`,
      `ln -s ${word(`${ca}.crt`)} ${word(`${ca}.key`)} ${directory}`,
      `printf '%s\\n---\\n%s\\n' ${config.map((document) => word(JSON.stringify(document))).join(' ')} >${SCRATCH}/kubeadm.yaml`,
      `kubeadm init phase certs ${name} --config ${SCRATCH}/kubeadm.yaml`,
      `cp ${directory}/${base}.key ${directory}/${base}.crt ${word(posix.dirname(path))} && rm -r ${SCRATCH}`,
    ],
    'These keep the names that it has now. Run them in order. Nothing needs a restart:',
  );
}
