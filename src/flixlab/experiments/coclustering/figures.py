"""The curves of the grid and of local SVD, under titles that state what they show."""

from matplotlib.figure import Figure

from flixlab.experiments.coclustering.grid import Population
from flixlab.experiments.coclustering.local import LocalTrial
from flixlab.reporting import charts


def grid_curves(population: Population) -> Figure:
    curves = population.curves()
    best = curves.loc[curves["gap"].idxmin()]
    return charts.lines(
        curves,
        "size",
        "gap",
        "scheme",
        title=f"Of these, for {population.name}, {best['scheme']} at {best['size']}×{best['size']} "
        f"does best: {best['gap']:+.3f} against the biases' RMSE of {population.biases_rmse:.3f}",
        xlabel="Clusters on each side (squared error, random start)",
        ylabel="Validation RMSE less the biases' (rating points)",
        reference=("biases", 0),
    )


def rank_curves(trial: LocalTrial) -> Figure:
    curves = trial.effects()
    best = curves.loc[curves["effect"].idxmin()]
    return charts.lines(
        curves,
        "rank",
        "effect",
        "curve",
        title=f"At best, local SVD changes the RMSE by {best['effect']:+.4f}: rank {best['rank']} "
        f"on {best['curve']}",
        xlabel=f"Rank of the SVD in each of {trial.size}×{trial.size} blocks",
        ylabel="Validation RMSE less the fill's (rating points)",
        reference=("no SVD", 0),
    )
