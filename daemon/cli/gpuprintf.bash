# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for gpuprintf(1). Subcommands and options come from its --help.

_gpuprintf_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$cur")
}

_gpuprintf_files() {
	compopt -o filenames 2>/dev/null
	_gpuprintf_offer "$1"
}

# The journal's values of a field. They are other users' text, which compgen -W would expand.
_gpuprintf_field() {
	local value

	while IFS= read -r value; do
		[[ $value != "$cur"* ]] || COMPREPLY+=("$(printf %q "$value")")
	done < <(journalctl -q -F "$1" 2>/dev/null)
}

_gpuprintf_pids() {
	_gpuprintf_offer -W "$("${words[0]}" status 2>/dev/null | awk 'NR > 1 { print $1 }')"
}

# Succeeds if the word is the value of the option before it.
_gpuprintf_value() {
	case ${words[1]}:$prev in
	run:--output | run:-o)
		mapfile -t COMPREPLY < <(compgen -P "${cur%"${cur##*,}"}" \
			-W "stdout stderr journal file: json:" -- "${cur##*,}")
		[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null
		;;
	run:--full) _gpuprintf_offer -W "wait drop" ;;
	log:--level | log:-l) _gpuprintf_offer -W "debug info warn error" ;;
	log:--sort) _gpuprintf_offer -W "time rank thread" ;;
	log:--api) _gpuprintf_offer -W "host cuda opencl hip amdgpu intel kernel openmp sycl level-zero" ;;
	log:--user) _gpuprintf_offer -u ;;
	log:--command | log:-c) _gpuprintf_field GPUPRINTF_COMM ;;
	log:--unit | log:-u) _gpuprintf_field GPUPRINTF_UNIT ;;
	log:--job | log:-j) _gpuprintf_field GPUPRINTF_JOB ;;
	log:--host) _gpuprintf_field _HOSTNAME ;;
	log:--pid | log:-p | filter:--pid | filter:-p) _gpuprintf_pids ;;
	log:--directory | log:-D | env:--links) _gpuprintf_files -d ;;
	log:--trace | log:--site | log:-s | decode:--binary | decode:-b) _gpuprintf_files -f ;;
	run:--filter | run:--ring-size) ;;
	*) return 1 ;;
	esac
	return 0
}

# Succeeds if the word belongs to the program that is to be run, which has its own completion.
_gpuprintf_program() {
	local i piece before offset=0

	for ((i = 2; i <= cword; i++)); do
		case ${words[i]} in
		-o | --output | --filter | --full | --ring-size) ((++i)) ;;
		--) ((i == cword || ++i)) && break ;;
		-*) ;;
		*) break ;;
		esac
	done
	((i <= cword)) && [[ $i -lt $cword || $cur != -* ]] || return 1
	# The same word among COMP_WORDS, which are also split at "=" and ":".
	before=$(printf %s "${words[@]:0:i}")
	for piece in "${COMP_WORDS[@]}"; do
		[[ $before ]] || break
		before=${before#"$piece"}
		((++offset))
	done
	_command_offset "$offset"
	return 0
}

_gpuprintf() {
	local cur prev words cword

	_init_completion -n =: || return
	if ((cword == 1)); then
		_gpuprintf_offer -W "$("$1" --help | awk '/^  [a-z]/ { print $1 }') --help --version"
	elif [[ ${words[1]} == run ]] && _gpuprintf_program || _gpuprintf_value; then
		return
	elif [[ $cur == -* || ${words[1]} == @(log|status|doctor|enable|disable|env) ]]; then
		_gpuprintf_offer -W "$("$1" "${words[1]}" --help 2>/dev/null |
			grep -oE -- ' --[a-z][a-z-]*') --help"
	elif [[ ${words[1]} == filter ]] && ((cword == 2)); then
		_gpuprintf_pids
	elif [[ ${words[1]} == filter ]]; then
		compopt -o nospace 2>/dev/null
		_gpuprintf_offer -W "level= file= block= thread= first= every="
	else
		_gpuprintf_files -f
	fi
}

complete -F _gpuprintf gpuprintf
