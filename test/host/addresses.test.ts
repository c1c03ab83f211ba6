import { parseAddress, tenthAddressIn } from '../../src/host/addresses';
import { whyInvalidNodeIp } from '../../src/node/desired';

test.each(['010.0.0.1', '0x0a.0.0.1', '10.1', '167772161', 'fe80::1%eth0', '::ffff:010.0.0.1', ''])(
  '%j is no address, as for Go',
  (text) => {
    expect(parseAddress(text)).toBeUndefined();
  },
);

test.each([
  ['10.96.0.0/12', '10.96.0.10'],
  ['10.100.7.200/12', '10.96.0.10'],
  ['192.0.2.250/28', '192.0.2.250'],
  ['010.096.0.0/12', '10.96.0.10'],
  ['FD00:0010:96::ffff/112', 'fd00:10:96::a'],
  ['2001:db8:0:0:1:0:0:0/108', '2001:db8::1:0:0:a'],
  ['10.96/12', undefined],
  ['0x0a.96.0.0/12', undefined],
  ['10.96.0.0/33', undefined],
  ['10.96.0.0', undefined],
])('the tenth address in %s is %s', (subnet, address) => {
  expect(tenthAddressIn(subnet)).toBe(address);
});

test.each(['127.9.0.1', '169.254.0.1', '224.0.0.1', '239.1.1.1', '::1', 'febf::1', '192.0.2.1,ff02::1'])(
  'a node cannot have the address %s',
  (value) => {
    expect(whyInvalidNodeIp(value)).toBe('is a loopback, link-local or multicast address');
  },
);

test.each(['223.1.1.1', '240.0.0.1', '100.64.0.1', '0.0.0.0', 'fec0::1', 'ff::1', '10.0.0.1,fd00::1'])(
  'a node can have the address %s',
  (value) => {
    expect(whyInvalidNodeIp(value)).toBeUndefined();
  },
);
