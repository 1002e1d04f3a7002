# What the tests of batch and campaign share.
# shellcheck shell=bash disable=SC2034

# matrix PATH: a 2 x 2 one.
matrix() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 2' '1 1 1' '2 2 2' >"$1"
}

# matrices NAME...: in ./m.
matrices() {
    local name
    for name in "$@"; do matrix "m/$name.mtx"; done
}

# program < BODY: ./app, whose $name is its matrix's stem, and which notes each start in ./starts.
program() {
    { echo '#!/bin/sh' && echo 'name=$(basename "$1" .mtx); echo "$name" >>starts' && cat; } >app
    chmod 755 app
}

started() {
    [[ -e starts && $(wc -l <starts) -ge $1 ]]
}

starts() {
    paste -sd' ' starts
}

sorted_starts() {
    sort starts | paste -sd' '
}

# outcomes JQ: of every try below ./r, in order, on one line.
outcomes() {
    find r -name run.json -exec cat {} + | jq -rs "sort_by(.order, .try)[] | $1" | paste -sd' '
}

records() {
    find r -path '*/try*/*.*/*.json'
}

# start_afresh [FILE...]: deletes ./r and these. A spare task that starts late would make ./r again.
start_afresh() {
    eventually queue_is_empty
    rm -rf r "$@"
}

# drive ARGUMENT...: smeter in the background, with its pid in $DRIVER and its messages in ./said.
drive() {
    # The tests themselves may run under nohup. HANGUP=ignore plays that.
    user env "--${HANGUP:-default}-signal=HUP" sh -c 'echo $$ >driver.pid; exec smeter "$@"' - "$@" \
        2>said 3>&- &
    WAITER=$!
    eventually test -s driver.pid
    DRIVER=$(cat driver.pid)
}

wait_for_driver() {
    status=0
    wait "$WAITER" || status=$?
    rm driver.pid
    errors=$(cat said)
    echo "$errors"
}

# Puts commands in front of Slurm's that note each call in ./calls, and then make it.
note_calls() {
    local name
    mkdir -m 755 spies
    for name in sbatch squeue sinfo scontrol; do
        printf '#!/bin/sh\necho %s "$*" >>%s/calls\nexec %s "$@"\n' \
            "$name" "$WORK" "$(command -v "$name")" >"spies/$name"
        chmod 755 "spies/$name"
    done
    touch calls && chmod 666 calls
    PATH=$WORK/spies:$PATH
}

submissions() {
    grep -c '^sbatch --parsable' calls
}

# A body for `program` that fails if more than N run at once.
at_most() {
    echo 'touch "busy.$name"; sleep 0.3; n=$(ls busy.* | wc -l); rm "busy.$name"; echo "$n" >>counts'
    echo "[ \"\$n\" -le $1 ]"
}

# Slurm holds a requeued job back for two minutes.
release_requeued() {
    local job
    [[ $(squeue -h -o '%t %r' | sort -u) == 'PD BeginTime' ]] || return 1
    sleep 1.1
    for job in $(squeue -h --array -o %i); do scontrol update jobid="$job" starttime=now || true; done
}

has_ended() {
    ! grep -qE '^State:\s+[^Z[:space:]]' "/proc/$1/status" 2>/dev/null
}
