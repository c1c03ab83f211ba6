import { linesIn, secretsIn } from '../../src/formats/secrets';

test.each([
  ['token: hunter2\nname: x', ['hunter2']],
  ['{"password": "a,b \\" }", "name": "x"}', ['a,b \\" }']],
  ["certificateKey: 'a, b'", ['a, b']],
  ['- --client-secret=a,b]c\r\n', ['a,b]c']],
  ['- name: API_KEY\n  value: hunter2\n', ['hunter2']],
  ['kubeadm join abcdef.0123456789abcdef', ['abcdef.0123456789abcdef']],
  ['HTTP_PROXY=http://me:hunter2@proxy:3128', ['me:hunter2']],
  ['auth = "aGk6dGhlcmU="', ['aGk6dGhlcmU=']],
  [`  ${'Ab1+'.repeat(16)}\n`, ['Ab1+'.repeat(16)]],
  [`client-key-data: ${'A'.repeat(5000)}`, ['A'.repeat(5000)]],
  ['automountServiceAccountToken: false\ntoken: ""\npath: /usr/libexec', []],
])('whole secrets are found, and nothing else (%#)', (text, secrets) => {
  expect(secretsIn(text).map(({ start, end }) => text.slice(start, end))).toEqual(secrets);
});

test('every line of an environment file counts', () => {
  expect(linesIn('A=1\r\nB=2\n')).toEqual([
    { start: 0, end: 3 },
    { start: 5, end: 8 },
  ]);
});
