"""Judges smeter's YAML as PyYAML reads it. Each command raises if it finds a fault.

    merged RESULT BASE INC REFERENCE    directories; REFERENCE is from Tensile's merge.py
    split CONFIG OUTPUT                 the parts have each size once, and the rest unchanged
    tuned CONFIG OUTPUT                 the final logic has what tests/fakes/tensile.py gives
    same FILE ITEM EXPECTED             an item of a logic file, with its types, against YAML text
"""
import gc
import glob
import itertools
import math
import sys

import yaml


def load(path):
    with open(path, "rb") as file:
        return yaml.load(file, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def typed(value):
    """Python holds 1, 1.0 and True equal; this does not."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return type(value), value


def content(solution):
    kept = {k: v for k, v in solution.items() if k not in ("SolutionIndex", "SolutionNameMin")}
    if kept.get("StaggerU") == 0:
        kept.update(StaggerUMapping=0, StaggerUStride=0, _staggerStrideShift=0)
    return kept


def resolved(rules, solutions):
    if isinstance(rules, list):
        return [[limit, resolved(child, solutions)] for limit, child in rules]
    return content(solutions[rules])


def leaves(rules):
    if not isinstance(rules, list):
        return [rules]
    return [leaf for _, child in rules for leaf in leaves(child)]


def fastest(*files):
    best = {}
    for logic in files:
        solutions = [typed(content(each)) for each in logic[5]]
        for size, (position, speed) in logic[7]:
            key = tuple(size[:-4] if len(size) >= 8 else size)
            if key not in best or speed > best[key][1]:
                best[key] = solutions[position], speed
    return best


def merged(*dirs):
    result, base, inc, reference = (load(*glob.glob(f"{each}/*.yaml")) for each in dirs)
    ours, best, theirs = fastest(result), fastest(base, inc), fastest(reference)
    assert typed(result[:5] + result[6:7]) == typed(reference[:5] + reference[6:7])
    assert [tuple(size) for size, _ in result[7]] == list(best) and best.keys() == theirs.keys()
    faster = 0
    for size, (solution, speed) in ours.items():
        assert typed(speed) == typed(best[size][1]) and solution == best[size][0]
        faster += speed > theirs[size][1]
        if speed == theirs[size][1]:
            assert solution == theirs[size][0], size
    assert resolved(result[8] or [], result[5]) == resolved(base[8] or [], base[5])
    used = {position for _, (position, _) in result[7]} | set(leaves(result[8] or []))
    assert [each["SolutionIndex"] for each in result[5]] == sorted(used) == list(range(len(used)))
    assert len({repr(sorted(content(each).items())) for each in result[5]}) == len(used)
    print(f"{len(ours)} sizes, {faster} faster, identical: {typed(result) == typed(reference)}")


def series(item):
    value, step, growth, last = {1: lambda a: (a, 1, 0, a), 2: lambda a, b: (a, a, 0, b),
                                 3: lambda a, s, b: (a, s, 0, b),
                                 4: lambda *all: all}[len(item)](*item)
    while value <= last:
        yield value
        value, step = value + step, step + growth


def sizes_of(entry):
    if "Exact" in entry:
        yield tuple(entry["Exact"])
        return
    items = entry["Range"]
    for point in itertools.product(*(series(i) if isinstance(i, list) else [None] for i in items)):
        yield tuple(point[i] if isinstance(i, int) else value for i, value in zip(items, point))


def tasks_of(config):
    """Each size with all that bears on it, and its cost."""
    for problem_type, *groups in config["BenchmarkProblems"]:
        assert groups
        for group in groups:
            rest = {k: v for k, v in group.items() if k != "BenchmarkFinalParameters"}
            context = repr(typed([problem_type, rest]))
            solutions = math.prod(len(values) for fork in group.get("ForkParameters") or []
                                  for values in fork.values())
            entries = group["BenchmarkFinalParameters"][0]["ProblemSizes"]
            assert entries
            for size in itertools.chain(*map(sizes_of, entries)):
                yield context, size, solutions * math.prod(size[:4])


def split(config_path, output):
    config = load(config_path)
    parts = [load(path) for path in glob.glob(f"{output}/0_SplitConfigYaml/*/*.yaml")]
    assert sorted(task for part in parts for task in tasks_of(part)) == \
        sorted(set(tasks_of(config)))
    for part in parts:
        assert typed({**part, "BenchmarkProblems": 0}) == typed({**config, "BenchmarkProblems": 0})
    loads = [sum(cost for _, _, cost in tasks_of(part)) for part in parts]
    largest = max(cost for _, _, cost in tasks_of(config))
    assert max(loads) <= max(1.05 * sum(loads) / len(loads), largest), loads
    print(f"{len(parts)} parts")


def tuned(config_path, output):
    wanted = {size for _, size, _ in tasks_of(load(config_path))}
    found = {}
    for path in glob.glob(f"{output}/3_LibraryLogic/final/*"):
        found.update(fastest(load(path)))
    assert found.keys() == wanted
    assert all(choice == (typed({"Tile": size[0] % 3}), size[0] / 2)
               for size, choice in found.items())


def same(path, item, expected):
    found = load(path)[int(item)]
    assert typed(found) == typed(yaml.safe_load(expected)), found


gc.disable()  # it would take most of the time on large files
{"merged": merged, "split": split, "tuned": tuned, "same": same}[sys.argv[1]](*sys.argv[2:])
