import { OLD_VERSION } from '../../bed';
import { compareWithCluster } from './compare';

compareWithCluster(OLD_VERSION);
