import { isSameData } from '../../src/data';
import { mergePatch } from '../../src/kubeadm/patch-types';

// Several libraries take these keys for JavaScript's own.
describe.each(['__proto__', 'constructor', 'prototype', 'valueOf'])('the key %s is data', (key) => {
  const holding = (value: string) => JSON.parse(`{"${key}":${value},"z":1}`);

  test('in a comparison', () => {
    expect(isSameData(holding('{"a":1}'), holding('{"a":1}'))).toBe(true);
    expect(isSameData(holding('{"a":1}'), holding('{"a":2}'))).toBe(false);
    expect(isSameData(holding('{}'), { y: {}, z: 1 })).toBe(false);
  });

  test('in a merge patch, which leaves its input as it is', () => {
    const data = holding('{"a":1}');
    const merged = [mergePatch({}, data), mergePatch(data, holding('{"a":null,"b":2}')), data];
    expect(JSON.stringify(merged)).toBe(JSON.stringify(['{"a":1}', '{"b":2}', '{"a":1}'].map(holding)));
  });
});
