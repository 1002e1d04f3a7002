# What tests/release/keep and the tests of its files share.
# shellcheck shell=bash disable=SC2034

SWEEP=(--core 600:1200:600 --kernel step --metrics achieved_occupancy --nodelist=n1 -o sweep -- ./app)

# The fake machine and the stand-in programs that the stored runs had.
released_machine() {
    local tool
    steady_meter 100
    card 2 power_mw=10000 mw_per_mhz=100 \
        unsupported='SetMemoryLockedClocks ResetMemoryLockedClocks GetTotalEnergyConsumption'
    install -d -m 755 bin
    install -m 755 "$SOURCE/tests/fakes/gpu_program" app
    for tool in nsys ncu nvprof; do install -m 755 "$SOURCE/tests/fakes/profiler" "bin/$tool"; done
    ln -s /usr/bin/python3 bin
    install -D -m 644 "$SOURCE/tests/fakes/tensile.py" tensile/Tensile/bin/Tensile
    export WORK CARD=$NVML/2 PATH=$WORK/bin:$PATH
}

# answer_all QUESTIONS DIR: runs each line's command into its file, and stores the exit statuses.
answer_all() {
    local file arguments status
    while read -r file arguments; do
        status=0
        eval "user smeter $arguments" </dev/null >"$2/$file" || status=$?
        echo "$file $status" >>"$2/statuses"
        sed -i "s|$WORK|WORK|g; s|$CLUSTER|CLUSTER|g" "$2/$file"
    done < <(grep '^[a-z]' "$1")
}
