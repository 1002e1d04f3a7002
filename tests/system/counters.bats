#!/usr/bin/env bats
load helpers

perf_stat() {
    perf stat -e "$1" true 2>&1 | grep -qE "[0-9] +$1" || skip "perf stat cannot count $1 here"
    EXPECTED=$(perf stat -x, -e "$1" "${@:2}" 2>&1 | awk -F, '{ sum += $1 } END { print sum }')
}

@test "perf_event counts of threads and children agree with perf stat within 1%" {
    perf_stat page-faults "$WORKLOAD" faults 20000
    user srun --perf=page-faults "$WORKLOAD" faults 20000
    check "count(\"page-faults\") | near($EXPECTED; $EXPECTED / 100)" smeter-*/*/*.json
    check '.tasks[0].counters["page-faults"].source == "perf_event"' smeter-*/*/*.json
}

@test "PAPI counts of threads and children agree with perf stat within 1%" {
    fake_pmu
    perf_stat page-faults "$WORKLOAD" faults 20000
    user srun -n2 -N1 --perf=PAPI_TOT_INS,INST_RETIRED:ANY_P "$WORKLOAD" faults 20000
    check "[.tasks[].counters[] | .source == \"papi\" and (.value | near($EXPECTED; $EXPECTED / 100))]
        == [true, true, true, true]"
    check '.versions.papi != null and (noted("multiplexed") or noted("fallback") | not)'
}

@test "real hardware counters agree with perf stat within 1%" {
    perf_stat instructions "$CLUSTER/fakes/heat" 100
    srun --perf=instructions,PAPI_TOT_INS "$CLUSTER/fakes/heat" 100
    check "[.tasks[0].counters[].value | near($EXPECTED; $EXPECTED / 100)] == [true, true]"
}

@test "each task has its own counts" {
    user srun -n2 -N1 --perf=faults sh -c 'exec "$0" faults $((1000 + SLURM_PROCID * 3000))' "$WORKLOAD"
    check '[.tasks[].counters.faults.value] | (.[0] | near(3000; 600)) and (.[1] | near(12000; 600))'
}

@test "a task is counted after the site's task prolog and its own, on the CPU that they ran on" {
    printf '#!/bin/sh\n' >"$ROOT/prolog"
    chmod 755 "$ROOT/prolog"
    private_cluster $'TaskPlugin=task/affinity\n'"TaskProlog=$ROOT/prolog"
    # Whether the kernel mixes up the counters of a task and its child is a matter of chance.
    user salloc -n1 sh -c 'for i in $(seq 16); do srun "$@"; done' - --cpu-bind=cores \
        --task-prolog="$ROOT/prolog" --perf=faults --meter-quiet "$WORKLOAD" faults 1000
    [ "$(find . -name '*.json' | wc -l)" -eq 16 ]
    check 'count("faults") | near(3400; 400)'
}

@test "CPU time includes threads, and the children of a shell" {
    user srun --perf=task-clock "$WORKLOAD" burn 4 0.25
    user srun --perf=task-clock sh -c 'for i in 1 2 3 4; do "$0" burn 1 0.25 & done; wait' "$WORKLOAD"
    # task-clock also runs while a virtual CPU is stolen, so only the floor is tight.
    check 'count("task-clock") | . > 0.97e9 and . < 1.9e9'
}

@test "the default group has its metrics, and context switches are not user space's 0" {
    fake_pmu
    needs_root "counting in kernel mode"
    user srun --perf sleep 0.05
    check '(.tasks[0].counters | keys) == ["context-switches", "cycles", "instructions",
        "page-faults", "task-clock"] and count("context-switches") > 0 and .tasks[0].metrics.ipc == 1'
}

@test "an event that does not exist is null with the reason, and so are metrics built on it" {
    fake_pmu
    capture user srun --perf='PAPI_TOT_INS,PAPI_FML_INS,NO_SUCH,x=(PAPI_FML_INS / PAPI_TOT_INS)' true
    check 'count("PAPI_TOT_INS") > 0 and count("PAPI_FML_INS") == null and .tasks[0].metrics.x == null'
    check 'note("unavailable") | contains("PAPI_FML_INS: not counted") and contains("NO_SUCH")'
    has "$errors" "PAPI_FML_INS: not counted"
}

@test "PAPI multiplexes events that do not fit; they are scaled and noted" {
    fake_pmu 2 'running 25'
    user srun --perf=PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_BR_INS "$WORKLOAD" faults 10000
    check '[.tasks[0].counters[] | .scaled and (.value | near(30000; 600))] == [true, true, true]'
    check 'noted("multiplexed")'
}

@test "perf_event counts are scaled by their running time" {
    fake_pmu 2 'running 25'
    user srun --perf=cycles,faults "$WORKLOAD" faults 10000
    check '.tasks[0].counters.cycles | .running_fraction | near(0.25; 0.001)'
    check '(count("cycles") / count("faults") | near(1; 0.01)) and (note("multiplexed") | startswith("cycles:"))'
}

@test "an event that may never have run is null, through both back ends" {
    fake_pmu 1 'running 0'
    user srun --perf=cycles,PAPI_TOT_INS,PAPI_BR_INS true
    check '[.tasks[0].counters[].value] == [null, null, null] and noted("unavailable")'
}

@test "with no PMU, PAPI cannot attach: nothing counts the monitor instead" {
    shim no-pmu
    user srun --perf=perf::PAGE-FAULTS,PAPI_TOT_INS "$WORKLOAD" faults 5000
    check '(count("perf::PAGE-FAULTS") | near(15000; 500)) and count("PAPI_TOT_INS") == null'
    check 'noted("fallback") and noted("unavailable")'
}

@test "at perf_event_paranoid 3 and 4 a user's job is counted, by the fallback where PAPI refuses" {
    needs_root "opening counters for another user"
    for level in 4 3; do
        fake_pmu 4 "paranoid $level"
        user srun --perf=PAPI_TOT_INS,faults --meter-dir=$level "$WORKLOAD" faults 5000
    done
    check '[.tasks[0].counters[].value | near(15000; 500)] == [true, true]'
    check '.tasks[0].counters.PAPI_TOT_INS.source == "perf_event" and (note("fallback") | contains("paranoid"))' 3/*/*.json
}

@test "each task has its own elapsed time, exit status and peak RSS" {
    run user srun -n2 -N1 --perf=faults sh -c \
        '"$0" hold $((120 - SLURM_PROCID * 80)) $((SLURM_PROCID * 2)); exit $SLURM_PROCID' "$WORKLOAD"
    check '[.tasks[].exit_code] == [0, 1] and .tasks[0].elapsed_s < .tasks[1].elapsed_s
        and .tasks[1].elapsed_s >= 2 and .elapsed_s == .tasks[1].elapsed_s'
    check '.tasks[0] | .peak_rss_exact and (.peak_rss_bytes / 1048576 | near(122; 4))'
    check '.tasks[1] | (.peak_rss_exact | not) and (.peak_rss_bytes / 1048576 | near(42; 4))'
    check 'noted("sampled")'
}

@test "counts that the kernel cut off at an unreadable or setuid program are noted" {
    needs_root "a program that its user cannot read"
    install -m 711 "$WORKLOAD" closed
    user srun --perf=faults --meter-dir=a sh -c './closed burn 1 0.5; true'
    user srun --perf=faults --meter-dir=b sh -c '"$0" burn 1 0.5; true' "$WORKLOAD"
    check 'note("incomplete") | contains("setuid")' a/*/*.json
    check 'noted("incomplete") | not' b/*/*.json
}
