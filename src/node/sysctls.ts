// The kernel's parameters, now and after the next boot.
import type { Host } from '../host/host';
import { linesAt, namesIn } from '../host/view';

// A file hides those of the same name further on. systemd reads /etc/sysctl.conf only through a link from here.
const DIRECTORIES = ['/etc', '/usr/local/lib', '/usr/lib', '/lib'].map((top) => `${top}/sysctl.d`);

/** Of a running host. */
export function sysctlOf(host: Host, name: string): string | undefined {
  return linesAt(host, `/proc/sys/${name.replaceAll('.', '/')}`)[0];
}

/** Those that the kernel's build, its command line or a file sets. */
export function sysctlsAtBoot(host: Host): Map<string, string> {
  const paths = DIRECTORIES.toReversed().flatMap((directory) =>
    namesIn(host, directory)
      .filter((name) => name.endsWith('.conf'))
      .map((name): [string, string] => [name, `${directory}/${name}`]),
  );
  const files = [...new Map(paths)].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, path]) => path);
  const build = linesAt(host, `/boot/config-${sysctlOf(host, 'kernel.osrelease') ?? ''}`);
  const words = linesAt(host, '/proc/cmdline').join().split(' ');
  const lines = [
    ...(build.includes('CONFIG_PANIC_ON_OOPS=y') || words.includes('oops=panic')
      ? ['kernel.panic_on_oops=1']
      : []),
    ...words.flatMap(
      (word) => /^sysctl[./](.*)/.exec(word.replace(/^panic=/, 'sysctl.kernel.panic='))?.[1] ?? [],
    ),
    ...files.flatMap((path) => linesAt(host, path)),
  ];
  return new Map(
    lines.flatMap((line): [string, string][] => {
      const [, name, value = ''] = /^[ \t]*-?([\w./]+)[ \t]*=[ \t]*(.*?)[ \t]*$/.exec(line) ?? [];
      return name === undefined ? [] : [[name.replaceAll('/', '.'), value]];
    }),
  );
}
