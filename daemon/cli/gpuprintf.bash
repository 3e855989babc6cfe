# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for gpuprintf(1). Subcommands and options come from its --help.
# It works without the package bash-completion, which containers often lack.
#
# The word at the cursor is $lead$cur, and the functions offer values for $cur.

_gpuprintf_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$cur")
}

_gpuprintf_files() {
	compopt -o filenames 2>/dev/null
	_gpuprintf_offer "$1"
}

# Offers the lines of stdin. They are other people's text, which compgen -W would expand.
_gpuprintf_texts() {
	local value

	while IFS= read -r value; do
		[[ $value != "$cur"* ]] || COMPREPLY+=("$(printf %q "$value")")
	done
}

# Some lines of the files that the command names, or else of the journal. The options go to log.
_gpuprintf_sample() {
	local i files=()

	for ((i = 2; i < ${#words[@]}; i++)); do
		[[ ! -f ${words[i]} || ${words[i - 1]} == @(--trace|--site|-s) ]] || files+=("${words[i]}")
	done
	if ((${#files[@]})); then
		head -qn $((50000 / ${#files[@]} + 1)) -- "${files[@]}" | "${words[0]}" log - "$@"
	else
		"${words[0]}" log --tail 50000 "$@"
	fi 2>/dev/null
}

# The values of a key of the JSON.
_gpuprintf_key() {
	_gpuprintf_texts < <(_gpuprintf_sample --json | grep -o "\"$1\":\"[^\"\\]*\"" | cut -d'"' -f4 | sort -u)
}

# The short names that text shows, which need no quoting.
_gpuprintf_kernels() {
	_gpuprintf_texts < <(_gpuprintf_sample | grep -oP '^[^]]*\]( rank \d+)?( gpu \d+)? kernel \K[\w:]+' | sort -u)
}

# Moves the start of $cur, up to the last match of the pattern, to $lead.
_gpuprintf_pass() {
	# shellcheck disable=SC2295 # it is a pattern
	local rest=${cur##*$1}

	lead+=${cur%"$rest"}
	cur=$rest
}

# Completes the last item of a list from the words. An item starts after a comma, a space or a "!".
_gpuprintf_list() {
	_gpuprintf_pass '[,! ]'
	_gpuprintf_offer -W "$1"
	[[ ${COMPREPLY[*]} != *[=:] ]] || compopt -o nospace 2>/dev/null
}

_gpuprintf_outputs() {
	_gpuprintf_pass ,
	if [[ $cur == file:* || $cur == json:* ]]; then
		lead+=${cur%%:*}:
		cur=${cur#*:}
		_gpuprintf_files -f
	else
		_gpuprintf_list "stdout stderr journal file: json:"
	fi
}

_gpuprintf_terms() {
	_gpuprintf_list "kernel= format= rank= level= file= block= thread= first= every="
}

_gpuprintf_options() {
	_gpuprintf_offer -W "$("${words[0]}" "${words[1]}" --help 2>/dev/null |
		grep -oE -- '--[a-z][a-z-]*' | awk '!seen[$0]++') --help"
}

_gpuprintf_pids() {
	_gpuprintf_offer -W "$("${words[0]}" status 2>/dev/null | awk 'NR > 1 { print $1 }')"
}

# Succeeds if the word is the value of the option before it.
_gpuprintf_value() {
	case ${words[1]}:$prev in
	run:--output | run:-o) _gpuprintf_outputs ;;
	run:--filter) _gpuprintf_terms ;;
	run:--full) _gpuprintf_offer -W "wait drop overwrite" ;;
	log:--level | log:-l) _gpuprintf_offer -W "debug info notice warn error crit alert emerg" ;;
	log:--sort) _gpuprintf_offer -W "time rank thread" ;;
	log:--api) _gpuprintf_offer -W "host cuda opencl hip amdgpu intel kernel openmp sycl level-zero vulkan" ;;
	log:--stage)
		_gpuprintf_offer -W "vertex tess-control tess-evaluation geometry fragment compute task mesh
			ray-generation intersection any-hit closest-hit miss callable"
		;;
	log:--user) _gpuprintf_offer -u ;;
	log:--command | log:-c) _gpuprintf_key command ;;
	log:--unit | log:-u) _gpuprintf_key unit ;;
	log:--job | log:-j) _gpuprintf_key job ;;
	log:--host) _gpuprintf_key host ;;
	log:--device) _gpuprintf_key device ;;
	log:--task) _gpuprintf_key task ;;
	log:--cpu) ;;
	log:--kernel | log:-k) _gpuprintf_kernels ;;
	log:--pid | log:-p | filter:--pid | filter:-p) _gpuprintf_pids ;;
	log:--directory | log:-D | env:--links) _gpuprintf_files -d ;;
	log:--trace | log:--site | log:-s | decode:--binary | decode:-b) _gpuprintf_files -f ;;
	log:--rank | log:--gpu | log:--block | log:--thread | log:--launch | log:-[rBT]) ;;
	log:--since | log:--until | log:--grep | log:--tail | log:-[SUgn]) ;;
	run:--ring-size | decode:--stride | decode:--strings-address) ;;
	*) return 1 ;;
	esac
	return 0
}

