// The library: the workflows, and the types of what they take and return.
export { PatcherError } from './errors';
export type { ErrorCode, Location } from './errors';
export type { ChangingSetting, Severity } from './finding';
export { adopt } from './commands/adopt';
export type { AdoptedSetting, AdoptOptions, AdoptReport } from './commands/adopt/options';
export type { PreflightOptions } from './change/options';
export { patch } from './commands/patch';
export type { PatchOptions, PatchReport } from './commands/patch';
export { postInit } from './commands/post-init';
export type { PostInitOptions, PostInitReport } from './commands/post-init';
export { preflight } from './commands/preflight';
export { apply } from './commands/apply';
export type { AppliedSetting, ApplyOptions, SetOptions, SetReport } from './commands/reconfigure/options';
export { set, unset } from './commands/set';
export { repair } from './commands/repair';
export type { RepairOptions } from './commands/repair/once';
export type {
  Report,
  ReportedCertificate,
  ReportedChange,
  ReportedDrift,
  ReportedFinding,
  Status,
} from './commands/report';
export { rollback } from './commands/rollback';
export type { RollbackOptions } from './commands/rollback/gate';
