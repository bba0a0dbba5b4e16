"""Converts arguments to the typed forms of the native module's `Input`.

No other package is imported for its types: a data frame, a QuTiP state or a Qiskit state is
recognised by its attributes.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Complex, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Path: TypeAlias = str | os.PathLike[str]
Columns: TypeAlias = str | Sequence[str] | Mapping[str, str | int | Sequence[str | int]]
ReadoutError: TypeAlias = str | float | Sequence[float | Sequence[float]]
Table: TypeAlias = dict[str, NDArray[Any]]
Keywords: TypeAlias = dict[str, Any]
T = TypeVar("T")


def is_path(value: object) -> bool:
    return isinstance(value, str) or hasattr(value, "__fspath__")


def convert_numbers(name: str, value: Any) -> Any:
    """Returns a float, a float array, or ``("complex", array)`` with a last axis of length 2."""
    if value is None:
        return None
    if isinstance(value, list | tuple):
        value = [_unwrap_array(item) for item in value]
    try:
        array = np.asarray(_unwrap_array(value))
        if np.ma.is_masked(value):
            raise ValueError("the array has masked entries")
        if array.dtype.kind == "c":
            return "complex", np.array(array[..., None], np.complex128, order="C").view(np.float64)
        if array.dtype.kind not in "biufO":
            raise ValueError(f"got dtype {array.dtype}")
        return float(array) if array.ndim == 0 else np.require(array, np.float64, ["C", "A"])
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name}: expected numbers: {error}") from None


def convert_arrays(keywords: Keywords, *names: str) -> Keywords:
    """Applies `convert_numbers` to these keywords, in place."""
    keywords.update({name: convert_numbers(name, keywords.get(name)) for name in names})
    return keywords


def _unwrap_array(value: Any) -> Any:
    """Returns the dense array of a QuTiP object or a sparse matrix."""
    if hasattr(value, "isbra"):
        if value.isbra or value.isket:
            return (value.dag() if value.isbra else value).full().ravel()
        return value.full()
    return value.toarray() if hasattr(value, "toarray") else value


def convert_state(name: str, value: Any) -> Any:
    """Returns a name or a path, or else a ket or a matrix, which is always complex."""
    if value is None or is_path(value):
        return value and os.fspath(value)
    if _is_qiskit(value) and hasattr(value, "num_clbits"):
        from qiskit.quantum_info import Statevector

        value = Statevector(value)
    array = convert_numbers(name, value)
    return array if isinstance(array, tuple) else convert_numbers(name, np.asarray(array, complex))


def convert_gate(name: str, value: Any) -> Any:
    """As `convert_state`, for a unitary matrix or a Choi matrix."""
    if _is_qiskit(value):
        from qiskit.quantum_info import Choi

        value = Choi(value).data
    elif getattr(value, "issuper", False):
        from qutip import to_choi

        value = to_choi(value)
    return convert_state(name, value)


def _is_qiskit(value: object) -> bool:
    return any(base.__module__.startswith("qiskit.") for base in type(value).__mro__)


def convert_table(name: str, value: Any, index_name: str) -> Any:
    """Returns a path, numbers, or ``("table", header_rows, columns)``.

    `index_name` is the column name of a data frame's unnamed index.
    """
    if value is None or is_path(value):
        return value and os.fspath(value)
    if hasattr(value, "to_csv") and hasattr(value, "index"):
        return _convert_pandas(value, index_name) or convert_numbers(name, value)
    if hasattr(value, "write_csv"):
        value = value.to_dict(as_series=False)
    elif isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if not isinstance(value, Mapping):
        return convert_numbers(name, value)
    try:
        columns = [_convert_column(column) for column in value.values()]
    except TypeError:
        columns = []
    if len(set(map(len, columns))) != 1:
        raise ValueError(f"{name}: expected columns of the same length")
    return "table", [[_format_column_name(key) for key in value]], columns


def _convert_pandas(frame: Any, index_name: str) -> Any:
    """Returns `None` for a frame with neither column names nor an index, which is only an array."""
    if frame.ndim == 1:
        frame = frame.to_frame()
    has_index = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    has_header = list(frame.columns) != list(range(len(frame.columns)))
    if not has_index and not has_header:
        return None
    if not has_header and len(frame.columns) == 1:
        frame = frame.set_axis(["counts"], axis="columns")
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    levels = levels if has_index else []
    header_rows = [
        [str(level.name or index_name) for level in levels]
        + [_format_column_name(key) for key in frame.columns.get_level_values(row)]
        for row in range(frame.columns.nlevels)
    ]
    # pandas represents an empty cell as NaN.
    columns = [
        _convert_column(
            column.astype(object).where(column.notna(), None) if column.hasnans else column
        )
        for column in levels + [column for _, column in frame.items()]
    ]
    return "table", header_rows, columns


def _format_column_name(name: Any) -> str:
    """Prefixes a numeric name, which `column=` would take for a position."""
    try:
        float(name)
    except (TypeError, ValueError):
        return str(name)
    return f"column {name}"


def _convert_column(column: Any) -> Any:
    """Returns a float array, or a list of cells."""
    if np.ma.is_masked(column):
        column = column.tolist()
    elif getattr(column, "ndim", 0) == 1 and hasattr(column, "dtype"):
        array = np.asarray(column)
        if array.dtype.kind in "iuf":
            return np.require(array, np.float64, ["C", "A"])
    return [_convert_cell(cell) for cell in column]


def _convert_cell(cell: Any) -> float | str | tuple[str] | None:
    """A date becomes a tuple with its ISO 8601 text."""
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, Real) and not isinstance(cell, bool):
        return float(cell)
    if isinstance(cell, Complex) and not isinstance(cell, bool):
        return f"{cell.real}{cell.imag:+}i"
    if isinstance(cell, np.datetime64):
        return (str(cell),)
    return (cell.isoformat(),) if hasattr(cell, "isoformat") else str(cell)


def convert_document(name: str, value: object) -> tuple[str, str]:
    """Serialises the contents of a JSON file, such as Qiskit's records or a problem."""

    def serialize(item: Any) -> Any:
        if isinstance(item, Mapping):
            return dict(item)
        if np.iscomplexobj(item):
            return {"re": np.real(item), "im": np.imag(item)}
        if isinstance(item, np.ndarray | np.generic):
            return item.tolist()
        # Qiskit's records carry arbitrary objects, in keys that no reader uses.
        return repr(item)

    try:
        return "json", json.dumps(value, default=serialize, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from None


def convert_counts(name: str, keywords: Keywords) -> None:
    """Converts a tomography's counts or settings, and its ``kets`` or ``operators``, in place."""
    value = keywords.pop(name, None)
    if hasattr(value, "analysis_results"):
        if keywords.get("measurement_indices") is None:
            keywords["measurement_indices"] = _find_measurement_indices(value.metadata)
        value = value.data()
    is_list = isinstance(value, list | tuple) and len(value) > 0
    if "kets" in keywords or "operators" in keywords:
        keywords[name] = value
        convert_arrays(keywords, "kets", "operators", name)
    elif is_path(value) or (is_list and all(map(is_path, value))):
        keywords["paths"] = [os.fspath(path) for path in (value if is_list else [value])]
    elif is_list and isinstance(value[0], Mapping):
        keywords[name] = convert_document(name, value)
    elif isinstance(value, Mapping):
        keywords[name] = _convert_mapping(name, value)
    else:
        keywords[name] = convert_table(name, value, index_name="setting")


def _find_measurement_indices(metadata: Mapping[str, Any]) -> list[int] | None:
    """Returns the calibrated qubit behind each measured one, for a mitigated tomography."""
    match metadata.get("component_metadata"):
        case [{"physical_qubits": calibrated}, {"m_qubits": measured}] if (
            "ReadoutError" in metadata["component_types"][0] and set(measured) <= set(calibrated)
        ):
            return [list(calibrated).index(qubit) for qubit in measured]
    return None


def _convert_mapping(name: str, mapping: Mapping[Any, Any]) -> Any:
    """Converts counts by label, counts by Pauli basis, a table, or the contents of a JSON file."""
    if _is_keyed_by(mapping, "HVDARL") and _has_real_values(mapping):
        return "labels", list(mapping.items())
    if _is_keyed_by(mapping, "XYZ") and all(
        isinstance(counts, Mapping) and _is_keyed_by(counts, "01") and _has_real_values(counts)
        for counts in mapping.values()
    ):
        return "pauli", [(basis, list(counts.items())) for basis, counts in mapping.items()]
    if "measurement_states" not in mapping and all(
        isinstance(column, list | tuple | range) or getattr(column, "ndim", 0) == 1
        for column in mapping.values()
    ):
        return convert_table(name, mapping, index_name="setting")
    return convert_document(name, mapping)


def _has_real_values(mapping: Mapping[Any, Any]) -> bool:
    return all(issubclass(value_type, Real) for value_type in set(map(type, mapping.values())))


def _is_keyed_by(keys: Iterable[Any], alphabet: str) -> bool:
    try:
        return set("".join(keys)) <= set(alphabet)
    except TypeError:
        return False


def convert_settings(keywords: Keywords) -> None:
    """As `convert_counts`, for ``settings``, which may be a list such as ``["H", "V"]``."""
    value = keywords.get("settings")
    if isinstance(value, list | tuple) and _is_keyed_by(value, "HVDARL"):
        keywords["settings"] = {"setting": value, "counts": [0] * len(value)}
    convert_counts("settings", keywords)
    keywords["response"] = convert_table("response", keywords.get("response"), index_name="axis")


def collect_keywords(arguments: Mapping[str, Any], *integer_names: str) -> Keywords:
    """Converts a function's ``locals()``. The `integer_names` also accept floats such as 1e6."""
    keywords = {name: value for name, value in arguments.items() if value is not None}
    keywords.pop("self", None)
    for name in integer_names:
        if isinstance(keywords.get(name), float) and keywords[name].is_integer():
            keywords[name] = int(keywords[name])
    choices = keywords.get("column")
    if isinstance(choices, Mapping):
        keywords["column"] = [
            (str(role), str(name))
            for role, names in choices.items()
            for name in (names if isinstance(names, list | tuple) else [names])
        ]
    elif isinstance(choices, str):
        keywords["column"] = [choices]
    for name in ("crosstalk", "device"):
        if is_path(keywords.get(name)):
            keywords[name] = os.fspath(keywords[name])
    if not is_path(keywords.get("crosstalk")):
        convert_arrays(keywords, "crosstalk")
    return keywords


def check_output(
    file_type: Callable[[str, bool, list[str]], T], key: str, keywords: Keywords
) -> T | None:
    """Validates the output path under `key`, if there is one. Call this before the work starts."""
    if key not in keywords:
        return None
    inputs = [value for name, value in keywords.items() if name != key]
    inputs += keywords.get("paths", []) + [file for _, file in keywords.get("template", [])]
    paths = [path for path in inputs if isinstance(path, str)]
    return file_type(os.fspath(keywords[key]), bool(keywords.get("force")), paths)


def build_table(columns: Iterable[tuple[str, bytearray | list[str]]]) -> Table:
    """Converts the native module's columns to arrays. Whole numbers get an integer dtype."""

    def build_array(cells: bytearray | list[str]) -> NDArray[Any]:
        if isinstance(cells, list):
            return np.array(cells)
        array = np.frombuffer(cells, np.float64)
        return array if np.any(array % 1) else array.astype(np.int64)

    return {name: build_array(cells) for name, cells in columns}
