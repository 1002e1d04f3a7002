"""Writes made-up records, with every field and the layout of real ones, for the report's benchmark.

Usage: records.py DIR COUNT NODES_IN_A_STEP TASKS_ON_A_NODE
"""
import json
import os
import random
import sys
import time

EVENTS = {"task-clock": 1e9, "page-faults": 2e4, "context-switches": 40, "instructions": 5e9,
          "cycles": 3e9}
DOMAINS = [("package-0", "cpu", 110), ("dram-0", "dram", 12), ("package-1", "cpu", 105),
           ("dram-1", "dram", 11)]
NOTES = [
    {"code": "sampled", "about": "memory",
     "text": "peak_rss_bytes, where not exact, is the peak up to the last look at the task"},
    {"code": "not-measured", "about": "energy", "text": "gpu_j, node_j: no sensor gave a figure"},
    {"code": "shared-node", "about": "energy",
     "text": "the meters cover the whole node, but this job has 16 of its 64 cores; for a figure "
             "of its own, use --exclusive"},
]


def about(value):
    return round(value * random.uniform(0.97, 1.03), 6)


def task(rank, seconds):
    counters = {name: {"value": int(about(rate * seconds)), "source": "perf_event"}
                for name, rate in EVENTS.items()}
    counters["task-clock"]["unit"] = "ns"
    return {"rank": rank, "exit_code": 0, "signal": None, "elapsed_s": about(seconds * 0.97),
            "cpus": "0-15", "peak_rss_bytes": 4096 * random.randrange(10**4, 10**6),
            "peak_rss_exact": False, "counters": counters,
            "metrics": {"cpus_used": about(1), "ipc": about(1.67)}}


def energy(seconds):
    domains = [{"name": name, "kind": kind, "source": "rapl", "energy_j": about(watts * seconds),
                "mean_w": about(watts), "peak_w": about(watts * 1.2), "idle_w": about(watts / 3),
                "in_total": True} for name, kind, watts in DOMAINS]
    cpu, dram = (round(sum(d["energy_j"] for d in domains if d["kind"] == kind), 6)
                 for kind in ("cpu", "dram"))
    total = round(cpu + dram, 6)
    return {"total_j": total, "scope": "cpu+dram", "estimated": False, "cpu_j": cpu,
            "dram_j": dram, "gpu_j": None, "node_j": None, "mean_w": round(total / seconds, 6),
            "peak_w": about(285), "job_share_estimate_j": round(total / 4, 6),
            "above_idle_j": round(total - 79 * seconds, 6),
            "baseline": {"idle_w": 79, "duration_s": about(2), "step": "0"}, "interval_s": 0.1,
            "domains": domains}


def record(step, node, nodes, tasks):
    matrix = f"matrix{step // 5:05}"
    seconds = about(2 + step // 5 % 97)
    start = round(1.79e9 + 110 * step + random.random(), 3)
    return {
        "schema": "smeter.result/1",
        "job": {"id": str(100000 + step), "step": "0", "node": f"n{node}", "name": "spmv",
                "user": "user", "array_id": None, "array_task": None, "restart_count": 0,
                "node_count": nodes, "node_list": f"n[0-{nodes - 1}]", "task_count": nodes * tasks,
                "cores": 16, "node_cores": 64},
        "state": "completed", "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(start)),
        "started_unix_s": start, "elapsed_s": seconds,
        "tags": {"matrix": matrix, "nnz": str(1000 + 731 * (step // 5)),
                 "repeat": str(step % 5 + 1)},
        "command": ["smeter-spmv", f"/data/matrices/{matrix}.mtx", "1000"],
        "cwd": "/home/user/spmv",
        "options": {"perf": "default", "power": "", "power-baseline": "2s"},
        "machine": {"hostname": f"n{node}", "architecture": "x86_64",
                    "cpu_model": "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz", "cpus": 128,
                    "governor": "performance", "frequency_driver": "intel_pstate",
                    "cpu_min_mhz": 800, "cpu_max_mhz": 3200},
        "versions": {"smeter": "0.1.0", "slurm": "24.11.5", "papi": None, "kernel": "6.1.0"},
        "tasks": [task(node * tasks + i, seconds) for i in range(tasks)],
        "formulas": {"cpus_used": "task-clock / 1e9 / elapsed_s", "ipc": "instructions / cycles"},
        "energy": energy(seconds), "gpus": [], "regions": [], "notes": NOTES,
    }


def main(root, count, nodes, tasks):
    random.seed(1)
    for index in range(count):
        step, node = divmod(index, nodes)
        directory = f"{root}/{100000 + step}.0"
        os.makedirs(directory, exist_ok=True)
        with open(f"{directory}/n{node}.json", "w", encoding="utf-8") as file:
            file.write(json.dumps(record(step, node, nodes, tasks), indent="\t") + "\n")
        with open(f"{directory}/n{node}.csv", "w", encoding="utf-8"):
            pass


main(sys.argv[1], *map(int, sys.argv[2:5]))
