# Made-up calibrations, for the tests and the benchmark.
# shellcheck shell=bash

# dgemm_topology SOCKETS CORES: hwloc's XML for at most 32 cores in all, dealt out to the sockets.
dgemm_topology() {
    awk -v sockets="$1" -v cores="$2" '
        function object(type, number, mask, rest) {
            printf "<object type=\"%s\" os_index=\"%d\" cpuset=\"0x%08x\" complete_cpuset=\"0x%08x\" " \
                "nodeset=\"0x1\" complete_nodeset=\"0x1\"%s>\n", type, number, mask, mask, rest
        }
        BEGIN {
            print "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">"
            object("Machine", 0, 2 ^ cores - 1)
            object("NUMANode", 0, 2 ^ cores - 1, "/")
            for (socket = 0; socket < sockets; socket++) {
                mask = 0
                for (core = socket; core < cores; core += sockets) mask += 2 ^ core
                object("Package", sockets - 1 - socket, mask)
                for (core = socket; core < cores; core += sockets) {
                    object("Core", core, 2 ^ core)
                    object("PU", core, 2 ^ core, "/")
                    print "</object>"
                }
                print "</object>"
            }
            print "</object>\n</topology>"
        }'
}

# dgemm_sizes COUNT: an expfile, whose first four sizes are tiny.
dgemm_sizes() {
    awk -v count="$1" 'function draw() { state = state * 16807 % 2147483647; return 20 + state % 4000 }
        BEGIN {
            for (state = i = 1; i <= count; i++) {
                m = i <= 4 ? i : draw(); n = i <= 4 ? i : draw(); k = i <= 4 ? i : draw()
                print "dgemm," m "," n "," k "," m "," k "," m
            }
        }'
}

# dgemm_directory DIR HOST...: an unpacked archive. SOCKETS (2), CORES (4), SIZES (30) and PASSES
# (1) shape it. A call takes 2 us + 0.1 ns mnk + 1 ns mk, give or take the part NOISE (0.01).
dgemm_directory() {
    local host
    mkdir "$1"
    dgemm_sizes "${SIZES:-30}" >"$1/exp.csv"
    printf '%s\n' 'cluster: test' 'expfile: [exp.csv]' 'jobid: 7' >"$1/info.yaml"
    echo 'startTime: 1600000000' >"$1/oarstat.yaml"
    for host in "${@:2}"; do
        mkdir -p "$1/information/$host"
        dgemm_topology "${SOCKETS:-2}" "${CORES:-4}" >"$1/information/$host/topology.xml"
    done
    awk -F, -v hosts="${*:2}" -v cores="${CORES:-4}" -v passes="${PASSES:-1}" \
        -v noise="${NOISE:-0.01}" '
        { row[NR] = $0; usual[NR] = 2e-6 + 1e-10 * $2 * $3 * $4 + 1e-9 * $2 * $4 }
        END {
            print "function,m,n,k,lda,ldb,ldc,timestamp,duration,core,hostname"
            count = split(hosts, host, " ")
            state = 1
            for (h = 1; h <= count; h++)
                for (core = 0; core < cores; core++)
                    for (clock = i = 0; i < passes * NR; i++) {
                        state = state * 16807 % 2147483647
                        took = usual[i % NR + 1] * (1 + noise * (state / 2 ^ 30 - 1))
                        printf "%s,%f,%e,%d,%s\n", row[i % NR + 1], clock, took, core, host[h]
                        clock += took
                    }
        }' "$1/exp.csv" >"$1/result.csv"
}
