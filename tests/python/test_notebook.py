"""The example notebook runs, its results render as plots, and progress is cleared."""

import nbformat
from nbclient import NotebookClient
from support import ROOT

PROGRESS_CELL = """
with lbsda._progress.ProgressLine(None) as line:
    line.show("first")
    line.show("second")
"""


def test_example_notebook_runs() -> None:
    directory = ROOT / "host/python"
    notebook = nbformat.read(directory / "example.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PROGRESS_CELL))
    paths = {"metadata": {"path": directory}}
    NotebookClient(notebook, resources=paths).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output["data"] for output in notebook.cells[-1].outputs] == [{"text/plain": ""}]
    pages = [output.get("data", {}).get("text/html", "") for output in outputs]
    assert sum("<svg" in page for page in pages) == 4
    assert not any("Warning" in output.get("text", "") for output in outputs)
