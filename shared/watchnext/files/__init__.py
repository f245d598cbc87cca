"""Users' files of events, videos and viewers, read into request bodies."""

from watchnext.files.options import Kind, ReadOptions
from watchnext.files.reading import CheckedFiles, FileReport, read_files

__all__ = ["CheckedFiles", "FileReport", "Kind", "ReadOptions", "read_files"]
