# Seeded, honest combinations of the options that change what fio's counts, depths and times mean.

# pick WORD...: sets $picked. The generator is our own, because bash's differs between releases.
pick() {
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	picked=${*:$((seed / 65536 % $# + 1)):1}
}

# Each is "what the job must be|its options". fio_feature_fits has the conditions. fio 3.33 hangs if thinktime_spin
# outlasts the think time, and fails on syncs with a Poisson rate or experimental_verify. With
# io_submit_mode=offload it sometimes hangs at the end, so that option is tested on a stored output.
FIO_FEATURES=(
	'writes|--fsync=1' 'writes|--fsync=16' 'writes|--fdatasync=1' 'writes|--fdatasync=8' 'writes|--sync_file_range=write:4'
	'writes|--end_fsync=1' 'writes|--fsync_on_close=1' 'writes|--sync=1'
	'plain|--verify=crc32c' 'plain|--verify=md5 --do_verify=0' 'plain|--verify=crc32c --verify_backlog=8'
	'plain|--verify=crc32c --verify_async=2' 'plain|--verify=pattern --verify_pattern=0xa5' 'plain|--verify_pattern=0x5a'
	'plain|--verify=null --verify_only' 'plain|--verify=null --experimental_verify=1'
	'any|--thinktime=500' 'any|--thinktime=2ms --thinktime_blocks=16' 'any|--thinktime=1ms --thinktime_blocks=8 --thinktime_blocks_type=issue'
	'any|--thinktime=20ms --thinktime_iotime=10ms'
	'any|--rate_iops=800' 'any|--rate_iops=300,900' 'unsynced|--rate_iops=1000 --rate_process=poisson'
	'async|--iodepth_batch_submit=4' 'async|--iodepth_batch_submit=0' 'async|--iodepth_batch_complete_min=4'
	'async|--iodepth_batch_submit=8 --iodepth_batch_complete_max=8' 'async|--iodepth_batch_complete_min=0'
	'async|--iodepth_low=1' 'async|--serialize_overlap=1' 'async|--latency_target=5s --latency_window=20ms'
	'any|--gtod_reduce=1' 'any|--disable_lat=1' 'any|--disable_clat=1' 'alone|--lat_percentiles=1 --clat_percentiles=0'
	'any|--unified_rw_reporting=1' 'any|--unified_rw_reporting=both' 'any|--kb_base=1000 --unit_base=1'
	'any|--bssplit=4096/80:16384/20' 'any|--lockfile=exclusive' 'any|--startdelay=30ms' 'any|--continue_on_error=all'
	'timed|--ramp_time=30ms'
)

# What follows the first job's options. A later job has only those before the first --name.
FIO_LAYOUTS=('' '' '' '--numjobs=2' '--numjobs=3 --group_reporting'
	'--name=later --stonewall --rw=read --time_based=1 --runtime=60ms --rate_iops=500'
	'--group_reporting --name=beside --group_reporting --rw=randread --number_ios=100'
	'--startdelay=300ms --exitall --name=endless --rw=read --time_based=1 --runtime=60 --rate_iops=500'
	'--flow=3 --flow_sleep=200 --name=other --rw=randread --flow=1 --flow_sleep=200 --time_based=1 --runtime=60ms')

fio_feature_fits() {
	case $1 in
	async) ((depth > 1)) ;;
	writes) [[ $pattern == *@(write|rw) && $options != *@(poisson|experimental)* ]] ;;
	unsynced) [[ $options != *sync* ]] ;;
	alone) [[ $layout != *beside* ]] ;;
	plain) [[ $pattern == *@(write|rw) && -z $layout && $engine != mmap && $options != *verify* ]] ;;
	timed) [[ $length == *runtime* && $options != *verify* ]] ;;
	esac
}

fio_combination() {
	local engine depth=1 pattern length layout options='' tries
	pick psync pvsync2 vsync mmap libaio libaio io_uring io_uring posixaio && engine=$picked
	[[ $engine != @(libaio|io_uring|posixaio) ]] || { pick 1 4 8 && depth=$picked; }
	pick read randread write randwrite write randwrite rw randrw && pattern=$picked
	pick '' '--loops=2' '--number_ios=100' '--time_based --runtime=60ms' '--time_based=1 --runtime=60ms' && length=$picked
	pick "${FIO_LAYOUTS[@]}" && layout=$picked
	pick 0 1 1 1 && options=--direct=$picked
	[[ $pattern != *rw ]] || { pick --rwmixread=70 --rwmixwrite=10 '' && options+=" $picked"; }
	for ((tries = 0; tries < 3; tries++)); do
		pick "${FIO_FEATURES[@]}"
		[[ $picked != *experimental* || $options != *sync* ]] || continue
		[[ $picked != *thinktime* || $options != *thinktime* ]] || continue
		! fio_feature_fits "${picked%|*}" || options+=" ${picked#*|}"
	done
	echo "--name=job --ioengine=$engine --iodepth=$depth --rw=$pattern $length $options $layout"
}

# fio_combinations SEED COUNT: a line of options for each, and no two alike.
fio_combinations() {
	local seed=$1 picked i
	for ((i = 0; i < 2 * $2; i++)); do fio_combination; done | awk -v count="$2" '!seen[$0]++ && ++printed <= count'
}

# fio_in_three_formats NAME OPTION...: one run, in NAME.json, NAME.txt and NAME.terse. Jobs are threads,
# so that one that hangs ends with fio.
fio_in_three_formats() {
	timeout -s KILL 30 fio --thread --output-format=normal,terse,json+ --output="$1.all" "${@:2}" 2>"$1.err" || {
		echo "fio failed: $*: $(cat "$1.err" "$1.all" | grep -m 3 -E '^(fio|verify)')" >&2
		return 1
	}
	awk -v name="$1" '/^\{/ { json = 1 }
		{ print > (name (json ? ".json" : /^[345];fio-/ ? ".terse" : ".txt")) }
		/^\}/ { json = 0 }' "$1.all"
}
