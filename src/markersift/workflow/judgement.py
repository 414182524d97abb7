"""The verdict on a run, and what should worry its reader."""

from markersift.dataset import Finding
from markersift.evaluation.batches import BatchCheck
from markersift.evaluation.permutation import PermutationTest
from markersift.recipe import Recipe
from markersift.stats.metrics import Scored
from markersift.stats.verdict import Verdict

_UNSTABLE = 0.4
_SIGNIFICANT = 0.05


def judge(
    scored: Scored, recipe: Recipe, stability: float, test: PermutationTest | None, batches: BatchCheck | None
) -> tuple[Verdict, list[Finding]]:
    """The verdict follows the interval of balanced accuracy, unless batches explain that accuracy."""
    verdict, worries = scored.verdict(), {}
    if batches and batches.coincide:
        verdict = "no evidence"
        worries["batch-confounded"] = (
            "Batch and class coincide, so no accuracy can tell markers of the class from markers of the batch. "
            "No signal is claimed. Measure several classes in the same batch."
        )
    elif batches and verdict != "no evidence" and not batches.adjusted.low > 0.5:
        verdict = "borderline" if batches.adjusted.estimate > 0.55 else "no evidence"
        worries["batch-explains"] = (
            f"Between classes of the same batch the panel scores {batches.adjusted.estimate:.2f}, where chance "
            "is 0.50. Its overall accuracy may come from telling the batches apart."
        )
    if batches and batches.carried.low <= 0.5:
        worries["batch-transfer"] = (
            "The panel does not carry over between batches: trained on the other batches, it scores "
            f"{batches.carried.estimate:.2f} ({batches.carried.low:.2f} to {batches.carried.high:.2f}) "
            "within the one left out, where chance is 0.50. Do not expect its accuracy in a new batch."
        )
    if verdict == "no evidence":
        worries = {
            "no-evidence": "There is no evidence that these features tell the classes apart. Do not use this panel."
        } | worries
    if verdict == "borderline" and test is None:
        worries["borderline"] = "The accuracy could be chance. Run again with --permutations 99 to test it."
    if test and test.p > _SIGNIFICANT and verdict != "no evidence":
        worries["permutation"] = (
            f"The permutation test does not rule out chance: p = {test.p:.3f} from {len(test.null)} shuffles."
        )
    if recipe.panel:
        worries["given-panel"] = (
            "If this list was chosen on these samples, every figure here is optimistic. "
            "Use `discover` to nest the selection, or `validate` on other samples."
        )
    elif stability < _UNSTABLE and verdict != "no evidence":
        worries["unstable"] = (
            f"The folds chose different markers (stability {stability:.2f}). The accuracy holds for the "
            "procedure, but another set of patients would give another panel."
        )
    return verdict, [Finding(kind, "warning", message) for kind, message in worries.items()]
