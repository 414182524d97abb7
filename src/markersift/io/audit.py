"""What a user should know about a table before modelling it."""

from markersift.dataset import Dataset, Finding


def audit(data: Dataset) -> tuple[Finding, ...]:
    """Findings about the values; those about reading are in `data.origin.findings`."""
    sizes = ", ".join(f"{name} {size}" for name, size in zip(data.classes, data.class_sizes, strict=True))
    return (Finding("class-sizes", "note", f"Class sizes: {sizes}."),) if sizes else ()
