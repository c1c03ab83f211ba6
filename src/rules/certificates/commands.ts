// Remedies that an operator pastes into a root shell.

export function inOrder(commands: readonly string[], lead = 'Run these, in order:'): string {
  return [lead, ...commands.map((command) => `  ${command}`)].join('\n');
}

/** As one word of a shell. */
export function word(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
