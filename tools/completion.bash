# shellcheck shell=bash
# bash completion for nvmescope. The words come from its own help, so they are never out of date.

_nvmescope_words() {
	local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} verb=${COMP_WORDS[2]:-}
	if ((COMP_CWORD == 1)); then
		"$program" --help | sed -n '/^Examples/q; s/^  \([a-z]\+\) .*/\1/p'
	elif [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
		"$program" help "$command" | grep -oE -- '--[a-z][a-z0-9-]*' | sort -u
	elif ((COMP_CWORD == 2)) && [[ $command == @(array|bench|fabric|filter|tune) ]]; then
		"$program" "$command" 2>&1 | sed -n 's/.*needs one of \(.*\);.*/\1/p' | tr -d ,
	elif [[ $command == filter && $verb == @(attach|detach) && $1 != --@(policy|allow-file) ]]; then
		ls /sys/class/net
	elif [[ $1 == @(-d|--device) ]]; then
		ls /sys/block
	fi
}

# With no match, bash completes file names.
_nvmescope() {
	mapfile -t COMPREPLY < <(compgen -W "$(_nvmescope_words "$3" 2>/dev/null)" -- "$2")
}

complete -o default -F _nvmescope nvmescope
