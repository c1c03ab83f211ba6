#!/bin/sh
':' //; exec node -- "$0" "$@"
// The shell runs the line above, since BusyBox's env has no -S with which to pass Node anything. To the
// shell, `//` is an argument of `:`, so no semicolon may come between them.
// Without `--`, Node would take our --env-file for its own, and obey any NODE_OPTIONS in it.
void require('../dist/cli.js').main(process.argv.slice(2), [process.execPath, '--', __filename]);
