import { VERSION } from '../../bed';
import { compareWithCluster } from './compare';

compareWithCluster(VERSION);
