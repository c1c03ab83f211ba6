import { splitWords, usesOf, withFlag, withoutFlag } from '../../src/formats/command-line';
import type { Dialect } from '../../src/formats/command-line';
import { failureOf } from './editing';

test.each<[Dialect, string, string[]]>([
  ['variable', ` a\t"b c" --d='e "f"' ""`, ['a', 'b c', '--d=e "f"', '']],
  ['variable', 'a\\ b \\n "open c', ['a b', 'n', 'open c']],
  ['unit', 'a\\sb \\x41\\101\\u0041 \\d', ['a b', 'AAA', '\\d']],
  ['unit', '\\xc3\\xa9 \\U0001F600 \\x00 \\777', ['é', '😀', '\\x00', '\\777']],
])('the %s %j is split', (dialect, line, words) => {
  expect(splitWords(line, dialect).map(({ value }) => value)).toEqual(words);
});

test.each([
  ['--a-b=1 --a_b 2 --a-bc=3 -a-b=4', ['1', '2']],
  ['--a-b --a-b 1', ['--a-b']],
  ['--a-b= --a-b', ['']],
])('the uses of a flag in %j are found', (line, values) => {
  expect(usesOf(splitWords(line, 'variable'), 'a-b').map(({ value }) => value)).toEqual(values);
});

test.each([
  ['', '--x=new'],
  ['run  --z=1', 'run  --z=1 --x=new'],
  ['run --x="old" --x \'old\' --x=', 'run --x="new" --x \'new\' --x=new'],
  ['run --z=1 >>log 2>&1', 'run --z=1 --x=new >>log 2>&1'],
])('a flag is set in %j', (before, after) => {
  expect(withFlag(before, 'variable', 'x', 'new')).toBe(after);
});

test.each([
  ['--x=1 --z=2', '--z=2'],
  ['run --x 1  --z=2 --x=3', 'run  --z=2'],
])('a flag is removed from %j', (before, after) => {
  expect(withoutFlag(before, 'variable', 'x')).toBe(after);
});

test('a line that no program could be given is refused', () => {
  expect(failureOf(() => splitWords('x'.repeat(10_000_000), 'unit'))?.code).toBe('limit');
});
