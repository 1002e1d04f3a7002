description: floating-point operations, vector lanes included
events: [PAPI_DP_OPS, PAPI_SP_OPS]
metrics:
  dp_gflop_per_s: PAPI_DP_OPS / 1e9 / elapsed_s
  sp_gflop_per_s: PAPI_SP_OPS / 1e9 / elapsed_s
