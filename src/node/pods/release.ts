import { textOf } from '../../formats/field';
import { ETCD } from '../../kubeadm/components';
import { parseVersion } from '../../kubeadm/version';
import type { Component } from '../component';

export function etcdReleaseOf(tag: string | undefined): number | undefined {
  const minor = /(?:^|:)v?3\.(\d+)\.\d/.exec(tag ?? '')?.[1];
  return minor === undefined ? undefined : Number(minor);
}

/** The minor version by which the tables know a container: etcd's own, or that of Kubernetes. */
export function releaseOf({ name, field }: Component, version: string | undefined): number | undefined {
  return name === ETCD ? etcdReleaseOf(textOf(field, 'image')) : parseVersion(version, 'image tag')?.minor;
}
