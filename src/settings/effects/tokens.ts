// Service-account tokens keep working.
import { API_SERVER, CONTROLLER_MANAGER } from '../../kubeadm/components';
import type { Effect } from './effect';
import { inquiryInto, unmounted } from './inquiry';
import type { Inquiry, NamedFile } from './inquiry';

const TOKENS = {
  component: API_SERVER,
  consequence: 'The service-account tokens that pods hold now will be rejected.',
  symptom: 'rejects service-account tokens',
  steps:
    'First have every control plane accept the new value beside the old one: add it with `set` and += on one, and run `apply` on the others. Then make it the one that is used.',
} as const;

/** A file without any key stands for itself. */
function keysNamedBy(container: Inquiry | undefined, flag: string): { files: NamedFile[]; keys: string[] } {
  const files = container?.files(flag) ?? [];
  return { files, keys: files.flatMap(({ contents, hostPath }) => contents?.keys ?? [hostPath]) };
}

function audiencesOf(apiServer: Inquiry): string[] {
  const former = apiServer.items('service-account-api-audiences');
  return former.length > 0 ? former : apiServer.items('api-audiences');
}

export const TOKEN_EFFECTS: readonly Effect[] = [
  {
    ...TOKENS,
    footprint: (apiServer, other) => {
      const issuers = apiServer.items('service-account-issuer');
      // Before 1.20 there is no issuer, and the nodes of a cluster get one in turn.
      const isShared = other.items('service-account-issuer').length > 0;
      return { reads: issuers, writes: isShared ? issuers.slice(0, 1) : [] };
    },
  },
  {
    ...TOKENS,
    footprint: (apiServer, other) => {
      const [own, others] = [audiencesOf(apiServer), audiencesOf(other)];
      // A token names them all, and one of them is enough.
      const isApart = others.length > 0 && !own.some((audience) => others.includes(audience));
      return { reads: own, writes: isApart ? own : [] };
    },
  },
  {
    ...TOKENS,
    footprint: (apiServer) => {
      const verifying = keysNamedBy(apiServer, 'service-account-key-file');
      const signing = keysNamedBy(apiServer, 'service-account-signing-key-file');
      const signers = apiServer.values('service-account-signing-endpoint');
      return {
        reads: [...verifying.keys, ...signers],
        writes: [...signing.keys, ...signers],
        hazards: [
          ...signing.keys.filter((key) => !verifying.keys.includes(key)),
          ...unmounted([...verifying.files, ...signing.files]),
        ],
      };
    },
  },
  {
    component: CONTROLLER_MANAGER,
    consequence:
      'The API server will reject the service-account tokens that are put into Secrets from now on.',
    symptom: 'signs tokens that the API server rejects',
    footprint: (manager) => {
      const verifying = keysNamedBy(
        inquiryInto(manager.controlPlane, API_SERVER),
        'service-account-key-file',
      );
      const { keys } = keysNamedBy(manager, 'service-account-private-key-file');
      return { hazards: keys.filter((key) => !verifying.keys.includes(key)) };
    },
  },
];
