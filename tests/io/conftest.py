import pytest

from markersift.io import ReadOptions, read


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file and give its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def load(save):
    """Read text as a file."""

    def write_and_read(content, name="table.csv", expected=(), need_classes=False, **options):
        return read(save(content, name), ReadOptions(**options), expected=expected, need_classes=need_classes)

    return write_and_read


@pytest.fixture
def told():
    """All that reading told the user, as one text."""
    return lambda data: " ".join(finding.message for finding in data.origin.findings)
