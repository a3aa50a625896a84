# shellcheck shell=bash
# Sourced by the tests that are shell scripts.

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# await SECONDS COMMAND...
await() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: ${*:2}"
        sleep 0.05
    done
}

# same_tables EXPECTED_DIRECTORY DIRECTORY
same_tables() {
    local table
    [[ -f $2/run.json ]] || fail "$2 has no results"
    for table in "$1"/*.tsv; do
        cmp "$table" "$2/${table##*/}" || fail "$2 differs from $1"
    done
    echo "ok: $2"
}
