from matplotlib.figure import Figure

from boldwarp.plotting.style import Plot, save_plots


def plots(_):
    figure = Figure()
    figure.subplots().set_title("delay")
    return [Plot("one", figure, "")]


def test_a_figure_that_is_written_late_has_the_same_bytes(tmp_path):
    put_off = []
    [(_, late)] = save_plots(plots, None, tmp_path / "late", run=put_off.append)
    put_off[0]()
    [(_, prompt)] = save_plots(plots, None, tmp_path / "prompt")
    assert [path.read_bytes() for path in late] == [path.read_bytes() for path in prompt]
