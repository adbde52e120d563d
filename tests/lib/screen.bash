# A program on a terminal of its own, in tmux. For the host and the guest; load scenario.bash first.
SCREEN_SOCKET=${BATS_TEST_TMPDIR:-/tmp}/tmux

screen_tmux() {
	LC_ALL=C.UTF-8 tmux -S "$SCREEN_SOCKET" -f /dev/null -u "$@" 3>&-
}

# screen_open COLUMNS LINES COMMAND...: when it ends, the screen says "ended with STATUS". tmux's own
# account of that is not used, because tmux 3.3 sometimes never collects it.
screen_open() {
	# shellcheck disable=SC2016 # for the inner shell
	screen_tmux set -g status off \; new-session -d -x "$1" -y "$2" \
		sh -c 'trap : INT QUIT; env "$@"; echo "ended with $?"; exec sleep 600' - "${@:3}"
}

# A new socket for the next server, which must not meet this one on its way out.
screen_close() {
	screen_tmux kill-server 2>/dev/null || true
	rm -f "$SCREEN_SOCKET"
}

# shellcheck disable=SC2120 # the suites pass options of capture-pane
screen_text() {
	screen_tmux capture-pane -p "$@"
}

screen_keys() {
	screen_tmux send-keys "$@"
}

# screen_fact NAME: one of tmux's formats, such as pane_pid.
screen_fact() {
	screen_tmux display-message -p "#{$1}"
}

# The command's process.
screen_process() {
	pgrep -P "$(screen_fact pane_pid)"
}

# screen_shows PATTERN...: waits up to a minute until each matches a line of one picture, and leaves
# that in $screen. A pattern that begins with ! must match none.
screen_shows() {
	local deadline=$((SECONDS + 60))
	until screen=$(screen_text) && screen_matches "$@"; do
		((SECONDS < deadline)) || {
			printf 'the screen does not show: %s\n%s\n' "$*" "$screen" >&2
			return 1
		}
		# In the guest, each look takes the emulator away from the program.
		if [[ -n ${LAB_OUT:-} ]]; then sleep 0.7; else sleep 0.02; fi
	done
}

screen_matches() {
	local pattern
	for pattern; do
		if [[ $pattern == !* ]]; then
			! LC_ALL=C.UTF-8 grep -qE -- "${pattern#!}" <<<"$screen" || return 1
		else
			LC_ALL=C.UTF-8 grep -qE -- "$pattern" <<<"$screen" || return 1
		fi
	done
}

# top_step: returns once top has taken one more interval. It answers keys in order, so the help tells.
top_step() {
	screen_keys n '?'
	screen_shows '^Keys'
	screen_keys '?'
}
