#!/usr/bin/env bats
# After each test, teardown checks that no monitor is left and no node is drained.
load helpers

setup() {
    common_setup
    plugstack required
    steady_meter 100
}

# Starts a measured job that runs until the file `stop` appears.
start_job() {
    JOB=$(user sbatch --parsable -o out --perf=faults --power "$@" \
        --wrap 'echo $PPID >stepd; touch started; while [ ! -e stop ]; do sleep 0.05; done; echo result')
    eventually test -e started
}

has_record() {
    ! no_record
}

@test "a task that gets SIGTERM leaves its counts so far" {
    capture user srun -n2 -N1 --perf=faults --power sh -c '[ $SLURM_PROCID = 0 ] || kill -TERM $$'
    [ "$status" -eq 143 ]
    check '.state == "signalled" and [.tasks[] | [.exit_code, .signal]] == [[0, null], [null, 15]]'
    check '.tasks[1].counters.faults.value > 0 and .energy.total_j > 0'
}

@test "the monitor outlives a step that is cancelled with SIGKILL" {
    start_job
    scancel --full --signal=KILL "$JOB"
    eventually queue_is_empty
    check '.state == "signalled" and .energy.total_j > 0 and count("faults") > 0'
}

@test "a job cancelled during its baseline ends at once, with no figures" {
    JOB=$(user sbatch --parsable -o out --power-baseline=10m --wrap 'touch ran')
    eventually compgen -G 'smeter-*/*/*.csv'
    scancel "$JOB"
    eventually queue_is_empty
    [ ! -e ran ]
    check '.state == "signalled" and .energy.total_j == null and .energy.baseline == null'
}

@test "a killed monitor costs the rest of the measurement, not the job" {
    start_job
    eventually has_record
    kill -KILL "$(monitors)"
    touch stop
    eventually queue_is_empty
    has "$(cat out)" result
    has "$(cat out)" "the measurement is incomplete"
    has "$(scontrol show job "$JOB")" "ExitCode=0:0"
    check '.state == "incomplete" and noted("incomplete") and .energy.total_j > 50'
}

@test "a monitor that its user has stopped is woken, and finishes the record" {
    start_job
    kill -STOP "$(monitors)"
    touch stop
    eventually queue_is_empty
    check '.state == "completed"'
}

@test "a monitor that hangs delays the job by no more than its deadlines" {
    shim 'slow 600000 /status'
    capture user srun --perf=faults echo result
    [ "$status" -eq 0 ]
    [ "$output" = result ]
    has "$errors" "did not answer"
}

@test "a killed slurmstepd leaves an incomplete record, and no neighbour for later jobs" {
    start_job --exclusive -w n1
    kill -STOP "$(monitors)"
    kill_stepd
    eventually no_monitor_runs
    check '.state == "incomplete" and .energy.total_j > 0'
    touch stop
    scancel "$JOB"
    user srun --exclusive -w n1 --power --meter-dir=next true
    check 'noted("shared-node") | not' next/*/*.json
}

@test "a result directory that hangs does not hold the step up, and the summary is printed" {
    shim "slow 8000 $WORK/"
    capture user srun --power echo result
    [ "$status" -eq 0 ]
    has "$errors" "the file system does not answer"
    has "$errors" "J (cpu)"
}

@test "a program that does not exist fails as it does without smeter" {
    run user srun /absent
    expected=$status
    run user srun --perf=faults --power /absent
    [ "$status" -eq "$expected" ]
    check '.state == "failed" and count("faults") == null'
}

@test "a launch that Slurm gives up leaves no monitor" {
    user sbatch -o /absent/out --perf --power --wrap true
    eventually queue_is_empty
    eventually no_monitor_runs
}

@test "a missing monitor program costs only the measurement" {
    monitor=$CLUSTER/prefix/libexec/smeter/smeter-monitor
    mv "$monitor" "$monitor.away"
    capture user srun --perf echo result
    mv "$monitor.away" "$monitor"
    [ "$status" -eq 0 ]
    [ "$output" = result ]
    has "$errors" "nothing was measured: cannot start"
}

@test "a sensor that turns to rubbish leaves a figure that is marked" {
    rapl_zone 0 package-0 1000000
    user srun --power=rapl --power-interval=10ms sh -c \
        'echo 8000000 >"$0"; sleep 0.5; echo oops >"$0"; sleep 0.3' "$(rapl_file 0)"
    check '.energy.total_j == 7 and noted("incomplete")'
}
