"""A long list of rows whose cells are made only when they are looked at."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

Index = QModelIndex | QPersistentModelIndex
#: From a row and a column to what it shows.
Cell = Callable[[int, int], object]


def _blank(row: int, column: int) -> None:
    return None


class Rows(QAbstractTableModel):
    def __init__(self, titles: Sequence[str], parent: QObject) -> None:
        super().__init__(parent)
        self.titles, self._count = titles, 0
        self._cells: dict[int, Cell] = {}

    def show(self, count: int = 0, text: Cell = _blank, picture: Cell = _blank) -> None:
        self.beginResetModel()
        self._count, self._cells = count, {Qt.ItemDataRole.DisplayRole: text, Qt.ItemDataRole.DecorationRole: picture}
        self.endResetModel()

    def show_table(self, cells: Sequence[Sequence[str]], picture: Cell = _blank) -> None:
        """The first row, if there is any, has the titles."""
        self.titles = cells[0] if cells else ()
        self.show(len(cells[1:]), lambda line, place: cells[line + 1][place], picture)

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.titles[section] if wanted else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        return self._cells.get(role, _blank)(index.row(), index.column())


def table_view(model: Rows, widths: Sequence[int]) -> QTableView:
    table = QTableView(showGrid=False, wordWrap=False)
    table.setModel(model)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(22)
    header = table.horizontalHeader()
    header.setStretchLastSection(True)
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    for index, width in enumerate(widths):
        header.resizeSection(index, width)
    return table
