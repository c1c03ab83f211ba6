// Builds dist/ from src/. With --types it adds the library's declarations, which take far longer.
import { writeFileSync } from 'node:fs';
import { bundle } from './build/bundle.mjs';
import { noticesFor } from './build/notices.mjs';

writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor(await bundle()));

if (process.argv.includes('--types')) {
  const { writeTypes } = await import('./build/types.mjs');
  writeTypes('dist/types');
}
