# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's packages, unpacked into the cache.  apt runs with directories of its
# own, so this needs no root and installs nothing.

# The functions below use $suite, which a caller may set to another release.
suite=$LAB_SUITE

architecture=amd64

foreign_suffix() {
	[ "$architecture" = amd64 ] || echo "-$architecture"
}

# A caller may set this to a word of its own, to get lists and sources that are new to that word.
edition=

# The mirrors are those that this system has for its own release.
apt_sources() {
	local uri release type options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' | sort -u |
		while read -r uri release; do
			[[ $release =~ ^$SYSTEM_SUITE(-updates|-security)?$ ]] || continue
			[[ $suite != sid || -z ${BASH_REMATCH[1]} ]] || continue
			for type in deb deb-src; do
				echo "$type $options $uri $suite${BASH_REMATCH[1]} main"
			done
		done
}

apt_in() {
	local dir=$1 tool=$2

	shift 2
	"$tool" -o Dir::Etc::SourceList="$dir/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::State::Lists="$dir/lists" -o Dir::State::Status=/dev/null \
		-o Dir::Cache="$dir/cache" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none "$@"
}

fetch_lists() {
	mkdir -p lists/partial cache
	apt_sources >sources.list
	[ -s sources.list ] || broken "apt has no source for Debian $SYSTEM_SUITE, so its mirror is not known"
	# A third-party source for the same suite fails here, and does not matter.
	apt_in "$PWD" apt-get update || true
	apt_in "$PWD" apt-cache show dpkg >/dev/null
}

# private_apt apt-get|apt-cache ARGUMENT...  The lists are renewed each month.
private_apt() {
	local dir

	dir=$(cached "apt/$suite-$(date +%Y-%m)$edition$(foreign_suffix)" "fetching the package lists of $suite" fetch_lists)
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

# Into the current directory.  Each call of apt takes a second, so one call tries to get them all.
unpack_all() {
	local package

	mkdir downloads
	(cd downloads && private_apt apt-get download "$@") || true
	for package; do
		if compgen -G "downloads/${package}_*.deb" >/dev/null; then
			dpkg-deb --fsys-tarfile downloads/"$package"_*.deb | tar -x
		else
			unpack "$package" .
		fi
	done
	rm -r downloads
}

# packages NAME PACKAGE...: print a directory that has them all.
packages() {
	local name=$1

	shift
	cached "packages/$name-$(echo "$suite" "$@" | digest)$(foreign_suffix)" "fetching $*" unpack_all "$@"
}

unpack_with_libraries() {
	local libraries

	libraries=$(private_apt apt-cache depends --important "$@" | awk '$2 ~ /^z?lib/ { print $2 }')
	# shellcheck disable=SC2046,SC2086 # A word for each package.
	unpack_all "$@" $(private_apt apt-get --simulate --no-install-recommends install $libraries libgcc-s1 |
		awk '$1 == "Inst" && $2 ~ /^z?lib/ { print $2 }')
}

# programs NAME PACKAGE...: likewise, with all the libraries that they need, for copy_foreign_program.
programs() {
	local name=$1

	shift
	cached "programs/$name-$(echo "$suite" "$@" | digest)$(foreign_suffix)" "fetching $*" unpack_with_libraries "$@"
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
