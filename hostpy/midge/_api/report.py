"""A page that shows where a model's memory, time and precision go."""

from typing import Unpack

from midge._api.compile import CompileOptions, ModelLike, compiled_model
from midge._api.fitting import compiled_for
from midge._base.files import PathLike, write_file
from midge._boards.catalog import all_boards, find_board
from midge._report.fits import fit_on, fits_on
from midge._report.page import render_page


def report(
    model: ModelLike,
    output: PathLike,
    *,
    board: PathLike | None = None,
    **options: Unpack[CompileOptions],
) -> None:
    """Write one self-contained HTML page: the arena, the cost of each layer, flash, and the boards that fit.

    The page is written even if the model does not fit `board`, and then shows why.
    """
    if board is None:
        compiled, chosen = compiled_model(model, **options), None
    else:
        target = find_board(board)
        compiled = compiled_for(model, target.cpu, **options)
        chosen = fit_on(compiled, target)
    others = fits_on(compiled, [each for each in all_boards() if not chosen or each.name != chosen.board.name])
    page = render_page(chosen.compiled if chosen else compiled, chosen, others, None)
    write_file(output, page.encode())
