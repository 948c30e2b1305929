# shellcheck shell=bash
# Gets the machine ready: Debian packages, and the Python tools in a virtual environment.

VENV=build/venv

say() {
    printf '== %s\n' "$*"
}

die() {
    printf 'dev: %s\n' "$*" >&2
    exit 1
}

# quietly LOG COMMAND...: runs the command into the log, and shows the log's end if it fails.
quietly() {
    local log=$1
    shift
    mkdir -p "$(dirname "$log")"
    "$@" >"$log" 2>&1 && return
    tail -n 60 "$log" >&2
    echo "dev: '$*' failed; all its output is in $log" >&2
    return 1
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | sort -u) == installed ]]
}

# need_packages PACKAGE...: installs those that are missing. Only this ever needs root.
need_packages() {
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)

    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian; assuming that the like of these are installed: $*"
        return
    fi
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing ${missing[*]}"
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null || ! sudo true; then
            die "packages are missing, and installing them takes root or sudo." \
                "Have this run, then try again: apt-get install ${missing[*]}"
        fi
        apt=(sudo "${apt[@]}")
    fi
    # One unreachable source fails the update, yet the others may have all that is needed.
    quietly build/apt-update.log "${apt[@]}" update || true
    quietly build/apt-install.log "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

need_python_tools() {
    cmp -s scripts/requirements.txt "$VENV/requirements.txt" && return
    need_packages python3 python3-venv || return
    say "Installing the Python tools in $VENV"
    quietly build/venv.log python3 -m venv --clear "$VENV" &&
        quietly build/pip.log "$VENV/bin/pip" install -r scripts/requirements.txt &&
        cp scripts/requirements.txt "$VENV/requirements.txt"
}
