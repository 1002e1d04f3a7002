"""Stands in for `Tensile CONFIG DIR`, which needs a GPU: writes its tree, with made-up timings.

Files in the working directory give orders for the part whose config is N.yaml: with fail-N it
leaves a logic file with a false size and fails, and with mute-N it ends well without any logic.
With `together`, it waits until as many parts as that file says have started.
"""
import glob
import os
import sys
import time

import yaml

config_path, out = sys.argv[1:]
part = os.path.basename(config_path).removesuffix(".yaml")
with open(config_path) as file:
    config = yaml.safe_load(file)

for name in ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"):
    print(f"{name}={os.environ.get(name)}")
if os.listdir(out):
    sys.exit("the directory holds remains")
if os.path.exists("together"):
    open(f"started-{part}", "w").close()
    deadline = time.monotonic() + 60
    while len(glob.glob("started-*")) < int(open("together").read()):
        if time.monotonic() > deadline:
            sys.exit("the other parts never started")
        time.sleep(0.02)
for name in ("1_BenchmarkProblems", "2_BenchmarkData", "3_LibraryLogic", "4_LibraryClient"):
    os.mkdir(f"{out}/{name}")
if os.path.exists(f"mute-{part}"):
    sys.exit()

fails = os.path.exists(f"fail-{part}")
for problem_type, *groups in config["BenchmarkProblems"]:
    sizes = [entry["Exact"] for group in groups
             for entry in group["BenchmarkFinalParameters"][0]["ProblemSizes"]]
    sizes += [[666, 666, 1, 666]] * fails
    tiles = sorted({size[0] % 3 for size in sizes})
    solutions = [{"SolutionIndex": i, "Tile": tile} for i, tile in enumerate(tiles)]
    table = [[size + size[:1] * 4, [tiles.index(size[0] % 3), size[0] / 2]] for size in sizes]
    with open(f"{out}/3_LibraryLogic/fake_{problem_type['DataType']}.yaml", "w") as file:
        yaml.safe_dump([{"MinimumRequiredVersion": "4.33.0"}, "fake", "gfx000", ["Device 0000"],
                        problem_type, solutions, [2, 3, 0, 1], table, None], file)
if fails:
    sys.exit("the client crashed")
