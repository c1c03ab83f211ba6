// The readings are those of systemd 252, with which `npm run fuzz` compares many more.
import { checkStrictly, envFile } from '../../src/formats/env-file';
import { unitFile } from '../../src/formats/unit-file';
import { edited, failureOf, removing, rootIn, setting, sourceOf } from './editing';

describe('an environment file', () => {
  test.each([
    ['A=1\nA=2\n', { A: '2' }],
    ['  A = a b  \r\n', { A: 'a b' }],
    ['# A=1\n; B=1\nC=1 # c\n', { C: '1 # c' }],
    ['# c \\\nA=1\n', {}],
    ['A="$B \\"%n\\" \\x"\n', { A: '$B "%n" \\x' }],
    ["A='a\nb'\nB=a\\\nb\n", { A: 'a\nb', B: 'ab' }],
    ['A=--x="a b"\n', { A: '--x="a b"' }],
    ['A=a \\', { A: 'a ' }],
    ['A=a\\  \n', { A: 'a ' }],
    ['export A=1\nstray\n', { 'export A': '1' }],
    ['\ufeffA=1\n\u00a0=2', { '\ufeffA': '1', '\u00a0': '2' }],
  ])('%j is read', (text, data) => {
    expect(envFile.parse(text).data).toEqual(data);
  });

  test.each([
    ['A=\n', '--x=1 --z=2', 'A="--x=1 --z=2"\n'],
    ["# c\nA='--x=1'\n", '--x=2', "# c\nA='--x=2'\n"],
    ['A=1\nA=2\n', '3', 'A=1\nA=3\n'],
    ['A="--x=1 \\\n  --z=2"\n', '--x=3   --z=2', 'A="--x=3 \\\n  --z=2"\n'],
    ['B=1\r\nC=2', 'x', 'B=1\r\nC=2\r\nA=x\r\n'],
    ['', '$a "b"', 'A="\\$a \\"b\\""\n'],
  ])('%j is given %j', (before, value, after) => {
    expect(edited(envFile, before, setting('A', value))).toBe(after);
  });

  test.each([
    ['a removal', 'A=1\n', removing('A')],
    ['an addition inside an open quote', 'B="1\n', setting('A', 'x')],
  ])('%s is refused', (_, text, change) => {
    expect(failureOf(() => edited(envFile, text, change))?.code).toBe('unsafe-edit');
  });

  test.each(['A=1\nstray\n', 'A="1\n'])('%j fails the strict check', (text) => {
    expect(() => checkStrictly(text)).toThrow(expect.objectContaining({ code: 'syntax' }));
  });
});

describe('a unit file', () => {
  test.each([
    ['[Service]\nA=1\n A = 2 # c \nA=\n', ['1', '2 # c', '']],
    ['\ufeff[Service]\r\nA=a\\\r\n# c\r\n b\r\n', ['a  b']],
    ['\n\ufeff[Service]\n; c \\\nA=a\\\\\nstray\n =1\n', ['a\\\\']],
    ['[Service]\nA=a\\\n\nA=b\\', ['a', 'b']],
  ])('%j is read', (text, values) => {
    expect(unitFile.parse(text).data).toEqual(
      values.map((value) => ({ section: 'Service', key: 'A', value })),
    );
  });

  test('an edit keeps the continuation lines', () => {
    const unit = (value: string): string => `[Service]\nExecStart=/k \\\n  --x=${value} \\\n  --z=2\n`;
    expect(edited(unitFile, unit('1'), setting('0.value', '/k    --x=3    --z=2'))).toBe(unit('3'));
  });

  test.each(['a\nB=b', 'a\\', ' a'])('the value %j is refused', (value) => {
    expect(failureOf(() => edited(unitFile, '[Service]\nA=1\n', setting('0.value', value)))?.code).toBe(
      'unsafe-edit',
    );
  });

  test('a section header that systemd refuses is refused', () => {
    expect(failureOf(() => rootIn(sourceOf(unitFile, '\n[Service] # c\nA=1\n')))).toMatchObject({
      code: 'syntax',
      location: { line: 2, column: 1 },
    });
  });
});
