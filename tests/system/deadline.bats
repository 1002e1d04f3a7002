#!/usr/bin/env bats
# The tests' own deadline.
load helpers

setup() {
    start_deadline
}

teardown() {
    :
}

@test "a test that hangs is ended and fails, and the next one runs" {
    cd "$BATS_TEST_TMPDIR"
    printf '%s\n' "load $SOURCE/tests/system/helpers" 'setup() { :; }' 'teardown() { :; }' \
        '@test hangs { start_deadline; sleep 1000; }' '@test next { true; }' >inner.bats
    run env TEST_DEADLINE=1 "$BATS_ROOT/bin/bats" --tap inner.bats
    ((status != 0))
    has "$output" 'not ok 1 hangs'
    has "$output" 'still running after 1 s'
    has "$output" ' ok 2 next'
}
