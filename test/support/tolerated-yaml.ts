// Audit policies that are not YAML 1.2, and that the real API server reads.
const policy = (rules: string) => `apiVersion: audit.k8s.io/v1\nkind: Policy\n${rules}`;

export const TOLERATED = {
  'a list whose lines are not indented': policy('rules: [\n{level: None}\n]\n'),
  'a quoted text whose second line is not indented': policy('rules:\n- level: None\n  users: ["a\nb"]\n'),
  'a comment with no space before it': policy('rules:\n- level: "None"# Later.\n'),
  'lines that end in a carriage return': policy('rules:\n- level: None\n').replaceAll('\n', '\r'),
};
