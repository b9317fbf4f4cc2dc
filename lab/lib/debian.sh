# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's packages, unpacked into the cache.  apt runs with directories of its
# own, so this needs no root and installs nothing.

# The functions below use $suite, which a caller may set to another release.
suite=$DEBIAN_SUITE

# A caller may set this to a word of its own, to get lists and sources that are new to that word.
edition=

apt_sources() {
	local uri release options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' | sort -u |
		while read -r uri release; do
			if [ "$suite" != "$DEBIAN_SUITE" ]; then
				[ "$release" != "$DEBIAN_SUITE" ] || echo "deb $options $uri $suite main"
			elif [[ $release =~ ^$suite(-updates|-security)?$ ]]; then
				echo "deb $options $uri $release main"
				echo "deb-src $options $uri $release main"
			fi
		done
}

apt_in() {
	local dir=$1 tool=$2

	shift 2
	"$tool" -o Dir::Etc::SourceList="$dir/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::State::Lists="$dir/lists" -o Dir::State::Status=/dev/null \
		-o Dir::Cache="$dir/cache" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none "$@"
}

fetch_lists() {
	mkdir -p lists/partial cache
	apt_sources >sources.list
	[ -s sources.list ] || broken "apt has no source for Debian $DEBIAN_SUITE; the lab needs one"
	# A third-party source for the same suite fails here, and does not matter.
	apt_in "$PWD" apt-get update || true
	apt_in "$PWD" apt-cache show dpkg >/dev/null
}

# private_apt apt-get|apt-cache ARGUMENT...  The lists are renewed each month.
private_apt() {
	local dir

	dir=$(cached "apt/$suite-$(date +%Y-%m)$edition" "fetching the package lists of $suite" fetch_lists)
	apt_in "$dir" "$@"
}

# versions show|showsrc PACKAGE: newest first.  A listed one may be gone.
versions() {
	private_apt apt-cache "$1" "$2" | sed -n 's/^Version: //p' | sort -urV
}

# unpack PACKAGE[=VERSION] DIRECTORY [PATTERN...]
unpack() {
	local package=$1 dir=$2 wanted=("$1") download version

	shift 2
	if [[ $package != *=* ]]; then
		wanted=()
		for version in $(versions show "$package"); do
			wanted+=("$package=$version")
		done
	fi

	mkdir -p "$dir"
	download=$(mktemp -d "$PWD/download.XXXXXX")
	for version in "${wanted[@]}"; do
		if (cd "$download" && private_apt apt-get download "$version"); then
			dpkg-deb --fsys-tarfile "$download"/*.deb | tar -x -C "$dir" --wildcards "$@" || return
			rm -r "$download"
			return
		fi
	done
	rm -r "$download"
	echo "cannot download $package; delete $cache/apt to renew the package lists" >&2
	return 1
}

unpack_all() {
	local package

	for package; do
		unpack "$package" .
	done
}

# packages NAME PACKAGE...: print a directory that has them all.
packages() {
	local name=$1

	shift
	cached "packages/$name-$(echo "$@" | digest)" "fetching $*" unpack_all "$@"
}

fetch_source() {
	local version

	for version in $(versions showsrc "$1" | grep -F "$2"); do
		if private_apt apt-get source --download-only "$1=$version"; then
			return
		fi
		rm -f ./*
	done
	echo "cannot download the source of $1 $2" >&2
	return 1
}

# source_package NAME SERIES: print the path of its .dsc file.
source_package() {
	local dir

	dir=$(cached "sources/$1-$2$edition" "fetching the source of $1 $2" fetch_source "$1" "$2")
	echo "$dir"/*.dsc
}
