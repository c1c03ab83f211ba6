// A build of the command whose gate refuses nothing, to show that the sequences notice.
import { join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { CHECKOUT } from '../../bed';

const GATE = join(CHECKOUT, 'src/change/gate/index.ts');

/** Gives the text of a script. */
export async function buildWithoutGate(): Promise<string> {
  let isReplaced = false;
  const openGate: Plugin = {
    name: 'open-gate',
    setup(bundler) {
      bundler.onLoad({ filter: /gate\/index\.ts$/ }, ({ path, suffix }) => {
        if (path !== GATE || suffix) return undefined;
        isReplaced = true;
        return { contents: "export * from './index.ts?real'; export const judge = () => [];" };
      });
    },
  };
  const { outputFiles } = await build({
    stdin: {
      contents:
        "require('./src/cli/main').main(process.argv.slice(2), [process.execPath, '--', __filename]);",
      resolveDir: CHECKOUT,
    },
    banner: { js: '#!/usr/bin/env -S node --' },
    plugins: [openGate],
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    supported: { 'dynamic-import': false },
    write: false,
  });
  if (!isReplaced) throw new Error(`the command does not use ${GATE}`);
  return outputFiles[0].text;
}
