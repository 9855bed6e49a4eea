# Completes commands, options and formats, which it takes from the program's own help.
_mirrorlake() {
  local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local commands choices help
  help=$("$program" --help)
  commands=$(sed -n 's/^  mirrorlake \([a-z]*\) mylake.*/\1/p' <<< "$help")
  if ((COMP_CWORD > 1)) && grep -qxFe "${COMP_WORDS[1]}" <<< "$commands"; then
    help=$("$program" "${COMP_WORDS[1]}" --help)
  fi
  if [[ $word == -* ]]; then
    choices=$(grep -E '^ *-' <<< "$help" | grep -oEe '--[a-z][a-z0-9-]*' | sort -u)
  elif ((COMP_CWORD == 1)); then
    choices=$commands
  else
    choices=$(grep -F -e " $before " <<< "$help" | grep -oE '[a-z]+(\|[a-z]+)+' | tr '|' ' ')
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -o plusdirs -F _mirrorlake mirrorlake
