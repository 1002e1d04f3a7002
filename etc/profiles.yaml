# Profiles for `smeter batch --profile=NAME`, and for ARCH in its six-word form.
# Yours go into ~/.config/smeter/profiles.yaml, a site's into smeter-profiles.yaml beside smeter.yaml.

altra:
  slurm:
    account: oasis
    partition: oasis
    qos: oasis-exempt
    cpus_per_task: 160
    mem: 16G
    ntasks_per_node: 1
  pool: oasis[00-39]
  # Without a command, smeter-spmv is run. For a program of your own:
  # command: ./run.py {arch} {matrix} {iterations} {baseline_time} {baseline_delay} {perf} {power}