# Succeeds if the word belongs to the program that is to be run. Sets $program to its name's index.
_gpuprintf_program() {
	local i

	for ((i = 2; i <= cword; i++)); do
		case ${words[i]} in
		-o | --output | --filter | --full | --ring-size) ((++i)) ;;
		--) ((i == cword || ++i)) && break ;;
		-*) ;;
		*) break ;;
		esac
	done
	program=$i
	((i <= cword)) && [[ $i -lt $cword || ${words[cword]} != -* ]]
}

# Bash splits COMP_WORDS at "=" and ":" too. This joins them again into $words, and notes in $starts
# where each began. It sets $cword, and $cur to that word as far as the cursor.
_gpuprintf_words() {
	local i piece='' typed rest=$COMP_LINE

	for i in "${!COMP_WORDS[@]}"; do
		if [[ ! $piece || $rest == [[:space:]]* ]]; then
			words+=("")
			starts+=("$i")
		fi
		piece=${COMP_WORDS[i]}
		rest=${rest#"${rest%%[![:space:]]*}"}
		if ((i == COMP_CWORD)); then
			cword=$((${#words[@]} - 1))
			typed=$((COMP_POINT - ${#COMP_LINE} + ${#rest}))
			cur=${words[-1]}${piece:0:typed > 0 ? typed : 0}
		fi
		words[-1]+=$piece
		rest=${rest#"$piece"}
	done
}

# Bash replaces only $2, which is what follows an open quote, or else the last "=" or ":".
_gpuprintf() {
	local cur prev words=() starts=() cword lead='' kept program i

	COMPREPLY=()
	_gpuprintf_words
	prev=${words[cword - 1]}
	kept=${cur%"$2"}
	kept=${kept%[\'\"]}
	cur=$kept$2
	if [[ $cur == --*=* ]]; then
		prev=${cur%%=*}
		lead=$prev=
		cur=${cur#*=}
	fi
	if [[ $prev == *[\<\>] || $kept == *[\<\>] ]]; then
		_gpuprintf_pass '[<>]'
		_gpuprintf_files -f
	elif ((cword == 1)); then
		_gpuprintf_offer -W "$("$1" --help | awk '/^  [a-z]/ { print $1 }') --help --version --install-dir"
	elif [[ ${words[1]} == run ]] && _gpuprintf_program; then
		# With bash-completion, the program has a completion of its own.
		if declare -F _command_offset >/dev/null; then
			_command_offset "${starts[program]}"
			return
		elif ((program == cword)); then
			_gpuprintf_files -c
		else
			_gpuprintf_files -f
		fi
	elif _gpuprintf_value; then
		:
	elif [[ $cur == -* || ${words[1]} == @(status|doctor|enable|disable|env) ]]; then
		_gpuprintf_options
	elif [[ ${words[1]} == filter || ${words[1]} == dump ]] && ((cword == 2)); then
		_gpuprintf_pids
	elif [[ ${words[1]} == filter ]]; then
		_gpuprintf_terms
	else
		_gpuprintf_files -f
	fi
	for i in "${!COMPREPLY[@]}"; do
		COMPREPLY[i]=$lead${COMPREPLY[i]}
		COMPREPLY[i]=${COMPREPLY[i]#"$kept"}
	done
}

complete -F _gpuprintf gpuprintf
