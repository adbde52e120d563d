# shellcheck shell=bash
# bash completion for nvmescope. The words come from its tables of options, so they are never out of date.

_nvmescope_words() {
	local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} verb=${COMP_WORDS[2]:-} options verbs
	options=$("$program" --list-options)
	verbs=$(cut -f 1 <<<"$options" | awk -v command="$command" '$1 == command { print $2 }' | uniq)
	if ((COMP_CWORD == 1)); then
		awk '{ print $1 }' <<<"$options" | uniq
	elif ((COMP_CWORD == 2)) && [[ -n $verbs ]]; then
		echo "$verbs"
	elif [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
		awk -F '\t' -v command="$command${verbs:+ $verb}" '$1 == command && $4 != "" { print $2 }' <<<"$options"
		echo --help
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
