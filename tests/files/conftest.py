import json

import pytest

from watchnext.files import ReadOptions, read_files


@pytest.fixture
def write(tmp_path):
    def write(content, name="file.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """The rows that would be sent for a path, a list of paths, or a file's content."""

    def read(kind, source, **options):
        source = write(source) if isinstance(source, str | bytes) else source
        with read_files(
            kind, source if isinstance(source, list) else [source], ReadOptions(**options)
        ) as files:
            rows = [json.loads(line) for batch in files.batches() for line in batch.body.splitlines()]
            assert len(rows) == files.total
        return rows

    return read
