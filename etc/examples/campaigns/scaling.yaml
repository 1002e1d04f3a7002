# How smeter-spmv's time and energy change with the number of threads.
#   smeter campaign run scaling.yaml
common:
  perf: true
  power: true
  time_limit: 5m
  retries: 1

steps:
  - name: nodes          # once on every node, to keep what they were
    each_node: true
    perf: false
    power: false
    command: [uname, -a]

  - name: spmv           # each matrix with each number of threads, twice
    files:
      matrix: ../matrices/*.mtx
    parameters:
      threads: [1, 2]
    repeats: 2
    slurm:
      cpus_per_task: "{threads}"
    command: [smeter-spmv, "--threads={threads}", --min-time=0.2s, "{matrix}"]

  - name: table
    smeter: [report, "{output}/spmv"]
