import numpy as np
import pytest

from markersift.errors import InputError
from markersift.validation.aliases import read_aliases
from markersift.validation.matching import match_names
from markersift.validation.mirna import minor_arms


def found(name, columns, **more):
    """The columns are given from the least abundant to the most."""
    (match,) = match_names([name], columns, np.arange(len(columns), dtype=float), **more)
    return columns[match.columns[0]] if match.columns else None, match.status


@pytest.mark.parametrize(
    ("name", "columns", "column"),
    [
        ("hsa-miR-21-5p", ["HSA-MIR-21-5P", "hsa-miR-21-3p"], "HSA-MIR-21-5P"),
        ("hsa-mir-21", ["hsa-miR-21", "hsa-miR-21*"], "hsa-miR-21"),
        ("hsa-mir-21", ["hsa-miR-21-3p", "hsa-miR-21-5p"], "hsa-miR-21-5p"),
        ("hsa-mir-126", ["hsa-miR-126-5p", "hsa-miR-126-3p"], "hsa-miR-126-3p"),
        ("hsa-mir-9-2", ["hsa-miR-9", "hsa-miR-92a"], "hsa-miR-9"),
        ("hsa-let-7a-1", ["hsa-let-7a-5p", "hsa-let-7a-2-3p"], "hsa-let-7a-5p"),
        ("hsa-let-7b", ["hsa-let-7b-3p", "hsa-let-7b-5p"], "hsa-let-7b-5p"),
        ("hsa-mir-21", ["hsa-miR-21_st", "hp_hsa-mir-21_x_st", "hsa-miR-21-star_st"], "hsa-miR-21_st"),
        ("hsa-mir-21", ["hp_hsa-mir-21_st"], "hp_hsa-mir-21_st"),
        ("hsa-miR-21*", ["hsa-miR-21-star_st", "hsa-miR-21_st"], "hsa-miR-21-star_st"),
        ("hsa-miR-21*", ["hsa-miR-21-3p", "hsa-miR-21-5p"], "hsa-miR-21-3p"),
        ("hsa-miR-21*", ["hsa.miR.21.", "hsa.miR.21"], "hsa.miR.21."),
        ("hsa-miR-21-5p", ["hsa.miR.21.5p"], "hsa.miR.21.5p"),
        ("hsa-miR-21", ["hsa-mir-21"], "hsa-mir-21"),
        ("hsa-mir-24-1", ["hsa-miR-24(2)"], "hsa-miR-24(2)"),
        ("hsa-mir-21", ["hsa-miR-21-000397"], "hsa-miR-21-000397"),
        ("hsa-mir-203", ["hsa-miR-203a-3p", "hsa-miR-203b-3p"], "hsa-miR-203a-3p"),
        ("hsa-miR-199b-3p", ["hsa-miR-199a-3p/199b-3p"], "hsa-miR-199a-3p/199b-3p"),
        ("hsa-mir-106a", ["hsa-miR-17-5p+hsa-miR-106a-5p"], "hsa-miR-17-5p+hsa-miR-106a-5p"),
        ("hsa-mir-20b", ["hsa-miR-20a/b"], "hsa-miR-20a/b"),
        ("miR-21", ["hsa-miR-21", "mmu-miR-21"], "hsa-miR-21"),
        ("hsa-let-7a-1", ["MIRLET7A1"], "MIRLET7A1"),
        ("HLA-DRA", ["HLA.DRA"], "HLA.DRA"),
        ("1007_s_at", ["X1007_s_at"], "X1007_s_at"),
        ("PC(16:0/18:1)", ["PC.16.0.18.1."], "PC.16.0.18.1."),
        ("Tp53", ["TP53|7157"], "TP53|7157"),
        ("ENSG00000141510.11", ["ENSG00000141510.18"], "ENSG00000141510.18"),
    ],
)
def test_rules(name, columns, column):
    assert found(name, columns) == (column, "rule")


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("hsa-mir-21", ["mmu-miR-21", "rno-miR-21-5p_st", "ebv-miR-BART21-5p"]),
        ("hsa-mir-21", ["hsa-miR-210", "hsa-miR-2", "hsa-miR-21*"]),
        ("hsa-miR-21-5p", ["hsa-miR-21-3p"]),
        ("hsa-mir-9-1", ["hsa-mir-9-2"]),
        ("hsa-mir-30a", ["hsa-miR-30b"]),
        ("hsa-mir-103-1", ["hsa-mir-103-1-as"]),
        ("CD4+", ["CD4-"]),
        ("PC(16:0/18:1)", ["PE(16:0/18:1)"]),
        ("TP53|7157", ["?|100130426"]),
    ],
)
def test_different_molecules_never_match(name, columns):
    assert found(name, columns) == (None, "missing")


def test_guesses_are_called_ambiguous():
    assert found("hsa-miR-9", ["hsa-mir-9-1", "hsa-mir-9-2"]) == ("hsa-mir-9-2", "ambiguous")
    assert found("hsa-miR-21-5p", ["hsa-miR-21", "hsa-miR-21*"]) == ("hsa-miR-21", "ambiguous")


def test_the_lesser_arm_in_training_is_the_star():
    lesser = minor_arms(np.array(["hsa-miR-21-5p", "hsa-miR-21-3p"], object), np.array([9.0, 2.0]))
    assert found("hsa-miR-21-3p", ["hsa-miR-21*", "hsa-miR-21"], minor_arms=lesser) == ("hsa-miR-21*", "rule")


def test_mirbase_aliases(tmp_path):
    file = tmp_path / "aliases.txt"
    file.write_text(
        "MIMAT0000001\thsa-miR-900;hsa-miR-900*;hsa-miR-900a-5p;\n"
        "MIMAT0000002\thsa-miR-901b;hsa-miR-900;hsa-miR-900a-3p;\n"
    )
    aliases = read_aliases(file)
    assert found("hsa-miR-901b", ["hsa-miR-900a-3p"], aliases=aliases) == ("hsa-miR-900a-3p", "alias")
    assert found("hsa-miR-900a-5p", ["hsa-miR-900*", "hsa-miR-900"], aliases=aliases) == (
        "hsa-miR-900*",
        "alias",
    )
    assert found("hsa-mir-900", ["MIMAT0000002", "MIMAT0000001"], aliases=aliases) == (
        "MIMAT0000002",
        "alias",
    )


def test_probes_to_genes(tmp_path):
    file = tmp_path / "probes.csv"
    file.write_text("probe,gene\np1,TP53\np2,TP53\np3,DDR1 /// MYC\n")
    aliases = read_aliases(file)
    assert found("TP53", ["p1", "p2", "p3"], aliases=aliases) == ("p2", "ambiguous")
    assert found("p1", ["TP53", "p2"], aliases=aliases) == ("TP53", "alias")
    assert found("DDR1", ["MYC"], aliases=aliases) == (None, "missing")
    file.write_text("p1\np2\n")
    with pytest.raises(InputError, match="one column"):
        read_aliases(file)
