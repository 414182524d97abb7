"""The main table of Lopez-Rincon et al. (2019) on tcga_pancan28, and tumour against normal in the breast."""

import argparse
from pathlib import Path

import pandas as pd
from measure import data_path

import markersift


def accuracies(result: markersift.Result, features: str) -> pd.Series:
    table = result.tables["classifiers"]
    return table[table["features"] == features].set_index("classifier")["accuracy"]


def show(columns: dict[str, pd.Series]) -> None:
    table = pd.DataFrame(columns)
    table.loc["mean"] = table.mean()
    print(table.round(4).to_string(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="folder for the runs, from which they resume")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    table = data_path("tcga_pancan28")
    listed = table.parents[1] / "published_100_mirnas.txt"
    common = {"folds": 3, "repeats": 1, "jobs": arguments.jobs}
    ours = markersift.discover(table, method="ensemble", size=100, out=arguments.out / "nested", **common)
    theirs = markersift.evaluate(
        table, listed, skip_all_features=True, out=arguments.out / "published", **common
    )
    show(
        {
            "all 1,046": accuracies(ours, "all"),
            "nested 100": accuracies(ours, "panel"),
            "published 100": accuracies(theirs, "panel"),
        }
    )
    print(
        f"Shared by the two lists: {len(set(ours.panel) & set(theirs.panel))}; stability {ours.stability:.2f}"
    )
    breast = markersift.discover(
        data_path("tcga_brca_tn"), method="ensemble", size=100, out=arguments.out / "breast", **common
    )
    show({"all 1,046": accuracies(breast, "all"), "nested 100": accuracies(breast, "panel")})
    print(f"Patients: {breast.summary['data']['n_patients']}\n{breast.metrics.round(3)}")


if __name__ == "__main__":
    main()
