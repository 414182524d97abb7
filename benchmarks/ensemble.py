"""The whole `rank --method ensemble` command against the fastest library for each classifier.

    python benchmarks/ensemble.py [TABLE ...] [--seconds S] [--baseline-only]
    python benchmarks/ensemble.py TABLE --threads 2

Ours is the CPU time of the whole warm command on one thread. The baseline is the 80 fits alone, with no
start-up, reading or preprocessing, extrapolated from one of the ten folds. Where 300 trees would take
more than `--seconds`, two shorter fits give the cost of a tree, and the figure is marked with *.
Boosting gets cheaper as it goes, so its faster library is always run in full.
`--threads` compares wall time with that on one thread instead.
"""

import argparse
import time

from ensemble_libraries import TREE_LEARNERS, fastest_candidates, z_scored
from measure import cost_of_markersift, data_path, load
from threadpoolctl import threadpool_limits

from markersift.learners.eight import LEARNERS
from markersift.splits import stratified_splits

TABLES = ["alon_colon", "gravier_breast", "singh_train", "khan_train", "tcga_pancan28"]
TREES, FOLDS, FEW_TREES = 300, 10, 3
BOOSTING, SMALL_TABLE = "gradient-boosting", 2_000_000


def command(table, jobs, *options):
    return cost_of_markersift("rank", data_path(table), "--method", "ensemble", "--jobs", jobs, *options)


def warm_up(table):
    command(table, 1, "--trees", 1, "--folds", 2)


def seconds_to_fit(name, library, trees, Z, y):
    estimator = fastest_candidates(name, trees)[library].set_params(random_state=0)
    with threadpool_limits(1):
        start = time.process_time()
        estimator.fit(Z, y)
        return time.process_time() - start


def seconds_for_all_trees(name, library, Z, y, budget):
    """The time of one fit, and whether it was extrapolated from fewer trees."""
    seconds_to_fit(name, library, 1, Z[:, :8], y)
    if name not in TREE_LEARNERS or (name == BOOSTING and Z.size < SMALL_TABLE):
        return seconds_to_fit(name, library, TREES, Z, y), False
    few, few_seconds = FEW_TREES, seconds_to_fit(name, library, FEW_TREES, Z, y)
    while True:
        # The set-up is charged to the trees here, so the next fit cannot overrun by much.
        more = min(TREES, max(2 * few, int(few * budget / few_seconds)))
        seconds = seconds_to_fit(name, library, more, Z, y)
        expected = seconds + (TREES - more) * (seconds - few_seconds) / (more - few)
        if more == TREES or (seconds > budget / 2 and expected > 2 * budget):
            return expected, more < TREES
        few, few_seconds = more, seconds


def fastest_stack(table, budget):
    """Seconds for ten folds, and what each classifier adds to a fold."""
    data = load(table)
    split = stratified_splits(data.y, data.groups, FOLDS, 0)[0]
    Z, y = z_scored(data, split)[0], data.y[split.train]
    total, parts = 0.0, []
    for name in LEARNERS:
        (seconds, scaled), library = min(
            (seconds_for_all_trees(name, library, Z, y, budget), library)
            for library in fastest_candidates(name, 1)
        )
        if scaled and name == BOOSTING:
            seconds, scaled = seconds_to_fit(name, library, TREES, Z, y), False
        total += FOLDS * seconds
        parts.append(f"{name} {seconds:.2f}{'*' * scaled}" + f" ({library})" * (name in TREE_LEARNERS))
    return total, ", ".join(parts)


def compare_with_libraries(tables, budget, baseline_only):
    print("| Table | Ours, CPU s | Peak MB | Fastest stack, CPU s | Ratio | The stack's seconds a fold |")
    print("|---" * 6 + "|")
    # A child's peak memory starts from its parent's, so the commands run before the libraries load.
    costs = {}
    for table in [] if baseline_only else tables:
        warm_up(table)
        costs[table] = command(table, 1)
    for table in tables:
        baseline, parts = fastest_stack(table, budget)
        cells = f" | | {baseline:.1f} |"
        if ours := costs.get(table):
            cells = f"{ours.cpu:.2f} | {ours.peak_mb:.0f} | {baseline:.1f} | {baseline / ours.cpu:.1f}x"
        print(f"| {table} | {cells} | {parts} |", flush=True)


def compare_threads(tables, threads):
    print(f"| Table | 1 thread, wall s | {threads} threads, wall s | Ratio | Peak MB |\n" + "|---" * 5 + "|")
    for table in tables:
        warm_up(table)
        one, many = command(table, 1), command(table, threads)
        ratio = one.wall / many.wall
        print(
            f"| {table} | {one.wall:.1f} | {many.wall:.1f} | {ratio:.2f}x | {many.peak_mb:.0f} |", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--seconds", type=float, default=10, help="about the longest fit of a baseline")
    parser.add_argument("--baseline-only", action="store_true")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    if options.threads:
        compare_threads(options.tables, options.threads)
    else:
        compare_with_libraries(options.tables, options.seconds, options.baseline_only)
