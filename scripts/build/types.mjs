// The library's declarations as one file that imports nothing, and holds only what src/index.ts leads to.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateDtsBundle } from 'dts-bundle-generator';
import ts from 'typescript';

/** Fails unless the result compiles by itself, without even Node's types. */
export function writeTypes(destination) {
  const entry = { filePath: 'src/index.ts', output: { exportReferencedTypes: false, noBanner: true } };
  const [declarations] = generateDtsBundle([entry], { preferredConfigPath: 'tsconfig.json' });
  const file = join(destination, 'index.d.ts');
  mkdirSync(destination, { recursive: true });
  writeFileSync(file, declarations);

  const alone = {
    strict: true,
    types: [],
    lib: ['lib.es2022.d.ts'],
    noResolve: true,
    skipDefaultLibCheck: true,
  };
  const errors = ts.getPreEmitDiagnostics(ts.createProgram([file], alone));
  if (errors.length > 0) throw new Error(ts.formatDiagnostics(errors, ts.createCompilerHost(alone)));
}
