import { complaintIn, creationFailureIn, fatalLineIn, isLasting } from '../../src/host/fatal-line';

const KLOG = 'E1226 09:16:40.123456       1 run.go:72] ';

test.each([
  [`${KLOG}"command failed" err="loading audit policy file: rules[0].level: Unsupported value"`, true],
  [`${KLOG}"command failed" err="resources[0].providers[0].kms.timeout: Invalid value: \\"0s\\""`, true],
  ['Error: unknown flag: --request-timeouts', true],
  ['flag provided but not defined: -quota', true],
  [`${KLOG}"command failed" err="failed to listen on 0.0.0.0:6443: bind: address already in use"`, false],
  ['F1226 09:16:40.123456       1 instance.go:232] Error creating leases: context deadline exceeded', false],
])('%s is fatal, and lasting: %s', (line, lasts) => {
  const fatal = fatalLineIn(['I1226 starting', line, 'Usage:']) ?? '';
  expect([line.endsWith(fatal), fatal !== '', isLasting(fatal)]).toEqual([true, true, lasts]);
});

test("a workload's failed exec is not the kubelet's own", () => {
  expect(
    fatalLineIn([`${KLOG}"ExecSync failed" err="OCI runtime exec failed: exec /probe: no such file"`]),
  ).toBeUndefined();
});

test('a container that cannot be created is told from one whose name is still taken', () => {
  const failure = (cause: string) =>
    creationFailureIn([`${KLOG}"Error syncing pod" err="CreateContainerError: ${cause}"`]);
  expect([failure('not a directory'), failure('name "a" is reserved for "b"')]).toEqual([
    expect.stringContaining('not a directory'),
    undefined,
  ]);
});

test("the runtime's reason is quoted without the kubelet's wrapping, and keeps its cause however long it is", () => {
  const steps = 'failed to create shim task: '.repeat(30);
  const reason = String.raw`RunContainerError: \"${steps}error mounting \\\"/bin/x\\\": not a directory\"`;
  const line = String.raw`${KLOG}"Error syncing pod, skipping" err="failed to \"StartContainer\" with ${reason}" pod="kube-system/a" podUID="1"`;

  expect(creationFailureIn([line])).toMatch(
    /^RunContainerError: failed to create .{400,500}error mounting \/bin\/x: not a directory$/,
  );
});

describe('a whole complaint', () => {
  const KEY = 'c2VjcmV0IGlzIHNlY3VyZSwgb3IgaXMgaXQ/Cg==';

  test.each([
    [
      'klog',
      [String.raw`${KLOG}"command failed" err="level: Unsupported value: \"All\""`],
      'level: Unsupported value: "All"',
    ],
    [
      'several lines',
      [`${KLOG}"command failed" err=<`, '\tSyntax error', '\t | a +', ' >'],
      'Syntax error\n | a +',
    ],
    [
      'JSON',
      ['{"level":"fatal","msg":"discovery failed","error":"no members","stacktrace":"main"}'],
      'discovery failed: no members',
    ],
    [
      'before its usage',
      ['flag provided but not defined: -quota', 'Usage:', '  etcd [flags]'],
      'flag provided but not defined: -quota',
    ],
    [
      'bare, after the log',
      ['"teleporter" is not in the list of known controllers'],
      '"teleporter" is not in the list of known controllers',
    ],
    [
      'a panic',
      ['panic: no such level', '', 'goroutine 1 [running]:', 'main.main()'],
      'panic: no such level',
    ],
  ])('is read from %s', (_, lines, complaint) => {
    expect(complaintIn(['I1226 09:16:40.123456 starting', ...lines])).toBe(complaint);
  });

  test.each([
    [String.raw`${KLOG}"command failed" err="Object 'Kind' is missing in 'keys:\n- name: hunter2\n'"`],
    ['Error: "kube-apiserver" does not take any arguments, got ["hunter2"]'],
    ['Error: cannot use https://admin:hunter2@proxy.example.test'],
    ['Error: invalid value "hunter2" for ETCD_NAME'],
    [`Error: bad key ${KEY}`],
  ])('shows no secret: %s', (line) => {
    const complaint = complaintIn([line], line.includes('ETCD_') ? ['hunter2'] : []);

    expect(complaint).toContain('***');
    expect(complaint).not.toMatch(new RegExp(`hunter2|${KEY.slice(0, 8)}`));
  });
});
