description: first-level and last-level cache misses
events: [instructions, L1-dcache-loads, L1-dcache-load-misses, cache-references, cache-misses]
metrics:
  l1d_miss_ratio: L1-dcache-load-misses / L1-dcache-loads
  cache_miss_ratio: cache-misses / cache-references
  cache_misses_per_kilo_instruction: 1000 * cache-misses / instructions
