# Sourced by `run` and `test`, which set $root. `set_up run` or `set_up test` installs whatever is missing.
# shellcheck shell=bash

venv="${root:?}/.venv"
python="$venv/bin/python"

say() { printf 'chaos: %s\n' "$*" >&2; }
die() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }

set_up() {
    # The caller's input and output belong to the program that it is about to start.
    if ! is_current "$1" || [[ -n $(missing_programs) ]]; then (install_missing "$1") </dev/null >&2; fi
    fetch_model "$1" </dev/null >&2
}

# The tests need the embedding model. Chaos runs without it, so `run` tries once for each revision; `init` tries again.
fetch_model() {
    local pin fetch=(env "PYTHONPATH=$root" "$python" -P -m chaos.cli.embedding)
    if [[ $1 == test ]]; then
        "${fetch[@]}" --always || die "the tests need the embedding model."
        return
    fi
    pin=$(grep '^REVISION' "$root/chaos/services/embedding/embedder.py")
    if [[ ! -w $venv || ( -f $venv/model-tried && $(<"$venv/model-tried") == "$pin" ) ]]; then return; fi
    "${fetch[@]}" || true
    printf '%s\n' "$pin" >"$venv/model-tried"
}

# What an installation depends on. A virtual environment holds absolute paths, so the checkout's is included.
pins() {
    printf '%s\n' "$root" "$(<"$root/requirements.txt")" "$(<"$root/requirements-ocr.txt")"
    if [[ $1 == test ]]; then printf '%s\n' "$(<"$root/requirements-dev.txt")"; fi
}

is_current() { [[ -x $python && -e $venv/ocr-tried && -f $venv/pins-$1 && $(<"$venv/pins-$1") == "$(pins "$1")" ]]; }

missing_programs() {
    have git || printf ' git'
    if [[ $OSTYPE == linux* ]] && ! have bwrap && ! sandbox_is_configured; then printf ' bubblewrap'; fi
}

sandbox_is_configured() {
    { env; cat "${CHAOS_HOME:-$root}/.env" 2>/dev/null; } |
        grep -iE "^(export )?(RCM_SANDBOX_BIN *= *[\"']?/|ALLOW_UNSANDBOXED_RCM *= *[\"']?(1|true|yes|on))" >/dev/null
}

install_missing() {
    trap 'exit 130' INT
    exec 9<"$root/scripts"
    if have flock && ! flock -n 9; then
        say "waiting for another set-up to finish"
        flock 9
    fi
    local packages
    packages=$(missing_programs)
    if ! venv_is_sound && ! find_python >/dev/null; then packages+=" $(python_packages)"; fi
    # Without git or Bubblewrap Chaos still starts, and `doctor` explains what does not work.
    if [[ -n $packages ]]; then apt_install "${packages# }" 9<&- || true; fi
    if is_current "$1"; then return; fi
    [[ -w $venv || ( ! -e $venv && -w $root ) ]] || die "cannot write $venv. Run this as the checkout's owner."
    venv_is_sound || create_venv
    install_pins "$1"
}

find_python() {
    local name
    for name in python3 /usr/bin/python3 python3.{14,13,12,11}; do
        # Debian ships ensurepip apart from Python, in python3-venv.
        if "$name" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    return 1
}

python_packages() {
    # Ubuntu 22.04's own python3 is 3.10.
    if grep -qs 'CODENAME=jammy' /etc/os-release; then echo python3.11 python3.11-venv; else echo python3 python3-venv; fi
}

# shellcheck disable=SC2086  # The package names and $sudo are meant to be split.
apt_install() {
    local sudo=""
    if ! have apt-get; then
        say "install these with your system's package manager: $1"
        return 1
    fi
    if ((EUID != 0)); then
        # sudo can ask for a password only where there is a terminal.
        if [[ -t 2 ]]; then sudo="sudo"; else sudo="sudo -n"; fi
    fi
    if ((EUID == 0)) || have sudo; then
        say "installing with apt: $1"
        if $sudo true; then
            $sudo apt-get -qq update || true # One broken source need not stop the others.
            $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 \
                install -y --no-install-recommends $1 >/dev/null && return
        fi
    fi
    say "could not install $1. Run: ${sudo:+sudo }apt-get update && ${sudo:+sudo }apt-get install -y $1"
    return 1
}

# Playwright, which is among the pinned packages, drives the browser without ChromeDriver.
set_up_chromium() {
    have chromium || apt_install chromium </dev/null >&2 || die "the console's end-to-end tests need chromium on PATH."
}

venv_is_sound() {
    [[ ! -e $venv/creating ]] || return 1
    [[ ! -f $venv/checkout || $(<"$venv/checkout") == "$root" ]] || return 1
    "$python" -I -c 'import pip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

create_venv() {
    local base
    base=$(find_python) || die "Python 3.11 or later is needed, with its venv module."
    say "creating $venv with $("$base" -V)"
    mkdir -p "$venv"
    touch "$venv/creating"
    find "$venv/" -mindepth 1 -maxdepth 1 ! -name creating -exec rm -rf {} +
    "$base" -I -m venv "$venv" || die "could not create $venv."
    rm "$venv/creating"
}

install_pins() {
    local kind arguments=(-r "$root/requirements.txt") ocr=(-r "$root/requirements-ocr.txt")
    if [[ $1 == test ]]; then arguments+=(-r "$root/requirements-dev.txt"); fi
    for kind in run test; do is_current $kind || rm -f "$venv/pins-$kind"; done
    printf '%s\n' "$root" >"$venv/checkout"
    # An interrupted installation can leave a package that looks installed and is not.
    if [[ -e $venv/installing ]]; then arguments+=(--reinstall) ocr+=(--reinstall); fi
    touch "$venv/installing"
    say "installing the pinned Python packages into $venv"
    install_packages "${arguments[@]}" || die "pip failed, for the reason above. Run this again to retry."
    # Not every platform has these packages, and Chaos runs without them.
    install_packages "${ocr[@]}" ||
        say "could not install text recognition, so screenshots are not read. To try again: scripts/run --with-ocr doctor"
    touch "$venv/ocr-tried"
    say "compiling them"
    # Nothing goes through these pipes. They run the three at once and, unlike with `&`, Ctrl-C stops all three.
    install_command | compile_bytecode | fetch_model run
    rm "$venv/installing"
    for kind in run "$1"; do pins "$kind" >"$venv/pins-$kind"; done
}

install_packages() { "$python" -I "$root/scripts/install_packages.py" "$@"; }

install_command() {
    [[ -f $venv/pins-run ]] || install_packages --editable "$root" ||
        say "there is no .venv/bin/chaos; scripts/run works without it"
}

# A read-only service and the sandbox cannot save bytecode, and would compile at every start. Left out is what Chaos
# never imports: packages' own tests, and the 10,000 modules of the Feishu SDK's REST API.
compile_bytecode() {
    "$python" -I -m compileall -qq -j 0 -x '/site-packages/(lark_oapi/api|.*/tests)/' "$venv/lib" "$root/chaos" || true
}
