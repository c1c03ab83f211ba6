import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Usr } from '../../cluster/bed/host';
import type { Slot } from './slots';

export interface Hardware {
  /** The directory that `diskOf` gave. */
  disk: string;
  usr: Usr;
  cpus: number;
}

export const nameOf = (index: number): string => `node${index + 1}`;
export const addressOf = (index: number): string => `192.0.2.${10 + index}`;

/** `ignition` is the path of a config for a first boot. */
export function qemuOptions({ disk, usr, cpus }: Hardware, slot: Slot, ignition?: string): string[] {
  const { index, directory, peerDirectory } = slot;
  const cmdline = [
    readFileSync(join(disk, 'cmdline'), 'utf8').trim(),
    'console=ttyS0 quiet systemd.show_status=1 net.ifnames=0 mitigations=off tsc=reliable systemd.firstboot=no',
    // Go's programs sleep for microseconds at a time, and each timer interrupt is dear to emulate.
    'highres=off',
    `systemd.hostname=${nameOf(index)} bed.usr=${usr}`,
    ignition ? 'ignition.firstboot ignition.platform.id=qemu' : '',
  ];
  const wire = `local.type=unix,local.path=${directory}/wire,remote.type=unix,remote.path=${peerDirectory}/wire`;
  return [
    ['-nodefaults', '-no-reboot', '-display', 'none', '-m', '3G', '-smp', String(cpus)],
    // Vector instructions beyond these are slower to emulate than to do without.
    ['-accel', 'tcg,tb-size=1024', '-cpu', 'qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt'],
    ['-kernel', join(disk, 'kernel'), '-initrd', join(disk, 'initrd'), '-append', cmdline.join(' ')],
    ['-chardev', `file,id=console,path=${directory}/console,append=on`, '-serial', 'chardev:console'],
    // What the guest has flushed survives the end of QEMU without the machine's own disk being flushed.
    ['-drive', `file=${directory}/disk,if=virtio,cache=unsafe`, '-device', 'virtio-rng-pci'],
    // eth0 leads to the other guest. eth1 lets ssh in from the machine's loopback, and nothing out.
    [
      '-netdev',
      `dgram,id=eth0,${wire}`,
      '-device',
      `virtio-net-pci,netdev=eth0,mac=52:54:00:00:01:0${index}`,
    ],
    ['-netdev', 'user,id=eth1,restrict=on,ipv6=off,net=203.0.113.0/24,hostfwd=tcp:127.0.0.1:0-:22'],
    ['-device', 'virtio-net-pci,netdev=eth1'],
    ignition ? ['-fw_cfg', `name=opt/com.coreos/config,file=${ignition}`] : [],
  ].flat();
}
