// What a report has for graphs and alerts, whether or not anything is wrong.
import { unlessFailed } from '../../errors';
import { credentialsOf } from '../../node/certificates';
import { expiryOf } from '../../node/certificates/pem';
import type { Snapshot } from '../../node/snapshot';
import { certificates } from '../../rules/certificates';
import { certificateInUse } from '../../rules/certificates/faults';
import { configDrift } from '../../rules/config-drift';
import type { Rule } from '../../rules/rule';
import { nodeDrift } from '../../settings/drift';
import type { Measurements, ReportedCertificate, ReportedDrift } from '../report';

/** Only of what these rules have looked at. */
export function measurementsOf(snapshot: Snapshot, rules: readonly Rule[]): Measurements {
  const under = <T>(rule: Rule, measure: (snapshot: Snapshot) => T[]): T[] =>
    (rules.includes(rule) && unlessFailed(() => measure(snapshot))) || [];
  return { drift: under(configDrift, driftIn), certificates: under(certificates, certificatesIn) };
}

function driftIn(snapshot: Snapshot): ReportedDrift[] {
  return nodeDrift(snapshot).drifts.map(({ name, settings }) => {
    const pending = settings.filter(({ drift }) => drift === 'pending').length;
    return { component: name, pending, edited: settings.length - pending };
  });
}

function certificatesIn(snapshot: Snapshot): ReportedCertificate[] {
  const { credentials } = credentialsOf(snapshot);
  return credentials.flatMap((credential) => {
    const certificate = certificateInUse(credential, credentials);
    const expires = certificate && expiryOf(certificate).toJSON();
    return expires ? [{ file: credential.path, owner: credential.owner.kind, expires }] : [];
  });
}
