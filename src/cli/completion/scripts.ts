// Each script holds the whole grammar, so that pressing Tab starts no program.
import type { Flag, Level, Values, Word } from './grammar';

type Offer = (values: Values) => string;

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
const listed = (words: readonly Word[]): string => words.map(({ text }) => text).join(' ');
const pathsOf = (levels: readonly Level[]): string[] => levels.map(({ path }) => path).filter(Boolean);

function wordsOf(flags: readonly Flag[]): Word[] {
  return flags.flatMap(({ names, description }) => names.map((text) => ({ text, description })));
}

/** The branches of a `case` on "command path:previous word:current word", which bash and zsh share. */
function branches(levels: readonly Level[], offer: Offer): string {
  const lines = levels.flatMap(({ path, flags, operands }) => [
    ...flags.flatMap(({ names, values }) =>
      values ? [`${names.map((name) => `${path}:${name}:*`).join('|')}) ${offer(values)} ;;`] : [],
    ),
    `${path}:*:-*) ${offer(wordsOf(flags))} ;;`,
    `${path}:*) ${offer(operands)} ;;`,
  ]);
  return lines.join('\n    ');
}

export function bash(levels: readonly Level[]): string {
  const offer: Offer = (values) =>
    typeof values === 'string' ? `action=${values}` : `words=${quoted(listed(values))}`;
  return `_kubeadm_patcher() {
  local level='' word words='' action='' before=''
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]}
  # bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=''; elif [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD-2]}; fi
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $level/$word in
      ${pathsOf(levels).join('|')}) level=$level/$word ;;
      "$level/--") level=--; action=file ;;
    esac
  done
  case $level:$previous:$current in
    ${branches(levels, offer)}
  esac
  if [[ $action ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -A "$action" -- "$current")
  else
    [[ $current != *,* ]] || before=\${current%,*},
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "\${current##*,}")
  fi
}
complete -F _kubeadm_patcher kubeadm-patcher
`;
}

export function zsh(levels: readonly Level[]): string {
  const offer: Offer = (values) => {
    if (typeof values === 'string') return values === 'file' ? '_files' : '_files -/';
    const entries = values.map(({ text, description }) => (description ? `${text}:${description}` : text));
    return `offers=(${entries.map(quoted).join(' ')})`;
  };
  return `#compdef kubeadm-patcher
_kubeadm_patcher() {
  local level='' word previous=\${words[CURRENT-1]}
  local -a offers
  if compset -P 1 '--*='; then previous=\${IPREFIX%=}; fi
  for word in "\${(@)words[2,CURRENT-1]}"; do
    case $level/$word in
      ${pathsOf(levels).join('|')}) level=$level/$word ;;
      "$level/--") _files; return ;;
    esac
  done
  case $level:$previous:$PREFIX in
    ${branches(levels, offer)}
  esac
  (( $#offers )) || return
  compset -P '*,'
  _describe kubeadm-patcher offers
}
if [[ $funcstack[1] == _kubeadm-patcher ]]; then _kubeadm_patcher; else compdef _kubeadm_patcher kubeadm-patcher; fi
`;
}

export function fish(levels: readonly Level[]): string {
  const offer: Offer = (values) => {
    if (values === 'file') return '-F';
    return `-f -a ${quoted(values === 'directory' ? '(__fish_complete_directories)' : listed(values))}`;
  };
  const lines = levels.flatMap(({ path, flags, operands }) =>
    [
      ...(typeof operands === 'string'
        ? [offer(operands)]
        : operands.map((word) => `${offer([word])} -d ${quoted(word.description)}`)),
      ...flags.map(({ names, description, values }) => {
        const spelling = names.map((name) =>
          name.replace(/^--?/, (dashes) => (dashes === '-' ? '-s ' : '-l ')),
        );
        return [...spelling, '-d', quoted(description), ...(values ? ['-r', offer(values)] : [])].join(' ');
      }),
    ].map((rest) => `complete -c kubeadm-patcher -n '__kubeadm_patcher_at "${path}"' ${rest}`),
  );
  return `function __kubeadm_patcher_at
    set -l level ''
    for word in (commandline -opc)[2..-1]
        contains -- "$level/$word" ${pathsOf(levels).join(' ')}; and set level "$level/$word"
    end
    test "$level" = "$argv[1]"
end
complete -c kubeadm-patcher -f
${lines.join('\n')}
`;
}
