#!/usr/bin/env bats
# Fake GPUs under the device constraint.
load ../system/helpers
load ../system/gpu_helpers
load helpers

setup() {
    confined_setup
    four_cards
}

@test "under the device constraint, the job's own GPU is set, read and put back" {
    chmod 666 "$CLUSTER"/dev/nvidia*
    capture user srun -w n1 --gpus=1 --gpu-freq=1200 --gpu-power-cap=150 --power sh -c \
        'cat "$0/core_lock" "$0/limit_mw" "$1"/nvidia[01]; sleep 1' "$NVML/2" "$CLUSTER/dev"
    [ "$status" -eq 0 ]
    [ "$output" = $'1200\n150000' ]
    # No driver is behind them: the job's own device is reached, and the other is refused before.
    has "$errors" "nvidia0: No such device or address"
    has "$errors" "nvidia1: Operation not permitted"
    check '[.gpus[] | [.uuid, .core_clock.held]] == [["GPU-2222-card", true]] and .energy.gpu_j > 0'
    is_restored
}

@test "a GPU's settings come back after scancel with SIGKILL" {
    start_gpu_job
    scancel --full --signal=KILL "$JOB"
    job_ends_as CANCELLED
    is_restored
    check_measured signalled
}

@test "a GPU's settings come back when slurmstepd is killed" {
    start_gpu_job
    kill_stepd
    eventually is_restored
    eventually no_monitor_runs
    check_measured incomplete
    end_orphaned_job
}
