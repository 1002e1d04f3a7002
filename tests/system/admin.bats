#!/usr/bin/env bats
load helpers

@test "a broken config fails no job and drains no node, optional or required" {
    configure 'min_interval: ['
    for mode in optional required; do
        plugstack "$mode"
        capture user srun echo ran
        [ "$output" = ran ]
        [ -z "$errors" ]
        batch --perf=cache --power --wrap 'srun echo ran'
        has "$(cat out)" ran
        has "$(cat out)" "nothing was measured: $CLUSTER/smeter.yaml:5: not valid YAML"
        has "$(scontrol show job "$JOB")" "ExitCode=0:0"
    done
    no_record
}

@test "a missing config, or a slip in the plugstack line, is named" {
    rm "$CLUSTER/smeter.yaml"
    has "$(user srun --perf true 2>&1)" "smeter.yaml': No such file"
    plugstack required confg=x
    has "$(user srun --perf true 2>&1)" "unknown argument 'confg=x'"
}

@test "an unknown key is named to those who measure, and the rest is used" {
    configure 'defaults: {perf: faults, dir: out-%j}' 'colour: blue'
    capture user srun --perf true
    has "$errors" "smeter.yaml:4: unknown key 'colour'"
    check '(.tasks[0].counters | keys) == ["faults"]' out-*/*/*.json
}

@test "each kind of measurement can be limited by user and group" {
    steady_meter 100
    configure "allow: {perf: {users: [$(user_name)]}, power: {groups: [54321]}}"
    capture user srun --perf=faults --power --meter-dir=a echo ran
    [ "$output" = ran ]
    has "$errors" "does not let you use --power"
    check 'count("faults") > 0 and .energy.total_j == null and .energy.domains == []' a/*/*.json
    [ -z "$(find a -name '*.csv')" ]
    configure "allow: {perf: none, power: {groups: [$(user id -gn)]}}"
    user srun --perf=faults --power --meter-dir=b true
    check '.tasks[0].counters == {} and .energy.total_j > 0' b/*/*.json
    run user srun --perf=faults --meter-strict touch ran
    [ ! -e ran ]
}

@test "every job's energy can be recorded, silently, out of the user's reach" {
    steady_meter 100
    configure "record_all: {dir: $ROOT/site}"
    capture user srun -N2 echo secret
    [ -z "$errors" ]
    no_record
    eventually no_monitor_runs
    [ "$(find "$ROOT/site" -type f | wc -l)" -eq 2 ]
    check ".energy.total_j > 0 and .job.user == \"$(user_name)\" and (.command | length) == 1" \
        "$ROOT"/site/*/*.json
    if is_root; then
        run user ls "$ROOT/site"
        [ "$status" -ne 0 ]
    fi
}

@test "the site's record and the user's each hold their own" {
    steady_meter 100
    configure "record_all: {dir: $ROOT/site}" 'allow: {power: none}'
    user srun --perf=faults true
    eventually no_monitor_runs
    check 'count("faults") > 0 and .energy.total_j == null'
    check '.tasks[0].counters == {} and .energy.total_j > 0' "$ROOT"/site/*/*.json
}

@test "a user can opt out of the site's record" {
    steady_meter 100
    configure "record_all: {dir: $ROOT/site}"
    batch --meter-opt-out --wrap 'srun true; srun --power true'
    [ ! -e "$ROOT/site" ]
    check '.energy.total_j > 0'
}

@test "a site directory that cannot be written is not the user's problem" {
    configure "record_all: {dir: /proc/none}"
    capture user srun --meter-strict true
    [ "$status" -eq 0 ]
    [ -z "$errors" ]
}

@test "the site's groups are found by name" {
    put groups/ours.yaml 'events: [minor-faults]'
    chmod 644 "$ROOT/groups/ours.yaml"
    configure "groups_dir: $ROOT/groups"
    user srun --perf=ours true
    check 'count("minor-faults") > 0'
}
