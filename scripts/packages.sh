# Sourced by the other scripts. need_packages makes Debian packages available:
# installed if we are root, and otherwise unpacked into the user's cache.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/synch-tools
unpacked=$tools/debian

use_unpacked() {
	local dir
	for dir in {"$unpacked",}/usr/lib/postgresql/*/bin "$unpacked"/usr/{bin,sbin} /usr/sbin "$tools/bin"; do
		[[ -d $dir && :$PATH: != *":$dir:"* ]] && PATH=$dir:$PATH
	done
	for dir in "$unpacked"/usr/lib/*-linux-gnu* "$unpacked"/lib/*-linux-gnu*; do
		[[ -d $dir ]] && export LD_LIBRARY_PATH=$dir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
	done
	[[ -d $unpacked/usr/share/i18n ]] && export I18NPATH=$unpacked/usr/share/i18n
	return 0
}

# need_packages PROGRAM:PACKAGE…, with the absolute path of a file for a package that has no program
need_packages() {
	local pair missing=()
	use_unpacked
	for pair; do
		command -v "${pair%%:*}" >/dev/null || [[ $pair == /* && (-e ${pair%%:*} || -e $unpacked${pair%%:*}) ]] ||
			missing+=("${pair#*:}")
	done
	((${#missing[@]})) || return 0
	if ! command -v apt-get >/dev/null; then
		echo "Install these and run again: ${missing[*]}" >&2
		return 1
	fi
	echo "Installing ${missing[*]}" >&2
	# apt fails where it should wait for another script's apt.
	local lock
	mkdir -p "$tools"
	exec {lock}>"$tools/apt.lock"
	flock "$lock"
	if ((EUID == 0)); then
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
	else
		local deb apt=(apt-get -qq -y -o Debug::NoLocking=1 -o "Dir::State::Lists=$tools/lists" -o "Dir::Cache=$tools/apt")
		mkdir -p "$tools/lists/partial" "$tools/apt/archives/partial" "$unpacked"
		"${apt[@]}" update
		"${apt[@]}" install --download-only --reinstall --no-install-recommends "${missing[@]}"
		for deb in "$tools"/apt/archives/*.deb; do
			dpkg -x "$deb" "$unpacked"
		done
	fi
	flock -u "$lock"
	use_unpacked
}

# need_conda_program PROGRAM PACKAGE [NAME], for what Debian does not have.
# Only that program is put on the PATH, under NAME if that is given, and not those that come with it.
need_conda_program() {
	local name=${3:-$1} prefix=$tools/${2/=/-}
	use_unpacked
	command -v "$name" >/dev/null && return
	if ! command -v micromamba >/dev/null; then
		echo "Install $name, or micromamba to fetch it from conda-forge, and run again." >&2
		return 1
	fi
	# A server that refuses to run as root cannot read root's home directory.
	((EUID != 0)) || prefix=/var/cache/synch-tools/${2/=/-}
	echo "Installing $2" >&2
	micromamba create -q -y -p "$prefix" -c conda-forge "$2" >/dev/null
	mkdir -p "$tools/bin"
	ln -sf "$prefix/bin/$1" "$tools/bin/$name"
}

# need_go_tool PACKAGE@VERSION
need_go_tool() {
	local stamp=$tools/bin/.${1//\//_}
	if [[ ! -e $stamp ]]; then
		GOBIN=$tools/bin go install "$1" || return
		touch "$stamp"
	fi
	use_unpacked
}
