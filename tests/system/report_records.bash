# Made-up records and campaigns, for the tests of smeter report and compare.
# shellcheck shell=bash

# record DIR JOB SECONDS JOULES [MEMBERS]: one step on n1. MEMBERS come first, and so prevail.
record() {
    mkdir -p "$1/$2.0"
    echo "{${5:+$5,} \"schema\": \"smeter.result/1\", \"state\": \"completed\",
        \"job\": {\"id\": \"$2\", \"step\": \"0\", \"node\": \"n1\"}, \"started_unix_s\": ${2}000,
        \"elapsed_s\": $3, \"energy\": {\"total_j\": $4, \"scope\": \"cpu\"}}" >"$1/$2.0/n1.json"
}

# repeats DIR TAGS SECONDS...: a record at 100 W for each time.
repeats() {
    local seconds repeat=0
    for seconds in "${@:3}"; do
        record "$1" $((++LAST_JOB)) "$seconds" "${seconds}e2" \
            "\"tags\": {$2, \"repeat\": \"$((++repeat))\"}"
    done
}

# outcome TRY_DIR ORDER STATE [MEMBERS]
outcome() {
    mkdir -p "$1"
    echo "{${4:+$4,} \"schema\": \"smeter.run/1\", \"stage\": \"runs\", \"label\": \"run$2\",
        \"order\": $2, \"try\": ${1##*try}, \"state\": \"$3\", \"elapsed_s\": 99}" >"$1/run.json"
}

# holds JQ_CONDITION ARGUMENT...: true of what `smeter ARGUMENT... --format json` prints.
holds() {
    smeter "${@:2}" --format json >"$WORK.json"
    check "$1" "$WORK.json"
}
