import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Data flows one way through src/: each folder may import only from those listed.
const mayUse = {
  formats: [],
  host: ['formats'],
  cluster: [],
  kubeadm: ['formats', 'host'],
  node: ['formats', 'host', 'cluster', 'kubeadm'],
  settings: ['formats', 'host', 'kubeadm', 'node'],
  rules: ['formats', 'host', 'kubeadm', 'node', 'settings'],
  change: ['formats', 'host', 'cluster', 'kubeadm', 'node', 'settings', 'rules'],
  commands: ['formats', 'host', 'cluster', 'kubeadm', 'node', 'settings', 'rules', 'change'],
  cli: ['commands'],
};

const importRules = Object.entries(mayUse).map(([folder, allowed]) => {
  const forbidden = Object.keys(mayUse).filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    {
      regex: `^(\\.\\./)+(${forbidden.join('|')})/`,
      allowTypeImports: folder === 'cli',
      message: `${folder}/ may use: ${allowed.join(', ') || 'no other folder'}.`,
    },
  ];
  if (folder === 'rules') {
    patterns.push({
      regex: '^node:(fs|child_process|https?|os)|/host/(?!(files|host|view)$)',
      message: 'A rule reads only its snapshot.',
    });
  }
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default typescript.config(
  { ignores: ['dist', 'release', 'release-*', 'coverage', 'fixtures'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/consistent-type-assertions': ['error', { assertionStyle: 'never' }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    files: ['test/**/*.ts'],
    extends: [typescript.configs.recommended],
    languageOptions: { globals: globals.jest },
  },
  ...importRules,
  {
    files: ['src/rules/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'MemberExpression[property.name=origin], ObjectPattern > Property[key.name=origin]',
          message: 'A rule never asks where a component stands. `write` knows.',
        },
      ],
    },
  },
);
