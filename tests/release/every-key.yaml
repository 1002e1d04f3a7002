# Each key that a campaign file can have.
output: every-key
common:
  retries: 1
  time_limit: 10m
  max_running: 2
  submit_batch: 10
  share_node: true
  slurm: {partition: main, cpus_per_task: 1}
steps:
  - name: measured
    parameters: {size: [1, 2]}
    files: {matrix: m/*.mtx}
    command: [echo, "{size}", "{matrix}", "{output}", "{run_dir}"]
    repeats: 2
    warmups: 1
    rest: 1s
    series: true
    keep_going: true
    env: {SIZE: "{size}"}
    tags: {kind: test}
    extract: {first: '(\d+)'}
    perf: default
    power: true
    power_interval: 50ms
    power_baseline: 1s
    meter_quiet: true
    meter_strict: true
  - {shell: "echo {node}", each_node: true}
  - {command: hostname, distribute: true}
  - {command: hostname, local: true}
  - {command: hostname, gpu_freq: 1200, gpu_power_cap: 150, slurm: {gpus: 1}}
  - {command: hostname, enabled: false}
  - smeter: [report, "{output}"]
