import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { extname, join, resolve } from 'node:path';
import { eventually } from '../../cluster/bed/eventually';
import { Host, liveHosts } from '../../cluster/bed/host';
import { onMachine } from '../../cluster/bed/job';
import { SYSTEM_PATH } from '../../cluster/bed/paths';
import { addressOf, nameOf, qemuOptions, type Hardware } from './hardware';
import { Qemu } from './qemu';
import type { Slot } from './slots';
import { Ssh } from './ssh';
import { FRUGAL_GO } from './tuning';

const ENVIRONMENT = {
  PATH: `${SYSTEM_PATH}:/opt/bin`,
  HOME: '/root',
  CONTAINERD_NAMESPACE: 'k8s.io',
  ...FRUGAL_GO,
};

/** A virtual machine with its own kernel, under software emulation. */
export class Guest extends Host {
  readonly name: string;
  readonly address: string;
  protected override readonly timeout = 1800;
  private readonly ssh: Ssh;
  private qemu!: Qemu;

  constructor(
    private readonly slot: Slot,
    readonly hardware: Hardware,
  ) {
    const ssh = new Ssh(join(slot.directory, 'ssh'));
    const close = (): Promise<void> => this.powerOff().then(slot.release);
    super({ start: (command, input) => ssh.start(command, input), close }, ENVIRONMENT);
    this.ssh = ssh;
    this.name = nameOf(slot.index);
    this.address = addressOf(slot.index);
  }

  async boot({ from = 'ready.qcow2', ignition }: { from?: string; ignition?: object } = {}): Promise<void> {
    await this.layOver(resolve(this.hardware.disk, from));
    if (ignition) writeFileSync(this.file('ignition'), JSON.stringify(ignition));
    await this.bootWith(qemuOptions(this.hardware, this.slot, ignition && this.file('ignition')));
  }

  /** Carries on from what `save` wrote, which stays as it is. */
  async resume(snapshot: string): Promise<void> {
    await this.layOver(`${snapshot}.qcow2`);
    await this.powerOn([
      ...qemuOptions(this.hardware, this.slot),
      '-incoming',
      `exec:cat '${snapshot}.memory'`,
    ]);
    await this.until('query-status', 'paused');
    await this.qemu.ask('cont');
    await this.connect();
  }

  async reboot(): Promise<void> {
    await this.run('systemctl reboot');
    await eventually(() => !this.qemu.isRunning, { timeout: 300 });
    await this.cutPower();
  }

  /** Boots again from what had reached the disk. */
  async cutPower(): Promise<void> {
    await this.powerOff();
    await this.bootWith(qemuOptions(this.hardware, this.slot));
  }

  /** Writes the memory and the disk beside this path, and powers off. */
  async save(snapshot: string): Promise<void> {
    await this.ssh.disconnect();
    await this.qemu.ask('stop');
    await this.qemu.ask('migrate-set-parameters', { 'max-bandwidth': 2 ** 33 });
    await this.qemu.ask('migrate', { uri: `exec:cat >'${snapshot}.memory'` });
    await this.until('query-migrate', 'completed');
    await this.saveDisk(`${snapshot}.qcow2`);
  }

  async saveDisk(path: string): Promise<void> {
    await this.powerOff();
    renameSync(this.file('disk'), path);
  }

  /** Copies files or directories of the machine's directory `from` into the guest's directory `to`. */
  upload(from: string, names: string[], to: string): Promise<void> {
    return this.ssh.upload(from, names, to);
  }

  /** The ends of the console and the journal. */
  async lastWords(): Promise<string> {
    const journal = await this.run('journalctl --boot --lines=150 --no-hostname', { timeout: 60 });
    return [
      `--- console of ${this.name}`,
      ...this.console().split('\n').slice(-40),
      `--- journal of ${this.name}`,
      journal.stdout + journal.stderr,
    ].join('\n');
  }

  private file(name: string): string {
    return join(this.slot.directory, name);
  }

  private console(): string {
    return readFileSync(this.file('console'), { encoding: 'utf8', flag: 'a+' });
  }

  private async layOver(base: string): Promise<void> {
    const format = extname(base).slice(1);
    await onMachine(['qemu-img', 'create', '-f', 'qcow2', '-b', base, '-F', format, this.file('disk')]);
  }

  /**
   * A booting kernel patches its own code, behind breakpoints. On rare occasions an emulated CPU still
   * hits one that the other has removed, and the kernel panics. Only such a boot is tried again.
   */
  private async bootWith(options: string[]): Promise<void> {
    const earlier = this.console().length;
    await this.powerOn(options);
    await this.connect().catch(async (error: unknown) => {
      if (!this.console().includes('Oops: int3', earlier)) throw error;
      await this.powerOff();
      await this.powerOn(options);
      await this.connect();
    });
  }

  private async powerOn(options: string[]): Promise<void> {
    this.qemu = new Qemu(options);
    await this.qemu.ask('qmp_capabilities');
  }

  private async powerOff(): Promise<void> {
    await this.qemu?.kill();
    await this.ssh.disconnect();
  }

  private async until(query: string, status: string): Promise<void> {
    await eventually(async () => (await this.qemu.ask<{ status: string }>(query)).status === status);
  }

  private async connect(): Promise<void> {
    try {
      const table = await this.qemu.ask<string>('human-monitor-command', { 'command-line': 'info usernet' });
      const port = Number(/HOST_FORWARD.*127\.0\.0\.1 +(\d+)/.exec(table)?.[1]);
      await eventually(() => this.ssh.connect(port, join(this.hardware.disk, 'key')), { timeout: 240 });
      await eventually(() => this.must('systemctl is-active containerd'), { timeout: 120, interval: 1 });
      // A snapshot's clock stands where it was saved.
      await this.must(['date', '--set', `@${Date.now() / 1000}`]);
    } catch (cause) {
      throw new Error(`${this.name} did not come up\n${await this.lastWords()}`, { cause });
    }
  }
}

export async function lastWordsOfAll(): Promise<string> {
  const guests = liveHosts().filter((host) => host instanceof Guest);
  return (await Promise.all(guests.map((guest) => guest.lastWords()))).join('\n');
}
