# For a made-up copy of /sys in ./node.

# put FOLDER NAME=VALUE...
put() {
	local pair
	mkdir -p "node/sys/$1"
	for pair in "${@:2}"; do echo "${pair#*=}" >"node/sys/$1/${pair%%=*}"; done
}
