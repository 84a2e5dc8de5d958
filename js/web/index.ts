export * from './exports.js';
export * as default from './exports.js';
