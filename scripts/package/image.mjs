// An OCI image archive for `fleet`: the executable, nsenter and their libraries. There is no shell.
import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { EPOCH, installed, manifest, run, stage, tar } from './staging.mjs';

const NSENTER = '/usr/bin/nsenter';
const MEDIA = 'application/vnd.oci.image';

const digestOf = (bytes) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
const copiesOf = (root, paths) => Object.fromEntries(paths.map((path) => [path, { from: join(root, path) }]));

/** As ldd does it, which cannot run a program of another architecture. */
function librariesOf({ command }, program) {
  return (
    run(...command(program, [], { env: { LD_TRACE_LOADED_OBJECTS: '1' } })).match(/\/\S+(?= \(0x)/g) ?? []
  );
}

/** The licences of the Debian packages that own these files, and their versions where scanners look. */
function provenanceOf(root, paths) {
  const query = (...args) => run('dpkg-query', [`--admindir=${join(root, 'var/lib/dpkg')}`, ...args]);
  const owners = paths.map((path) => {
    // dpkg may know the file by its path from before /usr was merged.
    const real = relative(realpathSync(root), realpathSync(join(root, path)));
    return query('--search', `*/${real.replace(/^usr\//, '')}`).split(': ')[0];
  });
  const records = [...new Set(owners)].flatMap((owner) => {
    const [name] = owner.split(':');
    return [
      ...Object.entries(copiesOf(root, [`/usr/share/doc/${name}/copyright`])),
      [`/var/lib/dpkg/status.d/${name}`, query('--status', owner)],
    ];
  });
  const common = readdirSync(join(root, 'usr/share/common-licenses')).map(
    (name) => `/usr/share/common-licenses/${name}`,
  );
  return { ...Object.fromEntries(records), ...copiesOf(root, [...common, '/etc/os-release']) };
}

function buildLayer(release, scratch, target) {
  const root = join(scratch, 'root');
  const programs = [join(target.root, NSENTER), target.node];
  const borrowed = [NSENTER, ...new Set(programs.flatMap((program) => librariesOf(target, program)))];
  stage(root, {
    ...installed(release),
    ...copiesOf(target.root, borrowed),
    ...provenanceOf(target.root, borrowed),
    '/etc/passwd': 'root:x:0:0:root:/:/sbin/nologin\n',
    '/etc/group': 'root:x:0:\n',
    '/etc/nsswitch.conf': 'hosts: files dns\n',
  });
  mkdirSync(join(root, 'tmp'));
  chmodSync(join(root, 'tmp'), 0o1777);
  tar(join(scratch, 'layer.tar'), root, '--create', ...readdirSync(root).sort());
  return readFileSync(join(scratch, 'layer.tar'));
}

export function buildImage(release, scratch, target) {
  const platform = { os: 'linux', architecture: target.architecture.oci };
  const { name, version, description } = manifest;
  const layout = join(scratch, 'layout');
  const blob = (type, content) => {
    const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    const digest = digestOf(bytes);
    stage(layout, { [`blobs/${digest.replace(':', '/')}`]: bytes });
    return { mediaType: `${MEDIA}.${type}`, digest, size: bytes.length };
  };

  const layer = buildLayer(release, scratch, target);
  const config = blob('config.v1+json', {
    ...platform,
    created: new Date(EPOCH * 1000).toISOString(),
    config: {
      Entrypoint: ['/usr/bin/kubeadm-patcher'],
      Env: ['PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'],
      Labels: {
        'org.opencontainers.image.title': name,
        'org.opencontainers.image.version': version,
        'org.opencontainers.image.description': description,
      },
    },
    rootfs: { type: 'layers', diff_ids: [digestOf(layer)] },
  });
  const image = blob('manifest.v1+json', {
    schemaVersion: 2,
    mediaType: `${MEDIA}.manifest.v1+json`,
    config,
    layers: [blob('layer.v1.tar+gzip', gzipSync(layer))],
  });
  const annotations = {
    'io.containerd.image.name': `localhost/${name}:${version}`,
    'org.opencontainers.image.ref.name': version,
  };
  stage(layout, {
    'oci-layout': JSON.stringify({ imageLayoutVersion: '1.0.0' }),
    'index.json': JSON.stringify({ schemaVersion: 2, manifests: [{ ...image, platform, annotations }] }),
  });
  const archive = join(release, `${name}.oci.tar`);
  tar(archive, layout, '--create', 'oci-layout', 'index.json', 'blobs');
  return archive;
}
