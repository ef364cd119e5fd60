# Completion for barecube(1). The options and their values come from the program's own table.
# shellcheck shell=bash

# Adds the words of $1, separated by bars, that start with the word at the cursor.
_barecube_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "${1//|/ }" -- "$current")
}

_barecube_offer_files() {
	compopt -o filenames 2>/dev/null
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
}

_barecube_offer_values() {
	local values
	values=$(awk -F '\t' -v name="$1" '$1 == name { print $3 }' <<<"$table")
	case $values in
	FILE) _barecube_offer_files ;;
	-) ;;
	*) _barecube_offer "$values" ;;
	esac
	[[ $1 != model ]] || _barecube_offer 'cube|rgb-cube|triangle'
}

_barecube_ctl() {
	local -a words=("${COMP_WORDS[@]:2:COMP_CWORD-2}")
	while [[ ${words[0]-} == --control || ${words[0]-} == --timeout ]]; do
		words=("${words[@]:2}")
	done
	# In set NAME=VALUE..., a value follows an equals sign, and any other word is a name.
	if [[ ${words[0]-} == set && ($2 == = || " ${words[*]} " == *' = '*) ]]; then
		words=(set)
		[[ $2 != = && $3 != = ]] || words+=("$previous")
	fi
	case ${#words[@]}:${words[0]-} in
	0:) _barecube_offer 'set|status|reload|next|previous|pause|resume|screenshot|ask-password|screen|quit|--control|--timeout' ;;
	1:screen) _barecube_offer 'on|off' ;;
	1:screenshot) _barecube_offer_files ;;
	1:quit) _barecube_offer --keep --keep-until-login ;;
	1:set) _barecube_offer "$(awk -F '\t' '$4 == "live" { print $1 }' <<<"$table")" ;;
	*:set) _barecube_offer_values "${words[1]}" ;;
	esac
}

_barecube() {
	local current=$2 previous=$3 table
	table=$("$1" --describe 2>/dev/null | tail -n +2)
	COMPREPLY=()
	# Bash makes three words of --name=value.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $current != = ]] || current=
	if awk -F '\t' -v word="$previous" '"--" $1 == word && $2 != "-" { found = 1 } END { exit !found }' \
		<<<"$table"; then
		_barecube_offer_values "${previous#--}"
	elif [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} == ctl ]]; then
		_barecube_ctl "$@"
	elif [[ $current == -* ]]; then
		_barecube_offer "$(awk -F '\t' '{ print ($5 == "yes" ? "--no-" : "--") $1 }' <<<"$table")"
	else
		_barecube_offer_values model
		[[ $COMP_CWORD -gt 1 ]] || _barecube_offer ctl
	fi
}

complete -F _barecube barecube
