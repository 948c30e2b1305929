#!/bin/sh
# Prints a tool's manual page, made from its own --help and --version, and those of its commands.
#
# usage: page.sh TOOL SUMMARY
set -eu
tool=$1
version=$("$tool" --version)
name=${version% *}
help=$("$tool" --help)

# The help is laid out already, so it is set as it is.
verbatim() {
    echo .nf
    sed 's/\\/\\e/g; s/-/\\-/g; s/^[.'\'']/\\\&&/'
    echo .fi
}

# usage_of HELP
usage_of() {
    printf '%s\n' "$1" | sed -n 's/^[Uu]sage: //p; s/^ \{7\}\(winnow\)/\1/p'
}

rest_of() {
    printf '%s\n' "$1" | sed '/^[Uu]sage: /d; /^ \{7\}winnow/d' | sed '/./,$!d'
}

printf '.TH %s 1 "" "Winnow %s" "Winnow Manual"\n' "$(echo "$name" | tr '[:lower:]' '[:upper:]')" \
    "${version##* }"
printf '.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n' "$name" "$2"
usage_of "$help" | verbatim
echo .SH DESCRIPTION
rest_of "$help" | verbatim

case $help in
"usage: $name COMMAND"*)
    echo .SH COMMANDS
    for command in $(printf '%s\n' "$help" | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'); do
        text=$("$tool" "$command" --help)
        echo ".SS $name $command"
        printf '%s\n' "$text" | verbatim
    done
    ;;
esac
printf '.SH SEE ALSO\n.BR winnow (7)\n'
