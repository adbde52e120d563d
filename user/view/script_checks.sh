# shellcheck shell=bash
set -euo pipefail
shopt -s nullglob
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
node=() diskseq=() serial=() may_hold=() failed=''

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
	[[ ! -e $1 && ! -L $1 ]] || die "$1 exists already: choose another name, or remove it if it is stale"
}

need_empty() {
	[[ -e $1 ]] || return 0
	if [[ ! -d $1 || -n $(ls -A "$1") ]] || mountpoint -q "$1"; then
		die "$1 is in use, and a mount would hide what is there"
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

# need_unchanged FILE: it has the standard input's text, or that is empty and it is missing.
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

# covers NUMBER PATH: whether the path is the drive or one of its partitions.
covers() {
	[[ $2 == /dev/* && -b $2 ]] || return 1
	local part name=${node[$1]#/dev/}
	for part in "/sys/block/$name" "/sys/block/$name/$name"*; do
		[[ ! $2 -ef /dev/${part##*/} ]] || return 0
	done
	return 1
}

check_unmounted() {
	local name=${node[$1]#/dev/} numbers=' ' file number target source options mounts
	for file in "/sys/block/$name/dev" "/sys/block/$name/$name"*/dev; do numbers+="$(<"$file") "; done
	mounts=$(findmnt --raw --noheadings --nofsroot --output MAJ:MIN,TARGET,SOURCE)
	while read -r number target source; do
		if [[ $numbers == *" $number "* ]] || covers "$1" "$source"; then
			refuse "$1" "it is mounted at $target"
		fi
	done <<<"$mounts"
	while read -r source target options; do
		[[ ,$options, == *,noauto,* ]] || ! covers "$1" "$source" || refuse "$1" "/etc/fstab would mount it at $target"
	done < <(findmnt --fstab --evaluate --raw --noheadings --output SOURCE,TARGET,OPTIONS)
	[[ -e /proc/swaps ]] || return 0
	while read -r source _; do
		! covers "$1" "$source" || refuse "$1" "it is in use as swap"
	done </proc/swaps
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
	local name=${node[$1]#/dev/} file value subsystems=/sys/kernel/config/nvmet/subsystems
	check_unmounted "$1"
	for file in "/sys/block/$name"/holders/* "/sys/block/$name/$name"*/holders/*; do
		refuse "$1" "it is a member of ${file##*/}"
	done
	for file in "$subsystems"/*/{namespaces/*,passthru}/device_path; do
		read_value "$file"
		file=${file#"$subsystems"/}
		if covers "$1" "$value" || [[ -c $value && (-e /sys/block/$name/device/${value##*/} ||
			/sys/block/$name/device -ef /sys/class/nvme/${value##*/}) ]]; then
			refuse "$1" "it is exported in ${file%%/*}"
		fi
	done
	for file in /sys/block/loop*/loop/backing_file; do
		read_value "$file"
		file=${file#/sys/block/}
		! covers "$1" "$value" || refuse "$1" "it is behind ${file%%/*}"
	done
	while read -r file value; do
		! covers "$1" "$value" || refuse "$1" "it is open for writing in process ${file//[^0-9]/}"
	done < <(find /proc/[0-9]*/fd -lname '/dev/*' -perm -u+w -printf '%h %l\n' 2>/dev/null)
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

# check_blank_at NUMBER OFFSET BYTES: blocks that were never written read as all zeros or all ones.
check_blank_at() {
	cmp -s -n "$3" -i "$2:0" "${node[$1]}" /dev/zero ||
		cmp -s -n "$3" -i "$2:0" "${node[$1]}" <(tr '\0' '\377' </dev/zero) ||
		refuse "$1" "it holds data of an unknown kind, or cannot be read"
}

# check_blank NUMBER BYTES: a MiB at either end, and 63 samples.
check_blank() {
	local i stride=$(($2 / 64 - $2 / 64 % 65536))
	check_blank_at "$1" 0 1048576
	check_blank_at "$1" $(($2 - 1048576)) 1048576
	for ((i = 1; i < 64; i++)); do check_blank_at "$1" $((i * stride)) 65536; done
}

# Names change with every boot, so each drive is found by its WWID.
drive() {
	local disk value found=()
	((EUID == 0)) || die "only root can check that the drives are unused and blank"
	need_programs wipefs blkid findmnt blockdev cmp find
	for disk in /sys/block/*; do
		read_value "$disk/$2"
		[[ $value != "$3" || ! -b /dev/${disk##*/} ]] || found+=("$disk")
	done
	((${#found[@]} == 1)) ||
		die "${#found[@]} drives have the WWID $3 (serial ${4:--}): one was swapped or is missing, so plan again"
	disk=${found[0]}
	node[$1]=/dev/${disk##*/} diskseq[$1]=$(<"$disk/diskseq") serial[$1]=$4 may_hold[$1]=${7:-}
	read_value "$disk/device/serial"
	[[ ${value:-$4} == "$4" && $(($(<"$disk/size") * 512)) == "$5" && $(<"$disk/queue/logical_block_size") == "$6" ]] ||
		refuse "$1" "its serial, size or sector size is not the plan's"
	value=$(cat "$disk"/device/{.,nvme*}/state 2>/dev/null) || true
	[[ ${value:-live} =~ live|running ]] || refuse "$1" "its controller is not live"
	! grep -qsF "\"nvmescope_wwid\": \"$3\"" /var/lib/nvmescope/fabric.json || refuse "$1" "it is a saved export"
	[[ $(<"$disk/ro") == 0 ]] || refuse "$1" "it is read-only"
	check_unused "$1"
	check_signatures "$1"
	[[ -n ${may_hold[$1]} ]] || check_blank "$1" "$5"
}

check_again() {
	local number
	for number; do
		[[ $(<"/sys/block/${node[number]#/dev/}/diskseq") == "${diskseq[number]}" ]] ||
			refuse "$number" "it has changed since it was checked"
		check_unused "$number"
		check_signatures "$number"
	done
}

run() {
	echo "+ $*" >&2
	"$@" </dev/null || die "$1 failed; the steps before it stand"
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

# put_file MODE FILE: all of the standard input, or nothing. A file that is there keeps its mode.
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
