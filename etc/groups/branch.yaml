description: branches and how often they were mispredicted
events: [instructions, branches, branch-misses]
metrics:
  branch_miss_ratio: branch-misses / branches
  instructions_per_branch: instructions / branches
