#!/usr/bin/env bats
# Planted links, state that others could have written, a full disk, and inputs past their limits.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/common

STRANGER=54321

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	recording=$ROOT/tests/recordings/slow-drive.jsonl
	unset SUDO_UID
	umask 022
}

# refuses PATTERN ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" "${@:2}"
	assert_refused 1 "$1"
}

# plant TARGET LINK
plant() {
	((EUID == 0)) || skip "giving a link to another user needs root"
	ln -s "$1" "$2"
	chown -h $STRANGER "$2"
}

@test "nothing is written through another user's link, at the end of a path, within it, or behind our own link" {
	mkdir precious
	echo kept >precious/file
	plant precious/file file
	plant precious/new dangling
	plant precious folder
	ln -s file ours
	for path in file dangling folder/file ours; do
		refuses "unsafe-link $path:.*'[a-z]+'" bench list -o "$path"
		refuses unsafe-link report "$recording" --html "$path"
	done
	refuses unsafe-link trace --duration 1 -o file
	refuses unsafe-link audit --capture folder/capture
	refuses unsafe-link tune revert --state-dir folder
	refuses unsafe-link tune revert --state-dir folder/state/
	run -1 "$nvmescope" bench run . --quick --size 16M --workload gen-seqread-1m --stages none --results folder
	assert_output --partial "another user's link"
	run -1 "$nvmescope" bench run folder --quick --size 16M --workload gen-seqread-1m --stages none
	assert_output --partial "another user's link"
	refuses unsafe-link filter status --pin-dir folder
	assert_equal "$(ls -A precious): $(<precious/file)" 'file: kept'
}

@test "a file that another user has planted in a shared folder is replaced by one of ours; elsewhere the owner stays" {
	((EUID == 0)) || skip "giving a file to another user needs root"
	mkdir -m 1777 shared
	touch shared/page theirs
	ln shared/page shared/second
	chown $STRANGER shared/page theirs
	chmod 666 shared/page theirs
	run -3 "$nvmescope" report "$recording" --html shared/page
	run -3 "$nvmescope" report "$recording" --html theirs
	assert_equal "$(stat -c %u:%a shared/page theirs | xargs)" "0:644 $STRANGER:666"
	assert [ -s shared/page -a ! -s shared/second ]
}

@test "our own links, those of the user who ran sudo, and descriptors are followed" {
	plant theirs.txt theirs
	SUDO_UID=$STRANGER "$nvmescope" bench list -o theirs
	mkdir real
	ln -s "$PWD/real" folder
	ln -s ../folder/page.html real/link
	run -3 "$nvmescope" report "$recording" --html folder/link
	assert [ -s theirs.txt -a -L real/link -a -s real/page.html ]
	assert_equal "$("$nvmescope" bench list -o /dev/stdout | cat)" "$(<theirs.txt)"
	assert_equal "$("$nvmescope" report "$recording" -o /dev/null --html /dev/fd/1 | cat)" "$(<real/page.html)"
	ln -s loop loop
	refuses 'cannot-write loop' bench list -o loop
}

@test "a journal, a profile or saved exports that another user could have written are not acted on" {
	((EUID == 0)) || skip "giving a file to another user needs root"
	mkdir state
	echo '{"version": 1, "boot_id": "", "steps": []}' >state/tuning.json
	cp "$ROOT/tests/stored/target/v1.json" state/fabric.json
	touch state/tune.conf
	chown $STRANGER state/tune.conf
	refuses 'unsafe-permissions /state/tune.conf' tune plan --state-dir state
	rm state/tune.conf
	chown $STRANGER state/*.json
	refuses 'unsafe-permissions /state/tuning.json' tune revert --state-dir state
	refuses 'unsafe-permissions /state/fabric.json' fabric unexport nqn.2026-01.example:a --dry-run --state-dir state
	chown 0 state/*.json
	chmod 777 state
	refuses 'unsafe-permissions /state/tuning.json' tune revert --state-dir state
	chmod 700 state
	"$nvmescope" tune revert --state-dir state
}

# on_full_disk ARGUMENT...: runs in a file system with no room, and lists what is then in it.
on_full_disk() {
	mkdir -p full
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount --net sh -c 'mount -t tmpfs -o size=4k tmpfs full && cd full && echo earlier >file && "$@"
		status=$?; grep -r "" . >../left; exit $status' sh "$nvmescope" "$@"
}

@test "on a full disk, a page or a list leaves the earlier one whole and no draft" {
	((EUID == 0)) || skip "mounting needs root"
	run -1 on_full_disk report "$recording" --html file
	assert_line --regexp 'file: No space left on device \[cannot-write\]$'
	assert_equal "$(<left)" ./file:earlier
	run -1 on_full_disk bench list -o file
	assert_line --regexp 'file: No space left on device \[cannot-write\]$'
	assert_equal "$(<left)" ./file:earlier
}

@test "an input without end is refused at its limit" {
	while read -r -a command; do
		refuses 'file-too-large [0-9]+' "${command[@]}" <(yes '# more') </dev/null
		refuses 'not-utf8 UTF-16' "${command[@]}" /dev/zero </dev/null
	done <<-'END'
		filter explain 192.0.2.2 192.0.2.1:4420 --policy
		filter explain 192.0.2.2 192.0.2.1:4420 --allow-file
		export --config
		tune plan --profile
		fabric status --config
		bench list --workload-file
	END
	refuses 'file-too-large 64' report <(printf '{"jobs": "' && yes x | tr -d '\n')
	refuses bad-json report <(echo '{"rows":' && yes '[')
	refuses 'too-many-entries 65,?536' filter explain 192.0.2.2 192.0.2.1:4420 \
		--allow-file <(seq 0 65536 | awk '{ printf "10.%d.%d.1\n", $1 / 256, $1 % 256 }' | sed 's/^10.256/11.0/')
}
