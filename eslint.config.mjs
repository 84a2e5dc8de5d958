import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  { ignores: ['build', 'dist', 'js/generated', 'examples/playground/bundle.js'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: 'error', 'prefer-const': 'error' },
  },
  {
    files: ['tests/{js,models,native,safety,support,tools}/**'],
    languageOptions: { globals: globals.jest },
  },
  {
    files: ['tests/js/hosts/{apps,pages}/**', 'examples/search/**'],
    languageOptions: { globals: globals.browser },
  },
  { files: ['**/*.{ts,mts,cts}'], extends: [typescript.configs.recommended] },
  {
    files: ['js/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // An async function without await turns its exceptions into rejections.
      '@typescript-eslint/require-await': 'off',
      '@typescript-eslint/no-namespace': ['error', { allowDeclarations: true }],
    },
  },
  // Node's bundle is CommonJS, and loads the addon only when it is asked for.
  { files: ['js/node/*.ts'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
);
