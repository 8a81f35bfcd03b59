"""A sheet of a workbook, as numbered rows of cells."""

from pathlib import Path

from nn.data.cells import as_cell, folded
from nn.data.lines import Line

SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_sheet(path: Path, wanted: str | int | None) -> tuple[list[Line], str]:
    """The sheet of that name or number, or else the largest visible one; and which it was."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            grids = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            names = [s.name for s in grids if s.visible == SheetVisibleEnum.Visible]
            if wanted is not None:
                names = [_named(str(wanted), names, [s.name for s in grids], path)]
            sheets = [book.get_sheet_by_name(name) for name in names]
    except CalamineError as error:
        raise ValueError(
            f"{path} cannot be opened as a spreadsheet ({error}). Save it again as .xlsx."
        ) from None
    if not sheets:
        raise ValueError(f"{path} has no visible sheet. Name one with --sheet.")
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    first = (sheet.start or (0, 0))[0] + 1
    rows = list(enumerate((tuple(map(as_cell, row)) for row in sheet.to_python()), first))
    if len(sheets) > 1:
        return rows, f"sheet {sheet.name} (the largest; --sheet chooses another)"
    return rows, f"sheet {sheet.name}"


def _named(wanted: str, visible: list[str], names: list[str], path: Path) -> str:
    """Numbers count the tabs that a person sees. A hidden sheet goes by its name."""
    known = {str(k): name for k, name in enumerate(visible, 1)}
    known |= {folded(name): name for name in names}
    if folded(wanted) not in known:
        raise ValueError(f"{path} has no sheet {wanted}. Choose from {', '.join(names)}.")
    return known[folded(wanted)]
