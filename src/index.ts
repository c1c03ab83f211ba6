// The library: the workflows, and the types of what they take and return.
export { PatcherError } from './errors';
export type { ErrorCode, Location } from './errors';
export type { ChangingSetting, Severity } from './finding';
export { adopt } from './workflows/adopt';
export type { AdoptedSetting, AdoptOptions, AdoptReport } from './workflows/adopt/options';
export type { PreflightOptions } from './workflows/options';
export { patch } from './workflows/patch';
export type { PatchOptions, PatchReport } from './workflows/patch';
export { postInit } from './workflows/post-init';
export type { PostInitOptions, PostInitReport } from './workflows/post-init';
export { preflight } from './workflows/preflight';
export { repair } from './workflows/repair';
export type { RepairOptions } from './workflows/repair/once';
export type { Report, ReportedChange, ReportedFinding, Status } from './workflows/report';
export { rollback } from './workflows/rollback';
export type { RollbackOptions } from './workflows/rollback';
