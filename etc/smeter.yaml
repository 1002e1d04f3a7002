# smeter's settings. Every key is optional; those that are not commented out show their default.

# Nobody samples faster than this: fine RAPL sampling is a side channel.
min_interval: 10ms

# What a bare --perf counts, the sampling period, and where records go.
defaults:
  perf: default
  interval: 100ms
  dir: smeter-%j

# Who may use --perf and --power: all, none, or {users: [...], groups: [...]}.
allow:
  perf: all
  power: all

# Record every job's energy here, silently. Users can say --meter-opt-out.
#record_all:
#  dir: /var/log/smeter

# Where no sensor is found, estimate energy from CPU use. Such figures are always labelled.
#estimate:
#  idle_w: 90
#  peak_w: 350

# The site's own counter groups, NAME.yaml each.
#groups_dir: /etc/slurm/smeter-groups

# Before Slurm 24.05: read --power on the command line as --energy.
legacy_power_option: true

# Local to the node, and writable by root alone.
state_dir: /run/smeter

# A directory that stands for / when sensors are read, to replay another machine.
#fs_root: /
