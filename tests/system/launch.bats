#!/usr/bin/env bats
load helpers

@test "an ordinary user measures four tasks on two nodes" {
    steady_meter 100
    capture user srun -N2 -n4 --exclusive --perf --power sh -c 'sleep 0.3; echo out'
    [ "$status" -eq 0 ]
    has "$errors" "4 tasks on 2 nodes"
}
