#!/usr/bin/env bats
# The same, where each job has a /tmp and a /dev/shm of its own.
load ../system/helpers
load helpers

# use_job_containers [MORE_SLURMD_PARAMETERS]
use_job_containers() {
    mkdir -p /scratch
    printf '%s\n' AutoBasePath=true 'NodeName=n1 BasePath=/scratch/n1' \
        'NodeName=n2 BasePath=/scratch/n2' >"$CLUSTER/job_container.conf"
    "$SOURCE/tests/cluster" stop "$CLUSTER"
    CLUSTER_CONF=$(printf '%s\n' "$CLUSTER_CONF" JobContainerType=job_container/tmpfs \
        PrologFlags=Contain "SlurmdParameters=config_overrides${1:+,$1}") \
        "$SOURCE/tests/cluster" start "$CLUSTER"
    plugstack required
}

check_in_container() {
    touch /dev/shm/outside
    capture user srun --perf=faults --meter-dir=/tmp/own sh -c 'ls /dev/shm /tmp'
    rm /dev/shm/outside
    [ "$status" -eq 0 ]
    lacks "$output" outside
    has "$output" own
    [ ! -e /tmp/own ]
    check_a_region
    rm -r smeter-*
    check_a_killed_monitor
}

@test "with job_container/tmpfs, records and marks are in the job's own directories" {
    use_job_containers
    check_in_container
}

@test "with contain_spank as well, they still are" {
    use_job_containers contain_spank
    check_in_container
}
