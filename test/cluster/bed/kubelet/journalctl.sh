#!/bin/bash
# Gives the stand-in's log to those who ask the journal for the kubelet's. It knows --unit= and --since=@ alone.
[[ $* = *--unit=kubelet* ]] || exit 0
[[ $* =~ --since=@([0-9.]+) ]]
awk -v since="${BASH_REMATCH[1]:-0}" '$1 >= since { sub(/^[^ ]+ /, ""); print }' /run/kubelet.log
