# shellcheck shell=bash
# Reads a Debian suite other than the machine's own, without root and without changing the machine's
# apt. Source it after env.sh.

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# own_mirror LABEL: where the machine's apt fetches that archive from, if it does.
own_mirror() {
	command -v apt-get >/dev/null || return 0
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sed -n 1p
}

debian_mirror() {
	local mirror=${DEBIAN_MIRROR:-$(own_mirror Debian)}
	if [[ -z $mirror ]] && grep -qsx ID=debian /etc/os-release; then
		apt_update_once >&2
		mirror=$(own_mirror Debian)
	fi
	[[ -n $mirror ]] || die "this machine's apt has no Debian mirror: set DEBIAN_MIRROR to the address of one"
	echo "$mirror"
}

# debian_sources SUITE [OPTION]: its lines for sources.list, with security updates if this machine has those.
debian_sources() {
	local mirror security options="[${2:+$2 }signed-by=$DEBIAN_KEYRING]"
	mirror=$(debian_mirror) || exit
	security=$(own_mirror Debian-Security)
	echo "deb $options $mirror $1 main"
	[[ -z $security || $1 == *-backports || $1 == unstable ]] || echo "deb $options $security $1-security main"
}

# use_debian_suite SUITE DIRECTORY: from here on, apt-get and apt-cache in this shell see only that
# suite's amd64 packages. The machine's proxy settings still apply; its pins and hooks do not.
use_debian_suite() {
	local suite=$1 state=$2
	command -v apt-get >/dev/null || die "fetching from Debian's $suite needs apt-get"
	[[ -e $DEBIAN_KEYRING ]] || die "$DEBIAN_KEYRING is missing: install debian-archive-keyring"
	mkdir -p "$state"/{lists/partial,empty}
	touch "$state/status"
	debian_sources "$suite" arch=amd64 >"$state/sources.list"
	{
		apt-config dump Acquire
		printf '%s "%s";\n' Dir::Etc::SourceList "$state/sources.list" Dir::Etc::Main "$state/status" \
			Dir::Etc::SourceParts "$state/empty" Dir::Etc::Parts "$state/empty" \
			Dir::Etc::Preferences "$state/status" Dir::Etc::PreferencesParts "$state/empty" \
			Dir::State::Lists "$state/lists" Dir::State::Status "$state/status" Dir::Cache "$state" \
			APT::Architecture amd64 APT::Sandbox::User "$(id -un)" Acquire::Languages none
	} >"$state/apt.conf"
	export APT_CONFIG=$state/apt.conf
	apt-get update -qq --error-on=any >&2 || die "cannot read Debian's $suite from $(debian_mirror)"
}
