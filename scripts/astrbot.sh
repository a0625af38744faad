# Sourced by `test`, after setup.sh. `set_up_astrbot` installs the AstrBot that the end-to-end tests start.
# shellcheck shell=bash

astrbot_pin="astrbot==4.29.3"
astrbot_venv="${root:?}/.venv-astrbot"

set_up_astrbot() {
    astrbot_is_current || (install_astrbot) </dev/null >&2
}

astrbot_is_current() {
    [[ -x $astrbot_venv/bin/python && -f $astrbot_venv/pin && $(<"$astrbot_venv/pin") == "$root $astrbot_pin" ]]
}

install_astrbot() {
    exec 9<"$root/scripts"
    if have flock; then flock 9; fi
    if astrbot_is_current; then return; fi
    rm -rf "$astrbot_venv"
    create_astrbot_venv ||
        die "AstrBot needs Python 3.12 or later. Run: python3 -m venv /tmp/uv && /tmp/uv/bin/pip install uv && /tmp/uv/bin/uv python install 3.12"
    say "installing $astrbot_pin into $astrbot_venv (about 600 MB)"
    { have uv && uv pip install --quiet --python "$astrbot_venv/bin/python" "$astrbot_pin"; } ||
        "$astrbot_venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-input "$astrbot_pin" ||
        die "could not install $astrbot_pin, for the reason above. Run this again to retry."
    printf '%s\n' "$root $astrbot_pin" >"$astrbot_venv/pin"
}

create_astrbot_venv() {
    local name pyenv="${PYENV_ROOT:-$HOME/.pyenv}/versions"
    for name in python3.12 "$pyenv"/3.12*/bin/python "$HOME/.local/bin/python3.12" \
        python3.{13,14} "$pyenv"/3.1[3-9]*/bin/python python3; do
        if "$name" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
            "$name" -I -m venv --clear "$astrbot_venv" && return
        fi
    done
    if have uv && rm -rf "$astrbot_venv" && uv venv --quiet --seed --python 3.12 "$astrbot_venv"; then return; fi
    have micromamba && rm -rf "$astrbot_venv" &&
        micromamba create --quiet --yes --prefix "$astrbot_venv" --override-channels --channel conda-forge python=3.12 pip
}

# AstrBot and Chromium call out when they start. Bubblewrap's new network has loopback and nothing else.
without_network() {
    have bwrap || die "the end-to-end tests need Linux and Bubblewrap. Run: apt-get install bubblewrap"
    bwrap --dev-bind / / --unshare-net --die-with-parent "$@"
}
