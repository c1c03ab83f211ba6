// Random sequences of our commands, hand edits and kubeadm's own work, on three control planes.
import { eventually } from '../bed';
import { patcher } from '../operator';
import { startCluster, type Cluster } from './sequences/cluster';
import { applyAndCompare } from './sequences/convergence';
import { OLD_SECRET, type Answers } from './sequences/oracle';
import { awaitApiServers, perform } from './sequences/perform';
import { describeStep, stepsOf } from './sequences/steps';

const { SEED = '7', SEQUENCES = '3', STEPS, WITHOUT_GATE, KUBEADM_BED_VERBOSE } = process.env;
const SEEDS = Array.from({ length: Number(SEQUENCES) }, (_, index) => Number(SEED) + index);

let cluster: Cluster;

beforeAll(async () => {
  cluster = await startCluster({ hasGate: !WITHOUT_GATE });
});

const askAll = (secrets: string[]) =>
  Promise.all(cluster.nodes.map((node) => cluster.oracle.ask(node, secrets)));
const failing = (answers: Answers) => Object.keys(answers).filter((item) => answers[item] !== 200);
const listed = (items: string[], answers: Answers) =>
  items.map((item) => `${item} (${answers[item]})`).join(', ');

/** A server that could read everything must read the new Secrets too. Any other must keep what it had. */
function losses(before: Answers[], after: Answers[]): string[] {
  return before.flatMap((old, index) => {
    const lost = failing(after[index]).filter((item) => old[item] === 200 || failing(old).length === 0);
    return lost.length > 0 ? [`${cluster.nodes[index].name} has lost ${listed(lost, after[index])}`] : [];
  });
}

async function unreported(after: Answers[]): Promise<string[]> {
  const lines = cluster.nodes.map(async (node, index) => {
    const items = failing(after[index]);
    if (items.length === 0) return [];
    const { status, output } = await patcher(node, 'preflight', '--request-timeout=6s');
    return status === 0
      ? [`${node.name} fails on ${listed(items, after[index])}, but preflight exits 0:\n${output}`]
      : [];
  });
  return (await Promise.all(lines)).flat();
}

/** A Secret that went to another store leaves no trace once someone else has turned the last server away from it. */
function traceable(secrets: string[], answers: Answers[]): string[] {
  const isGone = (name: string) =>
    answers.some((each) => each[name] === 404) && answers.every((each) => [0, 404].includes(each[name]));
  return secrets.filter((name) => name === OLD_SECRET || !isGone(name));
}

test.each(SEEDS)(
  'in sequence %i, no command costs a Secret or a token, preflight reports every loss, and apply converges',
  async (seed) => {
    await cluster.reset();
    const story = [`SEED=${seed} SEQUENCES=1`];
    let secrets = [OLD_SECRET];
    let before = await askAll(secrets);
    expect(before.flatMap(failing)).toEqual([]);

    try {
      for (const [index, step] of stepsOf(seed).entries()) {
        if (STEPS && !STEPS.split(',').includes(String(index))) continue;
        story.push(`${index}. ${describeStep(step)}`);
        story.push(`     ${await perform(cluster, step)}`);
        await awaitApiServers(cluster);
        const writes = cluster.nodes.map(async (node) => {
          const name = `step${index}-${node.name}`;
          return (await cluster.oracle.write(node, name)) ? [name] : [];
        });
        secrets.push(...(await Promise.all(writes)).flat());

        const isOurs = step.kind === 'command' || step.kind === 'file';
        // A server may still be starting, so only what lasts is a failure.
        before = await eventually(
          async () => {
            if (!isOurs) secrets = traceable(secrets, await askAll(secrets));
            const after = await askAll(secrets);
            const breaches = [...(isOurs ? losses(before, after) : []), ...(await unreported(after))];
            if (breaches.length > 0) throw new Error(breaches.join('\n'));
            return after;
          },
          { timeout: 15, interval: 2 },
        );
        // Once most servers are silent, each further step would only wait for timeouts.
        if (before.filter((answers) => answers[OLD_SECRET] === 0).length > before.length / 2) break;
      }
      // On a cluster that a hand edit has broken, `apply` has nothing sure to go by.
      if (before.flatMap(failing).length > 0) return;
      story.push('Then `apply` on each.');
      const edits = stepsOf(seed).flatMap((step) => (step.kind === 'edit' ? [step] : []));
      for (const [index, node] of cluster.nodes.entries()) {
        const own = edits.flatMap(({ nodes, setting }) => (nodes.includes(index) ? [setting] : []));
        expect(await applyAndCompare(node, own)).toEqual([]);
      }
    } catch (error) {
      story.push('', (error as Error).message);
      throw new Error(story.join('\n'), { cause: error });
    } finally {
      if (KUBEADM_BED_VERBOSE) process.stderr.write(`${story.join('\n')}\n`);
    }
  },
);
