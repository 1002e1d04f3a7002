# slurmdbd and MariaDB for tests/cluster, which sources this. MariaDB has only a socket.
# The cluster has the account `test`, with the user who starts it; limits and QOSs are enforced.
# shellcheck shell=bash disable=SC2154

# The cluster whose munged and slurmdbd this one uses.
accounting_dir() {
    if [[ ${CLUSTER_ACCOUNTING:-} == /* ]]; then echo "$CLUSTER_ACCOUNTING"; else echo "$dir"; fi
}

accounting_port() {
    sed -n 's/^DbdPort=//p' "$(accounting_dir)/slurmdbd.conf"
}

# slurmdbd looks for it beside slurm.conf, and wants it private.
write_slurmdbd_conf() {
    install -m 600 /dev/stdin "$dir/slurmdbd.conf" <<EOC
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort=$(($(free_ports) + 3))
CommunicationParameters=NoInAddrAny
SlurmUser=$(id -un)
AuthInfo=socket=$dir/munge/socket
PidFile=$dir/slurmdbd.lock
LogFile=$dir/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=slurm
EOC
}

accounting_conf() {
    [[ ${CLUSTER_ACCOUNTING:-} ]] || return 0
    [[ $CLUSTER_ACCOUNTING == /* ]] || write_slurmdbd_conf
    cat <<EOC
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$(accounting_port)
AccountingStoragePass=$(accounting_dir)/munge/socket
AccountingStorageEnforce=associations,limits,qos
EOC
}

# Nothing has to survive a crash.
start_database() {
    local data=$dir/database
    local options=(--no-defaults --user="$(id -un)" --datadir="$data" --tmpdir="$data"
        --innodb-use-native-aio=0 --innodb-log-file-size=8M --innodb-buffer-pool-size=32M
        --innodb-flush-log-at-trx-commit=0 --innodb-file-per-table=0 --innodb-doublewrite=0
        --debug-no-sync)
    install -d -m 700 "$data"
    mariadb-install-db "${options[@]}" --force --skip-name-resolve --skip-test-db \
        >"$dir/mariadb-install.out" 2>&1 ||
        die "mariadb-install-db failed: $(tail "$dir/mariadb-install.out")"
    # slurmdbd would make it, but then connects again with a handle that newer clients have reset.
    echo 'create database slurm_acct_db;' >"$data/init.sql"
    start_daemon mariadbd mariadbd "${options[@]}" --socket="$data/socket" --pid-file="$data/pid" \
        --skip-networking --skip-grant-tables --init-file="$data/init.sql"
    wait_for grep -q 'ready for connections' "$dir/mariadbd.out" ||
        die "mariadbd did not start: $(tail "$dir/mariadbd.out")"
}

manage_accounts() {
    sacctmgr --immediate "$@" >>"$dir/sacctmgr.out" 2>&1 ||
        die "sacctmgr $* failed: $(tail "$dir/sacctmgr.out")"
}

start_accounting() {
    local name=${CLUSTER_NAME:-smeter}
    [[ ${CLUSTER_ACCOUNTING:-} ]] || return 0
    if [[ $CLUSTER_ACCOUNTING != /* ]]; then
        start_database
        start_daemon slurmdbd env MYSQL_UNIX_PORT="$dir/database/socket" slurmdbd -D
        wait_for is_listening "$(accounting_port)" ||
            die "slurmdbd did not start: $(tail "$dir/slurmdbd.out")"
    fi
    manage_accounts add cluster "$name"
    manage_accounts add account test cluster="$name"
    manage_accounts add user "$(id -un)" account=test cluster="$name"
}

stop_accounting() {
    stop_daemon slurmdbd
    stop_daemon mariadbd
}
