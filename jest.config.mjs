const shared = {
  transform: { '\\.(ts|mjs)$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  // These ship only as ES modules.
  transformIgnorePatterns: ['/node_modules/(?!(toml-eslint-parser|d3-array)/)'],
  modulePathIgnorePatterns: ['<rootDir>/release(-\\w+)?/'],
};

export default {
  testTimeout: 60_000,
  projects: [
    {
      ...shared,
      displayName: 'unit',
      testMatch: ['<rootDir>/test/**/*.test.ts'],
      testPathIgnorePatterns: ['<rootDir>/test/cluster/', '<rootDir>/test/nodes/'],
    },
    {
      ...shared,
      displayName: 'cluster',
      testMatch: ['<rootDir>/test/cluster/**/*.test.ts'],
      setupFilesAfterEnv: ['<rootDir>/test/cluster/bed/jest-setup.ts'],
    },
    {
      ...shared,
      displayName: 'nodes',
      testMatch: ['<rootDir>/test/nodes/**/*.test.ts'],
      testEnvironment: '<rootDir>/test/nodes/bed/jest-environment.mjs',
      setupFilesAfterEnv: ['<rootDir>/test/nodes/bed/jest-setup.ts'],
    },
  ],
};
