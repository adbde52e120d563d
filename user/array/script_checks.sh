# shellcheck shell=bash
set -euo pipefail
shopt -s nullglob
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
node=() diskseq=() serial=() bytes=() may_hold=() digest=() usual_starts=() failed='' doubt=''
declare -A is_alias=() writer_of=()

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

need_programs() {
	local program
	for program; do
		command -v "$program" >/dev/null || die "$program is not installed, or not on the PATH"
	done
}

need_absent() {
	[[ ! -e $1 && ! -L $1 ]] || die "$1 already exists: choose another name, or remove it if it is stale"
}

need_empty() {
	[[ -e $1 ]] || return 0
	[[ -d $1 ]] || die "cannot mount on $1: Not a directory"
	if [[ -n $(ls -A "$1") ]] || mountpoint -q "$1"; then
		die "$1 is not empty or is already a mount point, so a mount would hide its contents"
	fi
}

# need_unlisted FILE WORD
need_unlisted() {
	local words word
	[[ -e $1 ]] || return 0
	while read -ra words || ((${#words[@]})); do
		for word in "${words[@]}"; do
			[[ $word != '#'* ]] || break
			[[ $word != "$2" ]] || die "$1 already has a line for $2"
		done
	done <"$1"
}

# need_unchanged FILE: FILE must hold the standard input's text. A missing file counts as empty.
need_unchanged() {
	[[ $(cat "$1" 2>/dev/null) == "$(cat)" ]] || die "$1 has changed since the plan was made"
}

# need_token TOKEN [GIVEN]
need_token() {
	(($# > 1)) || {
		echo "${0##*/}: the checks have passed, and nothing was changed. To build, run: $0 $1" >&2
		exit 2
	}
	[[ ${2,,} == "$1" ]] || die "'$2' is not this plan's token; nothing was changed"
}

# Sets $value to a file's first line, without the spaces around it.
read_value() {
	value=''
	{ read -r value <"$1"; } 2>/dev/null || true
}

refuse() {
	die "${node[$1]} (serial ${serial[$1]:--}) is refused: $2"
}

# Records something that could not be checked. It is reported last, so that a definite reason to refuse comes first.
note_doubt() {
	doubt=${doubt:-$1}
}

need_certainty() {
	[[ -z $doubt ]] || die "the drives are refused: cannot tell $doubt"
}

# Prints "TYPE MAJOR:MINOR DEVICE:INODE PATH" for each path on the standard input. It uses cached attributes, so a hung server cannot block it.
stat_paths() {
	xargs -r -d '\n' stat --dereference --cached=always --format '%A %t:%T %d:%i %n'
}

# set_id TYPE MAJOR:MINOR DEVICE:INODE: sets $id to the device number or inode, which is the same under every name.
set_id() {
	if [[ $1 == [bc]* ]]; then id=${1::1}$((0x${2%:*})):$((0x${2#*:})); else id=$3; fi
}

# identify PATH: sets $id and $inode. It fails if the path is missing or does not answer.
identify() {
	local type number
	[[ $1 == /* ]] && read -r -t 10 type number inode _ < <(exec 2>/dev/null && stat_paths <<<"$1") &&
		set_id "$type" "$number" "$inode"
}

# covers PATH: whether PATH is one of the drive's aliases.
covers() {
	local id inode
	identify "$1" && [[ -n ${is_alias[$id]:-} ]]
}

# Sets $backing to the DEVICE:INODE of what is behind a loop device.
read_backing() {
	local number device major minor
	read -r -t 10 device number < <(exec losetup --noheadings --output BACK-MAJ:MIN,BACK-INO "/dev/$1" 2>/dev/null) &&
		[[ $device == *:* ]] || return
	major=${device%:*} minor=${device#*:}
	backing=$((minor & 255 | major << 8 | minor >> 8 << 20)):$number
}

# Sets $id to what is behind a loop device. The backing file's name is used only if it still leads to the same inode.
identify_backing() {
	local value inode backing
	read_value "/sys/block/$1/loop/backing_file"
	read_backing "$1" && identify "$value" && [[ $inode == "$backing" ]]
}

# has_size_of LOOP DISK: whether that disk, or a partition of it, could be behind the loop device.
has_size_of() {
	local value file end
	read_value "/sys/block/$1/loop/sizelimit"
	[[ $value == 0 ]] || return 0
	read_value "/sys/block/$1/loop/offset"
	end=$((${value:-0} / 512 + $(<"/sys/block/$1/size")))
	for file in "/sys/block/$2"/{,"$2"*/}size; do
		((($(<"$file") - end) / 8)) || return 0
	done
	return 1
}

# find_aliases NUMBER: sets $nodes to the names of the drive and its partitions, generic nodes and controllers,
# and $is_alias to their numbers. A drive with a second path has been refused already.
find_aliases() {
	local name=${node[$1]#/dev/} file value id
	is_alias=() nodes=' '
	for file in "/sys/block/$name"/{dev,"$name"*/partition} \
		"/sys/block/$name"/device/{{,nvme*/}{cntlid,ng*"n${name##*n}"/dev},{scsi_generic,bsg}/*/dev}; do
		[[ -e $file ]] || continue
		read_value "${file%/*}/dev"
		if [[ $file == */device/* ]]; then is_alias[c$value]=1; else is_alias[b$value]=1; fi
		file=${file%/*}
		nodes+="${file##*/} "
	done
	[[ -e /sys/block/$name/loop ]] || return 0
	if identify_backing "$name"; then is_alias[$id]=1; else note_doubt "what is behind $name"; fi
}

check_unmounted() {
	local number target source options mounts
	mounts=$(findmnt --raw --noheadings --nofsroot --output MAJ:MIN,TARGET,SOURCE)
	while read -r number target source; do
		if [[ -n ${is_alias[b$number]:-} ]] || { [[ $source == /dev/* ]] && covers "$source"; }; then
			refuse "$1" "it is mounted at $target"
		fi
	done <<<"$mounts"
	while read -r source target options; do
		[[ ,$options, == *,noauto,* || $source != /dev/* ]] || ! covers "$source" || refuse "$1" "/etc/fstab would mount it at $target"
	done < <(findmnt --fstab --evaluate --raw --noheadings --output SOURCE,TARGET,OPTIONS)
	[[ -e /proc/swaps ]] || return 0
	while read -r source _; do
		! covers "$source" || refuse "$1" "it is in use as swap"
	done </proc/swaps
}

check_unexported() {
	local folder nqn value id inode subsystems=/sys/kernel/config/nvmet/subsystems
	[[ ! -e /sys/module/nvmet || -e $subsystems ]] || note_doubt "what nvmet exports: configfs is not mounted"
	for folder in "$subsystems"/{,.[!.],..?}*/{namespaces/*,passthru}; do
		nqn=${folder#"$subsystems"/} nqn=${nqn%%/*}
		read_value "$folder/device_path"
		if identify "$value"; then
			[[ -z ${is_alias[$id]:-} ]] || refuse "$1" "it is exported in $nqn"
		elif [[ $(<"$folder/enable") != 0 ]]; then
			note_doubt "what is exported: $nqn serves '$value', which cannot be found"
		fi
	done
}

# A backing file's name is often gone, as with a snap's old revision. Then a file is matched by its inode,
# and a device by its size.
check_loops() {
	local loop id backing
	for loop in /sys/block/loop*/loop; do
		loop=${loop#/sys/block/} loop=${loop%/loop}
		[[ /dev/$loop != "${node[$1]}" ]] || continue
		if identify_backing "$loop"; then
			[[ -z ${is_alias[$id]:-} ]] || refuse "$1" "it is behind $loop"
		elif read_backing "$loop"; then
			[[ -z ${is_alias[$backing]:-} ]] || refuse "$1" "it is behind $loop"
			! has_size_of "$loop" "${node[$1]#/dev/}" || note_doubt "what is behind $loop"
		elif [[ -e /sys/block/$loop/loop ]]; then
			note_doubt "what is behind $loop"
		fi
	done
}

# Each thread may have descriptors of its own, and the main thread may have ended before the others.
list_link_folders() {
	local process threads
	for process in /proc/[0-9]*; do
		threads=("$process"/task/*)
		((${#threads[@]})) || threads=("$process")
		printf '%s\n' "${threads[@]/%//fd}" "$process/map_files"
		((${#threads[@]} == 1)) || printf '/proc/%s/map_files\n' "${threads[0]##*/}" "${threads[-1]##*/}"
	done
}

# Leaves out the threads that share their process's descriptors. Only kcmp(2), with KCMP_FILES, can tell.
drop_shared_tables() {
	local -A kcmp=([x86_64]=312 [aarch64]=272)
	if [[ -n ${kcmp[$HOSTTYPE]:-} ]] && command -v perl >/dev/null; then
		perl -sne 'print unless m{^/proc/(\d+)/task/(\d+)/fd$} && $1 != $2 && !syscall($call + 0, $1 + 0, $2 + 0, 2, 0, 0)' \
			-- "-call=${kcmp[$HOSTTYPE]}" || echo 'perl has failed' >&2
	else
		cat
	fi
}

# A link in fd/ or map_files/ has the permissions that its file was opened with.
# One program prints at a time, so that lines stay whole.
list_writable() {
	local links
	set +e
	links=$(list_link_folders | drop_shared_tables | xargs -d '\n' sh -c \
		'find "$@" -type l -perm -u+w \( -lname "/*" -print -o -lname "*:?io_uring?" -printf "ring %p\n" \)' sh 2>&1)
	grep -v '^/proc/' <<<"$links"
	grep '^/proc/' <<<"$links" | stat_paths
}

# The kernel leaves out a ring's files while the ring is locked, so a busy ring is read again.
print_ring() {
	local try text
	for ((try = 0; try < 100; try++)); do
		text=$(cat "$1" 2>/dev/null) || return 0
		[[ ! $text =~ UserFiles:.(0|[0-9]+$'\n'\ *[0-9]+:) ]] || break
	done
	echo "$text"
}

# A user's FUSE mount denies root access, and holds no devices. It answers only a stat that requests no fields.
is_closed_mount() {
	[[ $2 == 'stat: '*'Permission denied' ]] && stat --dereference --cached=always --format %n "$1" &>/dev/null
}

# Fills $writer_of. Its keys are ids, or names for the files that are registered with an io_uring.
find_writers() {
	local line type number inode path id status=0
	writer_of=([scanned]=1)
	[[ $(readlink /proc/self/ns/pid) == 'pid:[4026531836]' && -e /proc/1 ]] ||
		note_doubt "who has them open: /proc does not show every process"
	while read -r -t 60 line || { status=$? && false; }; do
		if [[ $line =~ ^([-a-zA-Z?]{10})\ ([0-9a-f:]+)\ ([0-9:]+)\ /proc/([0-9]+)/(.) ]]; then
			type=${BASH_REMATCH[1]} number=${BASH_REMATCH[2]} inode=${BASH_REMATCH[3]}
			set_id "$type" "$number" "$inode"
			if [[ ${BASH_REMATCH[5]} == m ]]; then type=mapped; else type=open; fi
			writer_of[$id]=${writer_of[$id]:-$type for writing in process ${BASH_REMATCH[4]}}
		elif [[ $line =~ ^ring\ (/proc/([0-9]+)/.*) ]]; then
			while read -r number path _; do
				[[ $number != [0-9]*: ]] || writer_of[/${path##*/}]="registered with an io_uring in process ${BASH_REMATCH[2]}"
			done < <(print_ring "${BASH_REMATCH[1]/\/fd\///fdinfo/}")
		elif [[ $line != *'No such '* ]]; then
			# Access to a thread that is exiting is denied too.
			[[ $line =~ /proc/[-0-9a-z_/]+ && ! -L ${BASH_REMATCH[0]} && ! -d ${BASH_REMATCH[0]} ]] ||
				is_closed_mount "${BASH_REMATCH[0]:-}" "$line" || note_doubt "who has them open: $line"
		fi
	done < <(exec 2>&1 && list_writable)
	((status < 128)) || note_doubt "who has them open: a file system or a process does not answer"
}

# wipefs writes nothing here, but it opens for writing, which makes udev look at the drive again.
opens_exclusively() {
	if command -v perl; then
		perl -MFcntl -e 'sysopen(my $drive, shift, O_RDONLY | O_EXCL) or exit 1' "$1"
	else
		wipefs --no-act --all "$1"
	fi
}

check_unused() {
	local name=${node[$1]#/dev/} nodes file id
	find_aliases "$1"
	check_unmounted "$1"
	for file in "/sys/block/$name"/{,"$name"*/}holders/*; do
		refuse "$1" "it is a member of ${file##*/}"
	done
	check_unexported "$1"
	check_loops "$1"
	((${#writer_of[@]})) || find_writers
	for id in "${!writer_of[@]}"; do
		[[ -z ${is_alias[$id]:-} && $nodes != *" ${id#/} "* ]] || refuse "$1" "it is ${writer_of[$id]}"
	done
	opens_exclusively "${node[$1]}" &>/dev/null ||
		refuse "$1" "the kernel says that it is in use, perhaps in a container"
}

check_signatures() {
	local name=${node[$1]#/dev/} part found type uuid
	for part in "/sys/block/$name" "/sys/block/$name/$name"*; do
		part=${part##*/}
		[[ $part == "$name" || -n ${may_hold[$1]} ]] || refuse "$1" "it holds partitions"
		blockdev --flushbufs "/dev/$part"
		found=$(wipefs --noheadings --output TYPE,UUID "/dev/$part")
		[[ $part == "$name" || $found != *raid_member* ]] || refuse "$1" "its partition $part has an array's superblock"
		uuid=$(blkid --probe --output value --match-tag PTUUID "/dev/$part") || true
		while read -r type uuid; do
			[[ ${may_hold[$1]} == *"${type/PMBR/gpt}"* && ${may_hold[$1]} == *"$uuid"* ]] ||
				refuse "$1" "it holds $type${uuid:+ $uuid}"
		done <<<"$found${uuid:+$'\n'table $uuid}"
	done
}

# list_samples BYTES: "OFFSET BYTES" of either end, of the places where partitions usually begin, and of 63 more.
list_samples() {
	local i stride=$(($1 / 64 - $1 / 64 % 65536))
	echo 0 1048576
	(($1 <= 1048576)) || echo $(($1 - 1048576)) 1048576
	for i in "${usual_starts[@]}"; do ((i * 512 + 1048576 > $1)) || echo $(((i - i % 128) * 512)) 131072; done
	for ((i = 1; i < 64 && stride; i++)); do echo $((i * stride)) 65536; done
}

# read_at NUMBER OFFSET BYTES
read_at() {
	dd if="${node[$1]}" bs=$(($3 < 8388608 ? $3 : 8388608)) skip="$2" count="$3" iflag=direct,skip_bytes,count_bytes status=none
}

# is_blank_at NUMBER OFFSET BYTES: blocks that were never written read as all zeros or all ones.
is_blank_at() {
	cmp -s -n "$3" -i "$2:0" "${node[$1]}" /dev/zero ||
		cmp -s -n "$3" -i "$2:0" "${node[$1]}" <(tr '\0' '\377' </dev/zero)
}

# A partition's contents outlive its table.
refuse_data() {
	local start type
	for start in "${usual_starts[@]}"; do
		type=$(blkid --probe --offset $((start * 512)) --output value --match-tag TYPE "${node[$1]}" 2>/dev/null) || true
		[[ -z $type ]] || refuse "$1" "it holds $type from byte $((start * 512))"
	done
	refuse "$1" "it holds data of an unknown kind, or cannot be read"
}

check_blank() {
	local offset size
	while read -r offset size; do
		is_blank_at "$1" "$offset" "$size" || refuse_data "$1"
	done < <(list_samples "${bytes[$1]}")
}

check_digest() {
	local offset size
	[[ $({
		head -c 16 /dev/zero
		list_samples "${bytes[$1]}" | while read -r offset size; do read_at "$1" "$offset" "$size"; done
	} | sha1sum) == "${digest[$1]}"* ]] || refuse "$1" "its contents have changed since the plan was made"
}

check_contents() {
	check_signatures "$1"
	if [[ -n ${may_hold[$1]} ]]; then check_digest "$1"; else check_blank "$1"; fi
}

# check_in_full NUMBER...: samples can miss data, so these drives are read to their ends, all at once.
check_in_full() {
	local number readers=()
	(($# == 0)) || echo "+ read $# drives in full, to check that they are blank" >&2
	for number; do
		{ read_at "$number" 0 "${bytes[number]}" | cmp -s -n "${bytes[number]}" - /dev/zero ||
			is_blank_at "$number" 0 "${bytes[number]}"; } &
		readers[number]=$!
	done
	for number; do
		wait "${readers[number]}" && continue
		wait
		refuse_data "$number"
	done
}

# Names change with every boot, so each drive is found by its WWID.
drive() {
	local disk value found=()
	((EUID == 0)) || die "only root can check that the drives are unused and blank"
	need_programs wipefs blkid findmnt blockdev losetup cmp dd find xargs stat sha1sum
	for disk in /sys/block/*; do
		read_value "$disk/$2"
		[[ $value != "$3" || ! -b /dev/${disk##*/} ]] || found+=("$disk")
	done
	((${#found[@]} == 1)) ||
		die "${#found[@]} drives have the WWID $3 (serial ${4:--}): one was swapped or is missing, so plan again"
	disk=${found[0]}
	node[$1]=/dev/${disk##*/} diskseq[$1]=$(<"$disk/diskseq") serial[$1]=$4 bytes[$1]=$5
	may_hold[$1]=${7:-} digest[$1]=${8:-}
	read_value "$disk/device/serial"
	[[ ${value:-$4} == "$4" && $(($(<"$disk/size") * 512)) == "$5" && $(<"$disk/queue/logical_block_size") == "$6" ]] ||
		refuse "$1" "its serial, size or sector size differs from the plan"
	value=$(cat "$disk"/device/{.,nvme*}/state 2>/dev/null) || true
	[[ ${value:-live} =~ live|running ]] || refuse "$1" "its controller is not live"
	! grep -qsF "\"nvmescope_wwid\": \"$3\"" /var/lib/nvmescope/fabric.json || refuse "$1" "it is a saved export"
	[[ $(<"$disk/ro") == 0 ]] || refuse "$1" "it is read-only"
	check_unused "$1"
	check_contents "$1"
}

check_again() {
	local number
	find_writers
	for number; do
		[[ $(<"/sys/block/${node[number]#/dev/}/diskseq") == "${diskseq[number]}" ]] ||
			refuse "$number" "it has changed since it was checked"
		check_unused "$number"
		check_contents "$number"
	done
	need_certainty
}

run() {
	echo "+ $*" >&2
	"$@" </dev/null || die "$1 failed; earlier steps were not undone"
}

try() {
	echo "+ $*" >&2
	"$@" </dev/null || failed+=" $1"
}

finish() {
	[[ -z $failed ]] || die "the arrays are built, but this failed:$failed"
}

make_folder() {
	[[ -d $2 ]] || run mkdir -m "$1" "$2"
}

# put_file MODE FILE: replaces FILE atomically with the standard input. An existing file keeps its mode.
put_file() {
	local file draft
	[[ ! -L $2 || $(stat -c %u "$2") == 0 ]] || die "$2 is another user's link"
	file=$(readlink -f "$2")
	draft=$(mktemp "$file.XXXXXX")
	echo "+ write $2" >&2
	if [[ -e $file ]]; then cp -p "$file" "$draft"; else chmod "$1" "$draft"; fi
	cat >"$draft"
	sync "$draft"
	mv "$draft" "$file"
}

# add_line FILE LINE
add_line() {
	local old=''
	! grep -qsxF -e "$2" "$1" || return 0
	[[ ! -e $1 ]] || old=$(<"$1")
	put_file 644 "$1" <<<"${old:+$old$'\n'}$2"
}
