"""A sheet of a workbook, as numbered rows of cells."""

from pathlib import Path

from nn.data.cells import as_cell, folded
from nn.data.lines import Line
from nn.data.options import Advice, Option, OptionError

SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_sheet(
    path: Path, wanted: str | int | None, usual: str | None
) -> tuple[list[Line], str, list[str]]:
    """The wanted sheet, or else the usual one, or else the largest visible; its name; any note."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            grids = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            names = [s.name for s in grids if s.visible == SheetVisibleEnum.Visible]
            # Numbers count the tabs that a person sees. A hidden sheet goes by its name.
            known = {str(k): name for k, name in enumerate(names, 1)}
            known |= {folded(s.name): s.name for s in grids}
            if (key := folded((usual or "") if wanted is None else str(wanted))) in known:
                names = [known[key]]
            elif wanted is not None:
                choices = ", ".join(s.name for s in grids)
                raise ValueError(f"{path} has no sheet {wanted}. Choose from {choices}.")
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise ValueError(
            f"{path} cannot be opened as a spreadsheet ({error}). Save it again as .xlsx."
        ) from None
    if not sheets:
        raise OptionError(f"{path} has no visible sheet. Name one with", Option("sheet"))
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    first = (sheet.start or (0, 0))[0] + 1
    rows = list(enumerate((tuple(map(as_cell, row)) for row in sheet.to_python()), first))
    note = Advice("That is the largest sheet. Choose another with", Option("sheet"))
    return rows, f"sheet {sheet.name}", [note] if len(sheets) > 1 else []
