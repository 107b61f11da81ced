import { fileURLToPath } from 'node:url';

export const inDist = (file: string): string => fileURLToPath(new URL(`../../${file}`, import.meta.url));

/** The built workflows: the present ones, and the frozen ones of format 1. */
export const bundles = { current: inDist('workflow-bundle.js'), released: inDist('workflow-bundle-released.js') };
