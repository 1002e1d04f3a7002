#!/usr/bin/env bats
# What a job sees of smeter: nothing.
load helpers

@test "an ordinary user measures four tasks on two nodes, and the records exist when srun returns" {
    steady_meter 100
    capture user srun -N2 -n4 --exclusive --perf --power sh -c 'sleep 0.3; echo out'
    [ "$status" -eq 0 ]
    [ "$output" = $'out\nout\nout\nout' ]
    [ "$(find . -name 'n[12].json' -user "$(user_name)" | wc -l)" -eq 2 ]
    check '.state == "completed" and (.tasks | length) == 2 and count("page-faults") > 0'
    check '(.energy.total_j / .elapsed_s) | near(100; 0.1)'
    [ "$(jq -sc '[.[].tasks[].rank] | sort' smeter-*/*/*.json)" = '[0,1,2,3]' ]
    has "$errors" "4 tasks on 2 nodes"
    has "$errors" "mean 200 W"
    [ "$(grep -c 'smeter:' <<<"$errors")" -eq 1 ]
}

@test "without options the plugin prints nothing and starts nothing" {
    capture user srun --version
    [ -z "$errors" ]
    capture user srun sh -c 'ps -eo args= | grep -F "$0/" | grep -v grep; true' "$CLUSTER"
    [ "$status" -eq 0 ]
    [ -z "$errors" ]
    [ "$(grep -c "^$CLUSTER/.*smeter-monitor" <<<"$output")" -eq 0 ]
    no_record
}

@test "the plugin links only libc and libyaml, and exports only what Slurm needs" {
    plugin=$CLUSTER/prefix/lib/slurm/smeter.so
    [ "$(readelf -d "$plugin" | grep NEEDED | grep -cvE 'lib(c|dl|pthread|yaml-0|ubsan)\.so|ld-linux')" -eq 0 ]
    [ "$(nm -D --defined-only "$plugin" | grep -cvE 'slurm_spank_|plugin_(name|type|version)')" -eq 0 ]
}

@test "a measured task has the same parent, descriptors, signal state and stdin" {
    script='cat; cat /proc/$PPID/comm; ls /proc/$$/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status
        env | grep -c SLURM_SMETER; true'
    plain=$(echo in | user srun sh -c "$script")
    measured=$(echo in | user srun --perf --power --meter-quiet sh -c "$script")
    has "$plain" "in slurmstepd"
    [ "$plain" = "$measured" ]
}

@test "one monitor serves a node's tasks, as the user, with no capability and not traceable" {
    needs_root "a monitor that changes its user"
    user srun -n8 -N1 --perf --power sh -c 'touch started; while [ ! -e stop ]; do sleep 0.1; done' 3>&- &
    eventually test -e started
    monitor=$(monitors)
    [ "$(wc -w <<<"$monitor")" -eq 1 ]
    state=$(cat "/proc/$monitor/status")
    uid=$(id -u nobody)
    has "$state" "Uid: $uid $uid $uid $uid"
    has "$state" "CapPrm: 0000000000000000 CapEff: 0000000000000000"
    has "$state" "NoNewPrivs: 1"
    lacks "$(ps -o comm= -p "$(ps -o ppid= -p "$monitor" | xargs)")" slurmstepd
    run user ls "/proc/$monitor/fd"
    [ "$status" -ne 0 ]
    touch stop
    wait $!
}

@test "a bound task keeps its binding, and its exit status 43 is returned" {
    (($(nproc) > 1)) || skip "needs two CPUs"
    private_cluster $'TaskPlugin=task/affinity'
    capture user srun --cpu-bind=map_cpu:1 -c2 --perf sh -c 'grep Cpus_allowed_list /proc/self/status; exit 43'
    [ "$status" -eq 43 ]
    has "$output" "Cpus_allowed_list: 1"
    check '.state == "failed" and .tasks[0].exit_code == 43 and .tasks[0].cpus == "1"'
}

@test "with contain_spank, a step is measured all the same" {
    slurm_is_at_least 24.11 || skip "contain_spank needs Slurm 24.11"
    private_cluster 'SlurmdParameters=config_overrides,contain_spank'
    capture user srun -n2 -N1 --perf sleep 0.1
    has "$errors" "completed in"
    check '(.tasks | length) == 2 and count("page-faults") > 0'
}

@test "256 tasks on a node are all counted" {
    user srun -N1 -n256 --overcommit --perf=page-faults,cs,task-clock --meter-quiet true
    check '[.tasks[] | select(.counters["page-faults"].value > 0)] | length == 256'
}

@test "the job's environment does not reach the monitor" {
    put sys/class/hwmon/hwmon0/name none
    printf 'PRESET,nonsense' >events.csv
    shim 'pmu 4' 'setenv LIBPFM_FORCE_PMU skl'
    user env PAPI_CSV_EVENT_FILE="$PWD/events.csv" LIBPFM_FORCE_PMU=none SLURMD_NODENAME=../x \
        srun -w n1 --perf=PAPI_TOT_INS true
    check '.job.node == "n1" and count("PAPI_TOT_INS") > 0'
}

@test "records are written as the user: a link to root's directory leads nowhere" {
    needs_root "a directory that the user cannot write"
    mkdir -m 755 "$ROOT/roots"
    user ln -s "$ROOT/roots" link
    capture user srun --perf=faults --meter-dir=link echo ran
    [ "$status" -eq 0 ]
    [ "$output" = ran ]
    has "$errors" "no record: cannot write to"
    has "$errors" "counters faults"
    [ -z "$(ls "$ROOT/roots")" ]
}
