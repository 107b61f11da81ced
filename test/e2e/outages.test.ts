import { useWorld } from '../harness/world.js';
import { testOutages } from './outages.js';

testOutages(useWorld({ hub: false }), 4);
