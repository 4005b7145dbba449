"""How every plot looks, and its way into a page or a file."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # Matplotlib takes longer to import than most reports take to make
    from matplotlib.figure import Figure

# Okabe and Ito's colours, and a marker for each series, so that colour is never the only cue.
SERIES = (
    ("#0072B2", "o"),
    ("#D55E00", "D"),
    ("#009E73", "s"),
    ("#CC79A7", "v"),
    ("#777777", "^"),
    ("#E69F00", "P"),
    ("#56B4E9", "X"),
)
GREY = "#999999"
WIDTH = 9  # inches

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "crowdstage",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "legend.handletextpad": 0.3,
}
_NO_METADATA = {"svg": ("Creator", "Date", "Format", "Type"), "pdf": ("Creator", "CreationDate")}


@dataclass(frozen=True)
class Plot:
    """A plot that can be drawn when it is wanted, in any process."""

    name: str  # of its files, and of the table that it goes with
    draw: Callable[["Figure"], object]
    height: float  # inches
    stamp: str = ""  # a line at its foot, which stays with it when it is copied

    def figure(self) -> "Figure":
        """Draw it."""
        import matplotlib.figure

        with matplotlib.rc_context(_STYLE):
            figure = matplotlib.figure.Figure(
                figsize=(WIDTH, self.height + 0.2 * bool(self.stamp)), layout="constrained"
            )
            self.draw(figure)
            if self.stamp:
                figure.supxlabel(self.stamp, x=0.995, ha="right", fontsize=7.5, color="#666666")
        return figure

    def as_bytes(self, form: str) -> bytes:
        """Draw it as a file. `form` is "svg" or "pdf"."""
        import matplotlib

        out = io.BytesIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            if form == "svg":  # its text is drawn by the browser, which has more fonts
                warnings.filterwarnings("ignore", "Glyph .* missing from font")
            self.figure().savefig(out, format=form, metadata=dict.fromkeys(_NO_METADATA[form]))
        return out.getvalue()

    def as_svg(self) -> str:
        """Draw it as an element to set into a page."""
        svg = self.as_bytes("svg").decode()
        return svg[svg.index("<svg") :]


def series(number: int) -> tuple[str, str]:
    """Give the colour and the marker of a plot's nth series."""
    return SERIES[number % len(SERIES)]
