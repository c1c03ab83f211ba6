// The API server reaches the same store, and gives Services the same addresses.
import { posix } from 'node:path';
import { API_SERVER } from '../../kubeadm/components';
import { addressIn } from './control-planes';
import type { Effect } from './effect';
import type { Inquiry } from './inquiry';

const UNSEEN = 'The API server will see none of the objects that are stored now.';

/** Any member of kubeadm's own etcd stands for all of them. Of another address, nothing tells whose it is. */
function storeAt({ controlPlane }: Inquiry, url: string): string {
  const address = addressIn(url);
  return controlPlane.etcdAddresses.includes(address) ? "kubeadm's etcd" : address;
}

function storesOf(apiServer: Inquiry): string[] {
  return apiServer.items('etcd-servers').map((url) => storeAt(apiServer, url));
}

export const STORE_EFFECTS: readonly Effect[] = [
  {
    component: API_SERVER,
    consequence: UNSEEN,
    symptom: 'keeps its objects under another etcd prefix',
    footprint: (apiServer) => {
      const prefix = [posix.resolve('/', ...apiServer.values('etcd-prefix'))];
      return { reads: prefix, writes: prefix };
    },
  },
  {
    component: API_SERVER,
    consequence: 'The API server may reach another etcd, which has none of the objects that are stored now.',
    symptom: 'uses another etcd',
    footprint: (apiServer) => {
      const stores = storesOf(apiServer);
      return { hazards: stores.length > 0 ? stores : ['none'] };
    },
  },
  {
    component: API_SERVER,
    consequence: 'The API server will look for some resources in another etcd than the one that holds them.',
    symptom: 'looks for some resources in another etcd',
    footprint: (apiServer) => {
      const overrides = apiServer.items('etcd-servers-overrides').flatMap((override) => {
        const [resource = '', urls = ''] = override.split('#');
        const stores = urls.split(';').map((url) => storeAt(apiServer, url));
        return stores.every((store) => storesOf(apiServer).includes(store)) ? [] : [{ resource, stores }];
      });
      return {
        reads: overrides.map(({ resource }) => resource),
        hazards: overrides.flatMap(({ resource, stores }) => stores.map((store) => `${resource} ${store}`)),
      };
    },
  },
  {
    component: API_SERVER,
    consequence: "Services, and the API server's certificate, keep their addresses in the old range.",
    symptom: 'gives Services addresses from another range',
    footprint: (apiServer) => {
      // A second family may be added, but the first has to stay first.
      const ranges = apiServer.items('service-cluster-ip-range').map((range, index) => `${index} ${range}`);
      return { reads: ranges, writes: ranges.slice(0, 1) };
    },
  },
];
