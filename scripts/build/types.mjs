// The library's declarations as one file that imports nothing, and holds only what src/index.ts leads to.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import ts from 'typescript';

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve('.'));

function emitDeclarations(outDir) {
  const wanted = { declaration: true, emitDeclarationOnly: true, outDir };
  const { diagnostics } = ts.createProgram(['src/index.ts'], { ...options, ...wanted }).emit();
  if (diagnostics.length > 0)
    throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
}

const statementOf = (node) => (ts.isSourceFile(node.parent) ? node : statementOf(node.parent));

function rollUp(directory) {
  const entry = join(directory, 'index.d.ts');
  const program = ts.createProgram([entry], options);
  const checker = program.getTypeChecker();
  const reached = new Set();

  function follow(symbol) {
    const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    const declarations = (target.declarations ?? []).filter((each) => !ts.isSourceFile(each));
    if (declarations.some((each) => program.isSourceFileDefaultLibrary(each.getSourceFile()))) return;
    for (const statement of declarations.map(statementOf).filter((each) => !reached.has(each))) {
      reached.add(statement);
      if (statement.getSourceFile().fileName.startsWith(directory)) visit(statement);
    }
  }
  function visit(node) {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol) follow(symbol);
    ts.forEachChild(node, visit);
  }

  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));
  exported.forEach(follow);
  const own = [...reached].filter((each) => each.getSourceFile().fileName.startsWith(directory));
  // Interfaces of one name would merge in silence.
  const names = own.filter(ts.isInterfaceDeclaration).map(({ name }) => name.text);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new Error(`the library's types lead to two interfaces named ${twice}`);
  const texts = own.map((each) =>
    each
      .getFullText()
      .trim()
      .replace(/^export /m, ''),
  );
  return `${texts.join('\n\n')}\n\nexport { ${exported.map(({ name }) => name).join(', ')} };\n`;
}

/** Fails unless the result compiles by itself, without even Node's types. */
export function writeTypes(destination) {
  mkdirSync(destination, { recursive: true });
  // Inside the checkout, so that the declarations find the libraries that they import.
  const scratch = resolve(mkdtempSync('dist/.declarations-'));
  const file = join(destination, 'index.d.ts');
  try {
    emitDeclarations(scratch);
    writeFileSync(file, rollUp(scratch));
  } finally {
    rmSync(scratch, { recursive: true });
  }
  const alone = {
    strict: true,
    types: [],
    lib: ['lib.es2022.d.ts'],
    noResolve: true,
    skipDefaultLibCheck: true,
  };
  const faults = ts.getPreEmitDiagnostics(ts.createProgram([file], alone));
  if (faults.length > 0) throw new Error(ts.formatDiagnostics(faults, ts.createCompilerHost(alone)));
}
