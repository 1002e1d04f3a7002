description: CPU time, faults, context switches, instructions and cycles
events: [task-clock, page-faults, context-switches, instructions, cycles]
metrics:
  cpus_used: task-clock / 1e9 / elapsed_s
  ipc: instructions / cycles
