# shellcheck shell=bash

needs_tensile_samples() {
    [[ -d $SHARED_DATA/tensile ]] || skip "needs Tensile's samples in SHARED_DATA"
}

# See tensile.py.
judge() {
    /usr/bin/python3 "$SOURCE/tests/system/tensile.py" "$@"
}
