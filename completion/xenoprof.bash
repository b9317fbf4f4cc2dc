# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Commands and options are read from --help.  Only their values are listed here.

_xenoprof_sessions() {
	local i dir=/var/lib/xenoprof file
	for ((i = 1; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" != --session-dir ] || dir=${COMP_WORDS[i + 1]}
		[ "$dir" != = ] || dir=${COMP_WORDS[i + 2]}
	done
	for file in "$dir"/*.xenoprof; do
		[ ! -e "$file" ] || basename "$file" .xenoprof
	done
}

# Prints the words that may follow an option, and fails if it takes a file or is no such option.
_xenoprof_values() {
	case $1/$2 in
	export/--format) printf '%s\n' html folded pprof perf ;;
	diff/--format) printf '%s\n' text json csv html ;;
	status/--format | top/--format) printf '%s\n' text json ;;
	*/--format) printf '%s\n' text json csv ;;
	*/--source) printf '%s\n' auto counters nmi-timer timer classic poll ;;
	*/--mode) printf '%s\n' xen kvm kernel user idle ;;
	diff/--by) printf '%s\n' domain serves service vcpu cpu mode container process pid thread address_space image symbol address line inlined ;;
	*/--by) printf '%s\n' time domain serves service vcpu cpu event mode container process pid thread address_space image symbol address line inlined ;;
	exits/--sort) printf '%s\n' count time mean ;;
	*/--syntax) printf '%s\n' att intel ;;
	*/--extension) printf '%s\n' svm vmx ;;
	/-e) return 1 ;; # To opreport and opannotate, it excludes symbols.
	*/--event | */-e) printf '%s\n' cpu-clock cycles instructions cache-{references,misses} branch{es,-misses} ;;
	*/--domain | */--active | */--inspect | */--passive) xl list 2>/dev/null | awk 'NR > 1 { print $1 }' ;;
	*/--session) _xenoprof_sessions ;;
	*) return 1 ;;
	esac
}

_xenoprof() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=() at=1
	local choices choice head
	# Bash splits --option=value at the sign.
	[ "$word" != = ] || word=
	[ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}
	# The session's options may come before the command.
	while [[ ${COMP_WORDS[at]} == --session* ]] && ((at < COMP_CWORD)); do
		[ "${COMP_WORDS[at + 1]}" != = ] || at=$((at + 1))
		at=$((at + 2))
	done
	[ "${1##*/}" != xenoprof ] || command=("${COMP_WORDS[at]}")

	if ((${#command[@]} && COMP_CWORD == at)); then
		choices=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
	elif [[ $word == -* ]]; then
		choices=$("$1" "${command[@]}" --help 2>/dev/null | sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p')
	elif ! choices=$(_xenoprof_values "${command[*]}" "$before"); then
		[[ ${command[*]} != diff || $before == -* ]] || choices=$(_xenoprof_sessions)
	fi

	# Not by compgen -W, which would expand whatever a domain is called.
	head=${word%"${word##*,}"}
	COMPREPLY=()
	while read -r choice; do
		[[ -z $choice || $head$choice != "$word"* ]] || COMPREPLY+=("$head$(printf %q "$choice")")
	done <<<"$choices"
}

complete -o default -F _xenoprof xenoprof opcontrol opreport opannotate ophelp oparchive
