// Rewrites src/kubeadm/pod-api/schema.json from the OpenAPI document of the test bed's API server.
import { mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { format, resolveConfig } from 'prettier';

const TABLE = 'src/kubeadm/pod-api/schema.json';
const BED = resolve('node_modules/.cache/pod-schema/bed.cjs');
const LEAVES = {
  Quantity: 'quantity',
  IntOrString: 'int-or-string',
  Time: 'string',
  PodStatus: 'any',
  ManagedFieldsEntry: 'any',
};

async function readOpenApi() {
  mkdirSync(resolve(BED, '..'), { recursive: true });
  buildSync({ entryPoints: ['test/cluster/bed/index.ts'], bundle: true, platform: 'node', outfile: BED });
  const { startApiServer, VERSION } = createRequire(import.meta.url)(BED);
  const api = await startApiServer();
  try {
    const { components } = JSON.parse(await api.kubectl('get', '--raw', '/openapi/v3/api/v1'));
    return { release: Number(VERSION.split('.')[1]), schemas: components.schemas };
  } finally {
    await api.destroy();
  }
}

const { release, schemas } = await readOpenApi();
const types = {};

function notationOf(schema) {
  const reference = (schema.allOf?.[0] ?? schema).$ref;
  if (reference) return addType(reference.split('/').at(-1));
  if (schema.items) return `[${schema['x-kubernetes-patch-merge-key'] ?? ''}]${notationOf(schema.items)}`;
  if (schema.additionalProperties) return `{}${notationOf(schema.additionalProperties)}`;
  if (['string', 'integer', 'boolean'].includes(schema.type)) return schema.type;
  throw new Error(`no notation for ${JSON.stringify(schema)}`);
}

function addType(id) {
  const name = id.split('.').at(-1);
  if (name in LEAVES) return LEAVES[name];
  types[name] ??= Object.fromEntries(
    Object.entries(schemas[id].properties).map(([key, schema]) => [key, notationOf(schema)]),
  );
  return name;
}

addType('io.k8s.api.core.v1.Pod');
const sorted = Object.fromEntries(Object.entries(types).sort(([a], [b]) => (a < b ? -1 : 1)));
const options = { ...(await resolveConfig(TABLE)), parser: 'json' };
writeFileSync(TABLE, await format(JSON.stringify({ release, types: sorted }), options));
